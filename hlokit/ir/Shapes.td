include "hlokit/ir/Base.td"

def BroadcastOp : StableHloOp<"broadcast", "Repeats a tensor along new leading dimensions",
    [PureIfStatic, ShapeFunction]> {
  let arguments = (ins HloTensor:$operand, DenseI64ArrayAttr:$broadcast_sizes);
  let results = (outs HloTensor:$result);
  let assemblyFormat = Functional<"$operand `,` `sizes` `=` $broadcast_sizes">.format;
}

def BroadcastInDimOp : StableHloOp<"broadcast_in_dim", "Repeats a tensor to fill a larger shape",
    [PureIfStatic]> {
  let description = [{
    Dimension `d` of the operand becomes dimension `broadcast_dimensions[d]` of the result, and has
    its size or size 1.
  }];
  let arguments = (ins AnyHloTensor:$operand, DenseI64ArrayAttr:$broadcast_dimensions);
  let results = (outs AnyHloTensor:$result);
  let assemblyFormat = Functional<"$operand `,` `dims` `=` $broadcast_dimensions">.format;
}

def DynamicBroadcastInDimOp : StableHloOp<"dynamic_broadcast_in_dim",
    "A broadcast_in_dim whose shape is an operand", [NoMemoryEffect]> {
  let description = "The two optional lists are hints on which dimensions of the operand grow.";
  let arguments = (ins AnyHloTensor:$operand, Static<SizesTensor>:$output_dimensions,
                       DenseI64ArrayAttr:$broadcast_dimensions,
                       OptionalAttr<DenseI64ArrayAttr>:$known_expanding_dimensions,
                       OptionalAttr<DenseI64ArrayAttr>:$known_nonexpanding_dimensions);
  let results = (outs AnyHloTensor:$result);
  let builders = [OpBuilder<(ins "Type":$type, "Value":$operand, "Value":$shape,
                                 "DenseI64ArrayAttr":$dimensions), [{
    build($_builder, $_state, type, operand, shape, dimensions, {}, {});
  }]>];
  let assemblyFormat =
      Functional<"$operand `,` $output_dimensions `,` `dims` `=` $broadcast_dimensions">.format;
}

def ReshapeOp : StableHloOp<"reshape", "The same elements, in row-major order, in another shape",
    [PureIfStatic]> {
  let description = "The result is static, apart from at most one bounded dimension.";
  let arguments = (ins AnyHloTensor:$operand);
  let results = (outs AnyHloTensor:$result);
  let assemblyFormat = Functional<"operands">.format;
}

def DynamicReshapeOp : StableHloOp<"dynamic_reshape", "A reshape whose shape is an operand",
    [NoMemoryEffect]> {
  let arguments = (ins AnyHloTensor:$operand, Static<SizesTensor>:$output_shape);
  let results = (outs AnyHloTensor:$result);
  let assemblyFormat = Functional<"operands">.format;
}

def TransposeOp : StableHloOp<"transpose", "Reorders dimensions", [PureIfStatic, ShapeFunction]> {
  let description = "Dimension `d` of the result is dimension `permutation[d]` of the operand.";
  let arguments = (ins AnyHloTensor:$operand, DenseI64ArrayAttr:$permutation);
  let results = (outs AnyHloTensor:$result);
  let assemblyFormat = Functional<"$operand `,` `dims` `=` $permutation">.format;
}

def ReverseOp : StableHloOp<"reverse", "Flips the order of elements along some dimensions",
    [PureIfStatic, ShapeFunction]> {
  let arguments = (ins HloTensor:$operand, DenseI64ArrayAttr:$dimensions);
  let results = (outs HloTensor:$result);
  let assemblyFormat = [{
    $operand `,` `dims` `=` $dimensions attr-dict `:` custom<SameType>(type($operand), type($result))
  }];
}

def BitcastConvertOp : StableHloOp<"bitcast_convert", "Reads the same bits as another element type",
    [PureIfStatic]> {
  let description = [{
    Where the widths differ, the tensor of narrower elements has one more, last dimension, which
    holds the pieces of a wider element.
  }];
  let arguments = (ins AnyHloTensor:$operand);
  let results = (outs AnyHloTensor:$result);
  let assemblyFormat = Functional<"operands">.format;
}

def GetDimensionSizeOp : StableHloOp<"get_dimension_size", "The size of a dimension at run time",
    [Pure, ShapeFunction]> {
  let arguments = (ins AnyHloTensor:$operand, I64Attr:$dimension);
  let results = (outs IntTensor:$result);
  let assemblyFormat = Functional<"$operand `,` `dim` `=` $dimension">.format;
}

def SetDimensionSizeOp : StableHloOp<"set_dimension_size",
    "Gives a dimension a size at run time, with its former size as the bound",
    [NoMemoryEffect, ShapeFunction]> {
  let description = [{
    The elements past `size` are dropped. A constant size that equals the bound makes the dimension
    static.
  }];
  let arguments = (ins HloTensor:$operand, IntTensor:$size, I64Attr:$dimension);
  let results = (outs HloTensor:$result);
  let assemblyFormat = Functional<"$operand `,` $size `,` `dim` `=` $dimension">.format;
}
