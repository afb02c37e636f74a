#include "hlokit/io/Registration.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"

int main(int argc, char **argv) {
  mlir::DialectRegistry registry;
  hlokit::registerDialects(registry);
  hlokit::registerPasses();
  return mlir::asMainReturnCode(mlir::MlirOptMain(argc, argv, "hlokit-opt\n", registry));
}
