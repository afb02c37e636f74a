include "hlokit/ir/Base.td"

def LoopValue : AnyTypeOf<[AnyHloTensor, Token, HloBuffer], "ranked tensor, token or buffer">;

def ReturnOp : StableHloOp<"return", "Ends a region and gives its results", [Pure, Terminator]> {
  let arguments = (ins Variadic<LoopValue>:$results);
  let builders = [OpBuilder<(ins), [{ build($_builder, $_state, ValueRange()); }]>];
  let assemblyFormat = "$results attr-dict (`:` type($results)^)?";
}

class BranchingOp<string mnemonic, string about> : StableHloOp<mnemonic, about,
    [ShapeFunction, EndsInReturn, RecursiveMemoryEffects, RecursivelySpeculatable]> {
  let results = (outs Variadic<TensorOrToken>);
}

def IfOp : BranchingOp<"if", "Runs one of two regions, by a condition"> {
  let description = "The branches take no arguments, and use outside values directly.";
  let arguments = (ins BoolTensor:$pred);
  let regions = (region SizedRegion<1>:$true_branch, SizedRegion<1>:$false_branch);
}

def CaseOp : BranchingOp<"case", "Runs one of several regions, by an index"> {
  let description = "An index that is out of range picks the last branch.";
  let arguments = (ins RankedTensorOf<[I32]>:$index);
  let regions = (region VariadicRegion<SizedRegion<1>>:$branches);
  let hasCanonicalizeMethod = 1;
}

// A loop may never end, so it is not speculatable.
def WhileOp : StableHloOp<"while", "Repeats a region for as long as a condition holds",
    [ShapeFunctionOverAnyValues, EndsInReturn, RecursiveMemoryEffects,
     DeclareOpInterfaceMethods<OpAsmOpInterface, ["getAsmBlockArgumentNames"]>]> {
  let description = [{
    Both regions take the current values, which start as the operands. `body` returns the next
    ones, and the results are the first for which `cond` returns false.
  }];
  let arguments = (ins Variadic<LoopValue>:$operand);
  let results = (outs Variadic<LoopValue>);
  let regions = (region SizedRegion<1>:$cond, SizedRegion<1>:$body);
  let hasCustomAssemblyFormat = 1;
}

def BarrierValue : AnyTypeOf<[HloTensor, Token],
    "token or ranked tensor without per-axis quantization">;

def OptimizationBarrierOp : StableHloOp<"optimization_barrier",
    "Passes values on, and keeps a compiler from moving work across it",
    [Pure, ShapeFunctionOverAnyValues]> {
  let arguments = (ins Variadic<BarrierValue>:$operand);
  let results = (outs Variadic<BarrierValue>:$result);
  let assemblyFormat = [{
    attr-dict ($operand^ `:` custom<PairwiseTypes>(type($operand), type($result))):(`(` `)`)?
  }];
}

def TupleOp : StableHloOp<"tuple", "Packs values into a tuple", [Pure, ShapeFunctionOverAnyValues]> {
  let arguments = (ins Variadic<HloValue>:$val);
  let results = (outs HloTuple:$result);
  let assemblyFormat = "$val attr-dict `:` custom<TupleMembers>(type($val), type($result))";
}

def GetTupleElementOp : StableHloOp<"get_tuple_element", "One member of a tuple",
    [Pure, ShapeFunctionOverAnyValues]> {
  let arguments = (ins HloTuple:$operand, I32Attr:$index);
  let results = (outs HloValue:$result);
  let assemblyFormat = Functional<"$operand `[` $index `]`">.format;
}
