include "hlokit/ir/Base.td"

// A promise about the indices that does not hold is undefined behaviour.
def SpeculatableWithoutPromises : DeclareOpInterfaceMethods<ConditionallySpeculatable>;

def GatherOp : StableHloOp<"gather", "Collects slices that start at given indices",
    [ShapeFunction, NoMemoryEffect, SpeculatableWithoutPromises]> {
  let description = [{
    `start_indices` holds index vectors along `index_vector_dim`, and `start_index_map` names the
    operand dimension of each entry. A start is clamped so that its slice fits. The result has the
    slice's dimensions at `offset_dims`, apart from the collapsed and batching ones, and the other
    dimensions of `start_indices` in the remaining places. Batching dimensions pair a dimension of
    the operand with one of the indices.
  }];
  let arguments = (ins HloTensor:$operand, IntTensor:$start_indices,
                       GatherDimensionNumbersAttr:$dimension_numbers, DenseI64ArrayAttr:$slice_sizes,
                       DefaultValuedOptionalAttr<BoolAttr, "false">:$indices_are_sorted);
  let results = (outs HloTensor:$result);
}

def DynamicGatherOp : StableHloOp<"dynamic_gather", "A gather whose slice sizes are an operand",
    [ShapeFunction, NoMemoryEffect]> {
  let arguments = (ins HloTensor:$operand, IntTensor:$start_indices,
                       Static<OfRank<1, IntTensor>>:$slice_sizes,
                       GatherDimensionNumbersAttr:$dimension_numbers,
                       DefaultValuedOptionalAttr<BoolAttr, "false">:$indices_are_sorted);
  let results = (outs HloTensor:$result);
}

def ScatterOp : StableHloOp<"scatter", "Combines slices into tensors at given indices",
    [ShapeFunction, EndsInReturn, SameVariadicOperandSize, RecursiveMemoryEffects,
     SpeculatableWithoutPromises]> {
  let description = [{
    The converse of `gather`, with the same roles for dimensions. `update_computation` takes the
    current elements, then the updates, and returns the new elements. An update that falls outside
    the inputs is dropped, and updates of one place come in any order.
  }];
  let arguments = (ins Variadic<HloTensor>:$inputs,
                       TensorOfKinds<"Integer | Index", "integers or indices">:$scatter_indices,
                       Variadic<HloTensor>:$updates,
                       ScatterDimensionNumbersAttr:$scatter_dimension_numbers,
                       DefaultValuedOptionalAttr<BoolAttr, "false">:$indices_are_sorted,
                       DefaultValuedOptionalAttr<BoolAttr, "false">:$unique_indices);
  let results = (outs Variadic<HloTensor>);
  let regions = (region SizedRegion<1>:$update_computation);
}

def TorchIndexSelectOp : StableHloOp<"torch_index_select",
    "Picks slices along one dimension, by an index tensor", [Pure]> {
  let description = [{
    Deprecated in favour of `gather`. The first `batch_dims` dimensions of `operand` and `index` are
    paired. The specification has no rules for this op.
  }];
  let arguments = (ins HloTensor:$operand, HloTensor:$index, I64Attr:$dim, I64Attr:$batch_dims);
  let results = (outs HloTensor:$result);
  let hasVerifier = 0;
}
