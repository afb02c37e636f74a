#ifndef HLOKIT_SDY_DIALECT_TD
#define HLOKIT_SDY_DIALECT_TD

include "mlir/IR/DialectBase.td"

def Sdy_Dialect : Dialect {
  let name = "sdy";
  let cppNamespace = "::mlir::sdy";
  let summary = "Shardy's meshes, and how tensors are spread over their devices";
  let dependentDialects = ["::mlir::func::FuncDialect", "::mlir::stablehlo::StablehloDialect"];
  let useDefaultAttributePrinterParser = 1;
  let hasOperationAttrVerify = 1;
  let extraClassDeclaration = [{
    void registerAttributes();
    void registerBytecode();
  }];
}

#endif
