// RUN: %python %S/../rule_cases.py %s | hlokit-opt --split-input-file --verify-diagnostics

// "at least 0": [4] => [-4]
// "the result must be": 4x3 => 3x4
func.func @broadcast(%x: tensor<3xf32>) {
  %r = stablehlo.broadcast %x, sizes = [4] : (tensor<3xf32>) -> tensor<4x3xf32>
  return
}

// -----

// ALSO dynamic_broadcast_in_dim: %x, dims => %x, %shape, dims && >) -> => >, tensor<3xi64>) ->
// C1: 5x4x3xf32 => 5x4x3xi32
// C2: [0, 2] => [0]
// C3: [0, 2] => [0, 3]
// C3: [0, 2] => [-1, 2]
// C4: [0, 2] => [2, 2]
// C5: [0, 2] => [0, 1]
func.func @broadcast_in_dim(%x: tensor<1x3xf32>, %shape: tensor<3xi64>) {
  %r = stablehlo.broadcast_in_dim %x, dims = [0, 2] : (tensor<1x3xf32>) -> tensor<5x4x3xf32>
  return
}

// -----

// ALSO dynamic_broadcast_in_dim: %x, dims => %x, %shape, dims && >) -> => >, tensor<2xi64>) ->
// C6: dims = [1] => dims = [0]
// C6: {0.5, 0.5} => {0.5, 0.25}
func.func @broadcast_in_dim.quantized(%x: tensor<1x!quant.uniform<i8:f32:0, {0.5}>>, %shape: tensor<2xi64>) {
  %r = stablehlo.broadcast_in_dim %x, dims = [1]
      : (tensor<1x!quant.uniform<i8:f32:0, {0.5}>>) -> tensor<2x2x!quant.uniform<i8:f32:1, {0.5, 0.5}>>
  return
}

// -----

// C5: [5, 3] => [5, 4]
// C7: ?x?xf32 => ?x?x?xf32
// C7: ?x?xf32 => 6x?xf32
// C8: <i64: 0> => <i64: 1>
// C9: <i64: 0> => <i64: 2>
// C10: <i64: 1> => <i64: -1>
func.func @dynamic_broadcast_in_dim(%x: tensor<1x3xf32>) {
  %shape = stablehlo.constant dense<[5, 3]> : tensor<2xi64>
  %r = stablehlo.dynamic_broadcast_in_dim %x, %shape, dims = [0, 1]
      {known_expanding_dimensions = array<i64: 0>, known_nonexpanding_dimensions = array<i64: 1>}
      : (tensor<1x3xf32>, tensor<2xi64>) -> tensor<?x?xf32>
  return
}

// -----

// ALSO dynamic_reshape: reshape %x => reshape %x, %shape && >) -> => >, tensor<2xi64>) ->
// C1: 4x3xf32 => 4x3xi32
// C2: 4x3xf32 => 4x4xf32
// C2: 4x3xf32 => 4611686018427387907x4xf32
func.func @reshape(%x: tensor<2x6xf32>, %shape: tensor<2xi64>) {
  %r = stablehlo.reshape %x : (tensor<2x6xf32>) -> tensor<4x3xf32>
  return
}

// -----

// ALSO dynamic_reshape: reshape %x => reshape %x, %shape && >) -> => >, tensor<2xi64>) ->
// C1: f32:1, {0.5 => f32:1, {4.0
// C3: 3x2x!quant.uniform<i8:f32:1 => 2x3x!quant.uniform<i8:f32:0
func.func @reshape.quantized(%x: tensor<1x3x2x!quant.uniform<i8:f32:2, {0.5, 2.0}>>, %shape: tensor<2xi64>) {
  %r = stablehlo.reshape %x
      : (tensor<1x3x2x!quant.uniform<i8:f32:2, {0.5, 2.0}>>) -> tensor<3x2x!quant.uniform<i8:f32:1, {0.5, 2.0}>>
  return
}

// -----

// "one dynamic size": , #stablehlo.bounds<?, 4> =>
// "one dynamic size": 1x?xf32, #stablehlo.bounds<?, => ?x?xf32, #stablehlo.bounds<1,
func.func @reshape.bounded(%x: tensor<?xf32, #stablehlo.bounds<4>>) {
  %r = stablehlo.reshape %x : (tensor<?xf32, #stablehlo.bounds<4>>) -> tensor<1x?xf32, #stablehlo.bounds<?, 4>>
  return
}

// -----

// C2: [4, 3] => [5, 3]
// C4: ?x3xf32 => ?x3x1xf32
// C4: [4, 3] => [3, 4]
func.func @dynamic_reshape(%x: tensor<12xf32>) {
  %shape = stablehlo.constant dense<[4, 3]> : tensor<2xi64>
  %r = stablehlo.dynamic_reshape %x, %shape : (tensor<12xf32>, tensor<2xi64>) -> tensor<?x3xf32>
  return
}

// -----

// C1: 4x2x3xf32 => 4x2x3xi32
// C2: [2, 0, 1] => [2, 0, 0]
// C2: [2, 0, 1] => [3, 0, 1]
// C2: [2, 0, 1] => [1, 0]
// C3: [2, 0, 1] => [0, 2, 1]
func.func @transpose(%x: tensor<2x3x4xf32>) {
  %r = stablehlo.transpose %x, dims = [2, 0, 1] : (tensor<2x3x4xf32>) -> tensor<4x2x3xf32>
  return
}

// -----

// C4: f32:1 => f32:0
func.func @transpose.quantized(%x: tensor<2x2x!quant.uniform<i8:f32:0, {0.5, 2.0}>>) {
  %r = stablehlo.transpose %x, dims = [1, 0]
      : (tensor<2x2x!quant.uniform<i8:f32:0, {0.5, 2.0}>>) -> tensor<2x2x!quant.uniform<i8:f32:1, {0.5, 2.0}>>
  return
}

// -----

// C1: -> tensor<2x3 => -> tensor<3x2
// C2: [1, 0] => [1, 1]
// C3: [1, 0] => [2]
func.func @reverse(%x: tensor<2x3xf32>) {
  %r = stablehlo.reverse %x, dims = [1, 0] : (tensor<2x3xf32>) -> tensor<2x3xf32>
  return
}

// -----

// C1: 3x4xi16 => 3x2xi16
// C1: 3x4xi16 => 2x4xi16
// C1: 3x4xi16 => 3x10xf6E2M3FN
// C2: 3x4xi16 => 3xcomplex<f32>
func.func @bitcast_convert(%x: tensor<3xf64>) {
  %r = stablehlo.bitcast_convert %x : (tensor<3xf64>) -> tensor<3x4xi16>
  return
}

// -----

// C1: dim = 1 => dim = 2
// "the result must be": i32 => i64
func.func @get_dimension_size(%x: tensor<2x?xf32>) {
  %r = stablehlo.get_dimension_size %x, dim = 1 : (tensor<2x?xf32>) -> tensor<i32>
  return
}

// -----

// "out of range": dim = 1 => dim = -1
// "size must be": <i32> => <1xi32>
// "the result must be": 2x?xf32 => 3x?xf32
func.func @set_dimension_size(%x: tensor<2x5xf32>, %size: tensor<i32>) {
  %r = stablehlo.set_dimension_size %x, %size, dim = 1 : (tensor<2x5xf32>, tensor<i32>) -> tensor<2x?xf32, #stablehlo.bounds<?, 5>>
  return
}
