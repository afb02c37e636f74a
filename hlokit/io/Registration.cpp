#include "hlokit/io/Registration.h"

#include "hlokit/chlo/Ops.h"
#include "hlokit/composite/Passes.h"
#include "hlokit/composite/ProgramLoader.h"
#include "hlokit/interpreter/TestOps.h"
#include "hlokit/io/Program.h"
#include "hlokit/transforms/Passes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/Extensions/InlinerExtension.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Quant/IR/Quant.h"
#include "mlir/Dialect/Shape/IR/Shape.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Transforms/Passes.h"

using namespace mlir;

namespace {

struct AnyFormLoader : hlokit::ProgramLoader {
  using ProgramLoader::ProgramLoader;
  OwningOpRef<ModuleOp> load(StringRef path) const override {
    return hlokit::loadProgram(path, getContext());
  }
};

} // namespace

void hlokit::registerDialects(DialectRegistry &registry) {
  registry.insert<arith::ArithDialect, func::FuncDialect, quant::QuantDialect, shape::ShapeDialect,
                  tensor::TensorDialect>();
  func::registerInlinerExtension(registry);
  registry.insert<chlo::ChloDialect, stablehlo::StablehloDialect>();
  registry.insert<stablehlo::check::CheckDialect, stablehlo::interpreter::InterpreterDialect>();
  registry.addExtension(+[](MLIRContext *, stablehlo::StablehloDialect *dialect) {
    dialect->addInterfaces<AnyFormLoader>();
  });
}

void hlokit::registerPasses() {
  registerTransformsPasses();
  registerCompositePasses();
  registerTransformPasses();
}
