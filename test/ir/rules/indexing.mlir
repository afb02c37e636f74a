// RUN: %python %S/../rule_cases.py %s | hlokit-opt --split-input-file --verify-diagnostics

// C1: offset_dims = [3, 4] => offset_dims = [3]
// C2: index_vector_dim = 3 => index_vector_dim = 5
// C2: index_vector_dim = 3 => index_vector_dim = -1
// C3: map = [2, 3] => map = [2]
// C4: offset_dims = [3, 4] => offset_dims = [4, 3]
// C4: offset_dims = [3, 4] => offset_dims = [3, 3]
// C5: offset_dims = [3, 4] => offset_dims = [3, 5]
// C6: slice_dims = [2, 3] => slice_dims = [1, 3]
// C7: slice_dims = [2, 3] => slice_dims = [3, 2]
// C8: slice_dims = [2, 3] => slice_dims = [2, 6]
// C9: 1, 1, 1, 1, 4 => 1, 1, 2, 1, 4
// C10: operand_batching_dims = [0, 1] => operand_batching_dims = [1, 0]
// C11: operand_batching_dims = [0, 1] => operand_batching_dims = [-1, 1]
// C12: 1, 1, 1, 1, 4 => 2, 1, 1, 1, 4
// C13: indices_batching_dims = [1, 0] => indices_batching_dims = [1, 1]
// C14: indices_batching_dims = [1, 0] => indices_batching_dims = [1, 4]
// C15: indices_batching_dims = [1, 0] => indices_batching_dims = [3, 0]
// C16: indices_batching_dims = [1, 0] => indices_batching_dims = [1]
// C17: indices_batching_dims = [1, 0] => indices_batching_dims = [0, 1]
// C18: map = [2, 3] => map = [2, 0]
// C19: map = [2, 3] => map = [2, 6]
// C20: 4, 5> => 4>
// C21: 4, 5> => 4, 8>
// C21: 4, 5> => 4, -5>
// C22: x4x5xf32 => x5x4xf32
// C23: x4x5xf32 => x4x5xf16
func.func @gather(%x: tensor<2x3x8x8x6x7xf32>, %at: tensor<3x2x9x2xi32>) {
  %r = "stablehlo.gather"(%x, %at) {
    dimension_numbers = #stablehlo.gather<offset_dims = [3, 4], collapsed_slice_dims = [2, 3], operand_batching_dims = [0, 1],
        start_indices_batching_dims = [1, 0], start_index_map = [2, 3], index_vector_dim = 3>,
    slice_sizes = array<i64: 1, 1, 1, 1, 4, 5>
  } : (tensor<2x3x8x8x6x7xf32>, tensor<3x2x9x2xi32>) -> tensor<3x2x9x4x5xf32>
  return
}

// -----

// C1: offset_dims = [1, 2] => offset_dims = [1]
// C2: index_vector_dim = 1 => index_vector_dim = 3
// C3: map = [1, 0] => map = [1]
// C4: offset_dims = [1, 2] => offset_dims = [2, 1]
// C5: offset_dims = [1, 2] => offset_dims = [1, 3]
// C6: slice_dims = [0, 1] => slice_dims = [1, 0]
// C7: slice_dims = [0, 1] => slice_dims = [0, 4]
// C8: [1, 1, 4, 5] => [1, 2, 4, 5]
// C9: map = [1, 0] => map = [1, 1]
// C10: map = [1, 0] => map = [1, 4]
// C11: [1, 1, 4, 5] => [1, 1, 4] && 4xi64 => 3xi64
// C12: [1, 1, 4, 5] => [1, 1, 7, 5]
// C13: 9x4x5x => 9x5x4x
// C14: 9x4x5xf32 => 9x4x5xi32
func.func @dynamic_gather(%x: tensor<8x8x6x7xf32>, %at: tensor<9x2xi32>) {
  %sizes = stablehlo.constant dense<[1, 1, 4, 5]> : tensor<4xi64>
  %r = "stablehlo.dynamic_gather"(%x, %at, %sizes) {
    dimension_numbers = #stablehlo.gather<offset_dims = [1, 2], collapsed_slice_dims = [0, 1], start_index_map = [1, 0], index_vector_dim = 1>
  } : (tensor<8x8x6x7xf32>, tensor<9x2xi32>, tensor<4xi64>) -> tensor<9x4x5xf32>
  return
}

