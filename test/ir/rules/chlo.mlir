// RUN: %python %S/../rule_cases.py %s | hlokit-opt --split-input-file --verify-diagnostics

// ALSO acosh asin asinh atan atanh bessel_i1e conj cosh digamma erf erf_inv erfc lgamma sinh square tan
// ALSO _asin_acos_kernel: f32 => complex<f32>
// ALSO is_inf is_neg_inf is_pos_inf: -> tensor<3xf32> => -> tensor<3xi1>
// "the result must be": -> tensor<3 => -> tensor<4
func.func @acos(%x: tensor<3xf32>) {
  %r = chlo.acos %x : tensor<3xf32> -> tensor<3xf32>
  return
}

// -----

// ALSO polygamma zeta
// ALSO mulhi: f32 => i32
// "one shape": <?x => <4x
func.func @next_after(%x: tensor<3xf32>, %y: tensor<?xf32>) {
  %r = chlo.next_after %x, %y : tensor<3xf32>, tensor<?xf32> -> tensor<3xf32>
  return
}

// -----

// ALSO broadcast_atan2 broadcast_divide broadcast_maximum broadcast_minimum broadcast_multiply broadcast_next_after
// ALSO broadcast_polygamma broadcast_power broadcast_remainder broadcast_subtract broadcast_zeta
// ALSO broadcast_and broadcast_or broadcast_xor: f32 => i32
// ALSO broadcast_shift_left broadcast_shift_right_arithmetic broadcast_shift_right_logical: f32 => i32
// ALSO broadcast_complex: 3x5x4xf32 => 3x5x4xcomplex<f32>
// ALSO broadcast_compare: 3x5x4xf32 => 3x5x4xi1 && {broad => {comparison_direction = #chlo<comparison_direction GE>, broad
// "one element type": 32>) => 64>)
// "do not broadcast": <i64: 0, 1> => <i64: 2, 1>
// "must have 2 entries": <i64: 0, 1> => <i64: 0>
// "out of range": <i64: 0, 1> => <i64: 0, 3>
// "must not repeat": <i64: 0, 1> => <i64: 1, 1>
// "the result must be": 3x5x4x => 3x1x4x
func.func @broadcast_add(%x: tensor<3x1x4xf32>, %y: tensor<3x5xf32>) {
  %r = chlo.broadcast_add %x, %y {broadcast_dimensions = array<i64: 0, 1>} : (tensor<3x1x4xf32>, tensor<3x5xf32>) -> tensor<3x5x4xf32>
  return
}

// -----

// "do not broadcast": 2x1xi1 => 2x2xi1
func.func @broadcast_select(%p: tensor<2x1xi1>, %x: tensor<3xf32>, %y: tensor<f32>) {
  %r = chlo.broadcast_select %p, %x, %y : (tensor<2x1xi1>, tensor<3xf32>, tensor<f32>) -> tensor<2x3xf32>
  return
}

// -----

// "the result must be": 0.5 : f32 => 0.5 : f16
// "a number or a boolean": 0.5 : f32 => "half"
func.func @constant_like() {
  %x = chlo.constant dense<1> : tensor<3xi32>
  %r = "chlo.constant_like"(%x) {value = 0.5 : f32} : (tensor<3xi32>) -> tensor<3xf32>
  return
}

// -----

// "at least 9 elements": k = 2 => k = 9
// "k must be at least 0": k = 2 => k = -2
// "result #1 must be": i32 => i64
func.func @top_k(%x: tensor<3x8xf32>) {
  %r:2 = chlo.top_k(%x, k = 2) : tensor<3x8xf32> -> (tensor<3x2xf32>, tensor<3x2xi32>)
  return
}

// -----

// "lhs_ragged_dimensions must have 1 entry": ragged_dimensions = [0] => ragged_dimensions = []
// "out of range": ragged_dimensions = [0] => ragged_dimensions = [2]
// "rhs_group_dimensions must have 0 entries": ragged_dimensions = [0] => ragged_dimensions = [1]
// "out of range": group_dimensions = [0] => group_dimensions = [3]
// "rank 1 or more": 3xi32 => i32
// "3 groups": 3xi32 => 4xi32
// "must be a vector": 3xi32 => 2x3xi32
// "contracting sizes": 9x5x => 9x6x
// "must have shape": 9x7x => 3x7x
func.func @ragged_dot(%x: tensor<9x5xf32>, %w: tensor<3x5x7xf32>, %sizes: tensor<3xi32>) {
  %r = "chlo.ragged_dot"(%x, %w, %sizes) {ragged_dot_dimension_numbers = #chlo.ragged_dot<lhs_contracting_dimensions = [1],
      rhs_contracting_dimensions = [1], lhs_ragged_dimensions = [0], rhs_group_dimensions = [0]>}
      : (tensor<9x5xf32>, tensor<3x5x7xf32>, tensor<3xi32>) -> tensor<9x7xf32>
  return
}

// -----

// "out of range": dimension = 0 => dimension = 2
// "has 4 steps": size = 5 => size = 4
// "the body must take": 5x3xf32 => 5x3xf16
// "result #0 must be": 5xi32 => 4xi32
// "1 carried values": %c, %c : tensor<i32>, tensor<i32> =>
func.func @scan(%x: tensor<5x3xf32>, %first: tensor<i32>) {
  %r:2 = chlo.scan(%x) inits (%first) dimension = 0 attributes {scan_dim_size = 5 : i64} {
  ^bb0(%row: tensor<3xf32>, %c: tensor<i32>):
    stablehlo.return %c, %c : tensor<i32>, tensor<i32>
  } : (tensor<5x3xf32>, tensor<i32>) -> (tensor<5xi32>, tensor<i32>)
  return
}
