include "hlokit/ir/Types.td"
include "mlir/IR/SymbolInterfaces.td"

def Interpreter_Dialect : Dialect {
  let name = "interpreter";
  let cppNamespace = "::mlir::stablehlo::interpreter";
  let summary = "Ops that only the interpreter runs";
}

def RunParallelOp : Op<Interpreter_Dialect, "run_parallel",
    [DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let summary = "Runs a grid of processes, which may talk through collectives";
  let description = [{
    `programs` has a row of functions for each replica and a column for each partition. Their
    arguments and results are listed one function after another, row by row. Each function of
    `infeed` takes no arguments, and gives the values for one `stablehlo.infeed`.
  }];
  let arguments = (ins Variadic<TensorOrToken>:$inputs,
                       OptionalAttr<FlatSymbolRefArrayAttr>:$infeed,
                       TypedArrayAttrBase<FlatSymbolRefArrayAttr, "rows of functions">:$programs);
  let results = (outs Variadic<TensorOrToken>:$results);
}

def PrintOp : Op<Interpreter_Dialect, "print"> {
  let summary = "Writes a tensor to standard output";
  let arguments = (ins AnyHloTensor:$operand);
  let assemblyFormat = "$operand attr-dict `:` type($operand)";
}