// -----

// C2: update_window_dims = [3, 4] => update_window_dims = [3]
// C4: 3x2x9x4x5x => 3x2x9x4x8x
// C4: 3x2x9x4x5x => 3x2x8x4x5x
// C4: 3x2x9x4x5x => 3x2x9x4x
// C5: %new) => %new, %new) && >) -> => >, tensor<3x2x9x4x5xf32>) ->
// C6: x4x5xf32 => x4x5xi32
// C7: update_window_dims = [3, 4] => update_window_dims = [4, 3]
// C8: update_window_dims = [3, 4] => update_window_dims = [3, 5]
// C9: inserted_window_dims = [2, 3] => inserted_window_dims = [1, 3]
// C10: inserted_window_dims = [2, 3] => inserted_window_dims = [3, 2]
// C11: inserted_window_dims = [2, 3] => inserted_window_dims = [2, 6]
// C12: input_batching_dims = [0, 1] => input_batching_dims = [1, 0]
// C13: input_batching_dims = [0, 1] => input_batching_dims = [0, 6]
// C14: indices_batching_dims = [1, 0] => indices_batching_dims = [1, 1]
// C15: indices_batching_dims = [1, 0] => indices_batching_dims = [1, -1]
// C16: indices_batching_dims = [1, 0] => indices_batching_dims = [3, 0]
// C17: indices_batching_dims = [1, 0] => indices_batching_dims = [1]
// C18: indices_batching_dims = [1, 0] => indices_batching_dims = [0, 1]
// C19: operand_dims = [2, 3] => operand_dims = [2]
// C20: operand_dims = [2, 3] => operand_dims = [2, 0]
// C21: operand_dims = [2, 3] => operand_dims = [2, 6]
// C22: index_vector_dim = 3 => index_vector_dim = 5
// C23: <f32> => <i32>
// C24: -> tensor<2x3x8 => -> tensor<2x3x9
// C25: <f32> => <f64>
func.func @scatter(%x: tensor<2x3x8x8x6x7xf32>, %at: tensor<3x2x9x2xi32>, %new: tensor<3x2x9x4x5xf32>) {
  %r = "stablehlo.scatter"(%x, %at, %new) ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>): stablehlo.return %b : tensor<f32>
  }) {scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [3, 4], inserted_window_dims = [2, 3],
      input_batching_dims = [0, 1], scatter_indices_batching_dims = [1, 0], scatter_dims_to_operand_dims = [2, 3], index_vector_dim = 3>
  } : (tensor<2x3x8x8x6x7xf32>, tensor<3x2x9x2xi32>, tensor<3x2x9x4x5xf32>) -> tensor<2x3x8x8x6x7xf32>
  return
}

// -----

// C1: 8xi8 => 7xi8
// C3: 3xi8 => 4xi8
func.func @scatter.variadic(%x: tensor<8xf32>, %y: tensor<8xi8>, %at: tensor<3xi32>, %u: tensor<3xf32>, %v: tensor<3xi8>) {
  %r:2 = "stablehlo.scatter"(%x, %y, %at, %u, %v) ({
  ^bb0(%a: tensor<f32>, %b: tensor<i8>, %c: tensor<f32>, %d: tensor<i8>): stablehlo.return %c, %d : tensor<f32>, tensor<i8>
  }) {scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}
      : (tensor<8xf32>, tensor<8xi8>, tensor<3xi32>, tensor<3xf32>, tensor<3xi8>) -> (tensor<8xf32>, tensor<8xi8>)
  return
}

// -----

// "requires attribute 'dim'": dim = 0 : i64, =>
func.func @torch_index_select(%x: tensor<5x3xf32>, %at: tensor<2xi32>) {
  %r = "stablehlo.torch_index_select"(%x, %at) {dim = 0 : i64, batch_dims = 0 : i64} : (tensor<5x3xf32>, tensor<2xi32>) -> tensor<2x3xf32>
  return
}
