include "hlokit/ir/Base.td"

def SliceOp : StableHloOp<"slice", "The elements in a strided range of each dimension",
    [PureIfStatic, ShapeFunction]> {
  let description = "A range includes its start and excludes its limit.";
  let arguments = (ins HloTensor:$operand, DenseI64ArrayAttr:$start_indices,
                       DenseI64ArrayAttr:$limit_indices, DenseI64ArrayAttr:$strides);
  let results = (outs HloTensor:$result);
  let assemblyFormat =
      Functional<"$operand custom<Ranges>($start_indices, $limit_indices, $strides)">.format;
}

def DynamicSliceOp : StableHloOp<"dynamic_slice", "A block of fixed sizes whose start is computed",
    [PureIfStatic, ShapeFunction]> {
  let description = "The start is clamped so that the block lies inside the operand.";
  let arguments = (ins HloTensor:$operand, Variadic<OfRank<0, IntTensor>>:$start_indices,
                       DenseI64ArrayAttr:$slice_sizes);
  let results = (outs HloTensor:$result);
  let assemblyFormat = Functional<
      "$operand `,` custom<OperandsThenComma>($start_indices) `sizes` `=` $slice_sizes">.format;
}

def DynamicUpdateSliceOp : StableHloOp<"dynamic_update_slice",
    "A copy with one block replaced, whose start is computed", [PureIfStatic, ShapeFunction]> {
  let description = "The start is clamped so that the update lies inside the operand.";
  let arguments = (ins HloTensor:$operand, HloTensor:$update,
                       Variadic<OfRank<0, IntTensor>>:$start_indices);
  let results = (outs HloTensor:$result);
  let assemblyFormat = Functional<"operands">.format;
}

def RealDynamicSliceOp : StableHloOp<"real_dynamic_slice", "A slice whose ranges are operands",
    [NoMemoryEffect]> {
  let description = [{
    Each list has an entry for each dimension, with the meaning that it has in `slice`.
  }];
  let arguments = (ins HloTensor:$operand, SizesTensor:$start_indices, SizesTensor:$limit_indices,
                       SizesTensor:$strides);
  let results = (outs HloTensor:$result);
  let assemblyFormat = Functional<"operands">.format;
}

def PadOp : StableHloOp<"pad", "Adds a value around and between the elements",
    [PureIfStatic, ShapeFunction]> {
  let description = "Interior padding comes first. Negative padding at an edge removes elements.";
  let arguments = (ins HloTensor:$operand, HloTensor:$padding_value,
                       DenseI64ArrayAttr:$edge_padding_low, DenseI64ArrayAttr:$edge_padding_high,
                       DenseI64ArrayAttr:$interior_padding);
  let results = (outs HloTensor:$result);
  let assemblyFormat = Functional<[{
    $operand `,` $padding_value `,` `low` `=` $edge_padding_low `,` `high` `=` $edge_padding_high
    `,` `interior` `=` $interior_padding
  }]>.format;
}

def DynamicPadOp : StableHloOp<"dynamic_pad", "A pad whose amounts are operands", [NoMemoryEffect]> {
  let arguments = (ins HloTensor:$operand, HloTensor:$padding_value,
                       Static<SizesTensor>:$edge_padding_low, Static<SizesTensor>:$edge_padding_high,
                       Static<SizesTensor>:$interior_padding);
  let results = (outs HloTensor:$result);
  let assemblyFormat = Functional<"operands">.format;
}

def ConcatenateOp : StableHloOp<"concatenate", "Joins tensors along one dimension",
    [PureIfStatic, ShapeFunction]> {
  let arguments = (ins Variadic<HloTensor>:$inputs, I64Attr:$dimension);
  let results = (outs HloTensor:$result);
  let assemblyFormat = Functional<"custom<OperandsThenComma>($inputs) `dim` `=` $dimension">.format;
}
