include "hlokit/chlo/Base.td"
include "mlir/IR/BuiltinAttributeInterfaces.td"

def ConstantOp : ChloOp<"constant", "A tensor that is given in the program",
    [ConstantLike, Pure, ShapeFunction]> {
  let arguments = (ins ElementsAttr:$value);
  let results = (outs Static<HloTensor>:$output);
  let assemblyFormat = "attr-dict $value";
  let hasFolder = 1;
}

def ConstantLikeOp : ChloOp<"constant_like", "One value, repeated in the shape of the operand",
    [Pure, ShapeFunctionOverAnyValues]> {
  let arguments = (ins TypedAttrInterface:$value, AnyValues:$operand);
  let results = (outs AnyValues:$result);
}

def TopKOp : ChloOp<"top_k", "The k largest values along the last dimension, and their indices",
    [Pure, ShapeFunctionOverAnyValues]> {
  let description = "The largest comes first. With `is_stable`, equal values keep their order.";
  let arguments = (ins AnyValues:$operand, I64Attr:$k,
                       DefaultValuedOptionalAttr<BoolAttr, "true">:$is_stable);
  let results = (outs AnyValues:$values, AnyValues:$indices);
  let assemblyFormat = [{
    `(` $operand `,` `k` `=` $k (`,` `is_stable` `=` $is_stable^)? `)` attr-dict `:`
    type($operand) `->` `(` type($values) `,` type($indices) `)`
  }];
}

def RaggedDotOp : ChloOp<"ragged_dot", "A dot_general in which one dimension of lhs is cut in groups",
    [PureIfStatic]> {
  let description = [{
    `group_sizes` cuts the ragged dimension into consecutive runs. If that dimension is free, each
    run is multiplied by its own slice of `rhs` along the group dimension. If it is contracted, each
    run gives its own slice of the result, along a new first dimension. If it is a batch, the groups
    change nothing.
  }];
  let arguments = (ins AnyHloTensor:$lhs, AnyHloTensor:$rhs, IntTensor:$group_sizes,
    RaggedDotDimensionNumbersAttr:$ragged_dot_dimension_numbers,
    OptionalAttr<TypedArrayAttrBase<ChloPrecisionAttr, "a precision for each operand">>
        :$precision_config);
  let results = (outs AnyHloTensor:$result);
}

def ScanOp : ChloOp<"scan", "A loop over one dimension that carries values and stacks its outputs",
    [AttrSizedOperandSegments, AttrSizedResultSegments, IsolatedFromAbove, RecursiveMemoryEffects,
     ShapeFunction, DeclareOpInterfaceMethods<OpAsmOpInterface, ["getAsmBlockArgumentNames"]>]> {
  let description = [{
    The body takes a slice of each input and then the carried values, and returns a slice of each
    output and then the next carried values. `scan_dim_size` gives the number of steps where there
    is no input.
  }];
  let arguments = (ins Variadic<AnyHloTensor>:$inputs, Variadic<AnyHloTensor>:$inits,
                       I64Attr:$dimension, OptionalAttr<I64Attr>:$scan_dim_size,
                       DefaultValuedOptionalAttr<BoolAttr, "false">:$is_reverse,
                       OptionalAttr<BoolAttr>:$is_associative);
  let results = (outs Variadic<AnyHloTensor>:$outputs, Variadic<AnyHloTensor>:$carries);
  let regions = (region AnyRegion:$body);
  let hasCustomAssemblyFormat = 1;
}
