#ifndef HLOKIT_CHLO_DIALECT_TD
#define HLOKIT_CHLO_DIALECT_TD

include "mlir/IR/DialectBase.td"

def Chlo_Dialect : Dialect {
  let name = "chlo";
  let cppNamespace = "::mlir::chlo";
  let summary = "Higher-level operations that frameworks emit, and that lower to StableHLO";
  let dependentDialects = ["::mlir::stablehlo::StablehloDialect"];
  let useDefaultAttributePrinterParser = 1;
  let hasConstantMaterializer = 1;
}

#endif
