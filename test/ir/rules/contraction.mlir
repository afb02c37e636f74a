// RUN: %python %S/../rule_cases.py %s | hlokit-opt --split-input-file --verify-diagnostics

// "vectors or matrices": 2x3xf32 => 1x2x3xf32
// "contracted sizes": 3x4xf32 => 5x4xf32
// "must have shape": 2x4xf32 => 4x2xf32
func.func @dot(%x: tensor<2x3xf32>, %y: tensor<3x4xf32>) {
  %r = stablehlo.dot %x, %y, precision = [HIGH, DEFAULT] : (tensor<2x3xf32>, tensor<3x4xf32>) -> tensor<2x4xf32>
  return
}

// -----

// C1: [0] x [0] => [0] x []
// C2: [2] x [1] => [2] x [1, 2]
// C3: [2] x [1] => [0] x [1]
// C4: [2] x [1] => [2] x [0]
// C5: [0] x [0] => [-1] x [0]
// C6: [2] x [1] => [3] x [1]
// C7: [0] x [0] => [0] x [3]
// C8: [2] x [1] => [2] x [-1]
// C9: 5x3x4x => 6x3x4x
// C10: 5x3x4x => 5x6x4x
// C11: DEFAULT] => DEFAULT, DEFAULT]
// C12: 5x2x4x => 5x4x2x
func.func @dot_general(%x: tensor<5x2x3xbf16>, %y: tensor<5x3x4xbf16>) {
  %r = stablehlo.dot_general %x, %y, batching_dims = [0] x [0], contracting_dims = [2] x [1], precision = [HIGH, DEFAULT]
      : (tensor<5x2x3xbf16>, tensor<5x3x4xbf16>) -> tensor<5x2x4xf32>
  return
}

// -----

// C14: !quant.uniform<i32:f32, 4.0> => f32
// C15: 2.0> => 2.0:1>
// C15: f32, 2.0> => f32:1, {2.0:0, 2.0:1}>
// C16: f32, 2.0> => f32:0, {2.0, 2.0}>
// C17: i8:f32, 2.0 => i4:f32, 2.0
// C18: f32, 4.0 => f16, 4.0
// C19: f32, 4.0 => f32:0, {4.0, 4.0}
// C20: !quant.uniform<i8:f32, 0.5:3> => f16 && !quant.uniform<i32:f32, 4.0> => f16
func.func @dot_general.quantized(%x: tensor<2x!quant.uniform<i8:f32, 0.5:3>>, %w: tensor<2x2x!quant.uniform<i8:f32, 2.0>>) {
  %r = stablehlo.dot_general %x, %w, contracting_dims = [0] x [0]
      : (tensor<2x!quant.uniform<i8:f32, 0.5:3>>, tensor<2x2x!quant.uniform<i8:f32, 2.0>>)
      -> tensor<2x!quant.uniform<i32:f32, 4.0>>
  return
}

// -----

// C21: [DEFAULT, => [HIGHEST,
// C22: lhs_component_count = 1 => lhs_component_count = 0
// C23: rhs_component_count = 1 => rhs_component_count = 0
// C24: operations = 3 => operations = -3
// I8: lhs_precision_type = tf32 => lhs_precision_type = i8
// I9: rhs_precision_type = tf32 => rhs_precision_type = i8
// I10: accumulation_type = f32 => accumulation_type = i32
// "no back end": operations = 3 => operations = 2
func.func @dot_general.algorithm(%x: tensor<2xf32>) {
  %r = stablehlo.dot_general %x, %x, contracting_dims = [0] x [0], precision = [DEFAULT, DEFAULT], algorithm = <lhs_precision_type = tf32,
      rhs_precision_type = tf32, accumulation_type = f32, lhs_component_count = 1, rhs_component_count = 1,
      num_primitive_operations = 3, allow_imprecise_accumulation = false> : (tensor<2xf32>, tensor<2xf32>) -> tensor<f32>
  return
}

// -----

// "ranked tensor of": 2x3xf32 => *xf32
func.func @einsum(%x: tensor<2x3xf32>, %y: tensor<3xf32>) {
  %r = stablehlo.einsum %x, %y, config = "ab,b->a" : (tensor<2x3xf32>, tensor<3xf32>) -> tensor<2xf32>
  %sum = stablehlo.unary_einsum %y, config = "a->" : (tensor<3xf32>) -> tensor<f32>
  return
}

// -----

// "names neither side": lhs = <scale_idx = 2, zero_idx = 3, strides = [0, 4], steps = [0, 2]> =>
// "must be the position": scale_idx = 2 => scale_idx = 1
// "must be the position": zero_idx = 3 => zero_idx = 4
// "has another role": zero_idx = 3 => zero_idx = 2
// "named by neither": zero_idx = 3, =>
// "must have rank 2": 2x4xf32 => 8xf32
// "a scale and its zero point": 2x4xi8 => 1x4xi8
// "cannot share equally": 2x4x => 2x3x
// "do not cover": steps = [0, 2] => steps = [0, 2], block_sizes = [1, 2]
// "block_sizes must be at least 1": steps = [0, 2] => steps = [0, 2], block_sizes = [0, 4]
// "steps": , steps = [0, 2] =>
// "must divide": steps = [0, 2] => steps = [0, 3]
// "no multiple": strides = [0, 4] => strides = [0, 16]
func.func @dot_general.scaled(%x: tensor<2x16xi4>, %y: tensor<16xf32>, %scale: tensor<2x4xf32>, %zero: tensor<2x4xi8>) {
  %r = stablehlo.dot_general %x, %y, [%scale, %zero], contracting_dims = [1] x [0] {block_scaling_config =
      #stablehlo.block_scaling_config<lhs = <scale_idx = 2, zero_idx = 3, strides = [0, 4], steps = [0, 2]>>}
      : (tensor<2x16xi4>, tensor<16xf32>, tensor<2x4xf32>, tensor<2x4xi8>) -> tensor<2xf32>
  return
}

// -----

// C10: block_size = 4 => block_size = 2
// "num_non_zero must be 1": num_non_zero = 1 => num_non_zero = 2
// "block_size must be at least 2": block_size = 4 => block_size = 1
// "too large": block_size = 4 => block_size = 9223372036854775807
// "not contracted": dimension = 0 => dimension = 1
// "out of range": dimension = 0 => dimension = 2
// "must divide": stride = 2 => stride = 3
func.func @dot_general.sparse(%x: tensor<8xf32>, %y: tensor<2x3xf32>, %slots: tensor<2x3xi8>) {
  %r = stablehlo.dot_general %x, %y, [%slots], contracting_dims = [0] x [0] {sparsity_config =
      #stablehlo.sparsity_config<rhs = <num_non_zero = 1, block_size = 4, dimension = 0, stride = 2, idx = 2>>}
      : (tensor<8xf32>, tensor<2x3xf32>, tensor<2x3xi8>) -> tensor<3xf32>
  return
}
