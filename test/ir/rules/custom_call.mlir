// RUN: %python %S/../rule_cases.py %s | hlokit-opt --split-input-file --verify-diagnostics

// "must be a dictionary": = {size = 1} => = "size"
// "must be a string": version = 4 => version = 2
// "or neither": result_layouts => other
// "operand_layouts must have 1 entry": operand_layouts = [ => operand_layouts = [dense<0> : tensor<1xindex>,
// "must order the 2 dimensions": [1, 0]> : tensor<2 => [1, 0, 2]> : tensor<3
// "must not repeat": [1, 0] => [1, 1]
// "out of range": [1, 0] => [1, 2]
// "names operand 1 of 1": operand_index = 0 => operand_index = 1
// "which has none": output_tuple_indices = [] => output_tuple_indices = [0]
// "must join equal types": -> tensor<2x3 => -> tensor<3x2
func.func @custom_call(%x: tensor<2x3xf32>) {
  %r = stablehlo.custom_call @"acme kernel"(%x) {api_version = 4 : i32, backend_config = {size = 1},
      operand_layouts = [dense<[1, 0]> : tensor<2xindex>], result_layouts = [dense<[0, 1]> : tensor<2xindex>],
      output_operand_aliases = [#stablehlo.output_operand_alias<output_tuple_indices = [], operand_index = 0, operand_tuple_indices = []>]}
      : (tensor<2x3xf32>) -> tensor<2x3xf32>
  return
}

// -----

// "must alias an operand": output_operand_aliases => other
// "one alias": aliases = [ => aliases = [#stablehlo.output_operand_alias<output_tuple_indices = [1], operand_index = 0, operand_tuple_indices = []>,
// "one buffer from nothing": @fill => @CreateBuffer
// "a tensor into a buffer": @fill => @Pin
// "a buffer into a tensor": @fill => @Unpin
func.func @custom_call.buffers(%x: tensor<2xf32>) {
  %new = stablehlo.custom_call @CreateBuffer() : () -> memref<2xf32>
  %pinned = stablehlo.custom_call @Pin(%x) : (tensor<2xf32>) -> memref<2xf32>
  %released = stablehlo.custom_call @Unpin(%pinned) : (memref<2xf32>) -> tensor<2xf32>
  %r = stablehlo.custom_call @fill(%new) {
      output_operand_aliases = [#stablehlo.output_operand_alias<output_tuple_indices = [1], operand_index = 0, operand_tuple_indices = []>]}
      : (memref<2xf32>) -> tuple<tensor<*xf32>, memref<2xf32>>
  return
}
