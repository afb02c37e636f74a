// RUN: %python %S/../rule_cases.py %s | hlokit-opt --split-input-file --verify-diagnostics

// C1: 2x3xf32 => 2x3xi32
// C2: 1:3, 0:5:2 => 1:3
// C3: 1:3 => 3:5
// C3: 1:3 => -1:1
// C3: 1:3 => 3:1
// C4: 5:2 => 5:0
// C5: 2x3xf32 => 2x2xf32
func.func @slice(%x: tensor<4x6xf32>) {
  %r = stablehlo.slice %x [1:3, 0:5:2] : (tensor<4x6xf32>) -> tensor<2x3xf32>
  return
}

// -----

// C1: 2x3xf32 => 2x3xi32
// C2: [2, 3] => [2]
// C3: %i, %i => %i, %wide && <i32>) -> => <i64>) ->
// C4: [2, 3] => [5, 3]
// C5: 2x3xf32 => 2x2xf32
func.func @dynamic_slice(%x: tensor<4x6xf32>, %i: tensor<i32>, %wide: tensor<i64>) {
  %r = stablehlo.dynamic_slice %x, %i, %i, sizes = [2, 3] : (tensor<4x6xf32>, tensor<i32>, tensor<i32>) -> tensor<2x3xf32>
  return
}

// -----

// C1: -> tensor<4x6 => -> tensor<4x5
// C2: 2x3xf32 => 2x3xi32
// C3: 2x3xf32 => 2xf32
// C4: %i, %i => %i && , tensor<i32>) -> => ) ->
// C5: %i, %i => %i, %wide && <i32>) -> => <i64>) ->
// C6: 2x3xf32 => 2x7xf32
func.func @dynamic_update_slice(%x: tensor<4x6xf32>, %new: tensor<2x3xf32>, %i: tensor<i32>, %wide: tensor<i64>) {
  %r = stablehlo.dynamic_update_slice %x, %new, %i, %i
      : (tensor<4x6xf32>, tensor<2x3xf32>, tensor<i32>, tensor<i32>) -> tensor<4x6xf32>
  return
}

// -----

// "must have 2 entries": 2xi32 => 3xi32
// "must have 2 entries": 2xi32 => ?xi32
// "one element type": ?x?xf32 => ?x?xf16
// "must have shape": ?x?xf32 => ?xf32
func.func @real_dynamic_slice(%x: tensor<4x6xf32>, %at: tensor<2xi32>) {
  %r = stablehlo.real_dynamic_slice %x, %at, %at, %at
      : (tensor<4x6xf32>, tensor<2xi32>, tensor<2xi32>, tensor<2xi32>) -> tensor<?x?xf32>
  return
}

// -----

// C1: <f32> => <f16>
// C2: [2] => [2, 2]
// C3: [1] => [-1]
// C4: [2] => [3]
// C4: [-3] => [-30]
// C4: [1] => [9223372036854775807]
// I2: <f32> => <1xf32>
func.func @pad(%x: tensor<4xf32>, %fill: tensor<f32>) {
  %r = stablehlo.pad %x, %fill, low = [2], high = [-3], interior = [1] : (tensor<4xf32>, tensor<f32>) -> tensor<6xf32>
  return
}

// -----

// C1: 9xf32 => 9xf16
// C2: 1xi64 => 2xi64
// C3: dense<1> => dense<-1>
// C4: dense<1> => dense<2>
func.func @dynamic_pad(%x: tensor<4xf32>, %fill: tensor<f32>) {
  %n = stablehlo.constant dense<1> : tensor<1xi64>
  %r = stablehlo.dynamic_pad %x, %fill, %n, %n, %n
      : (tensor<4xf32>, tensor<f32>, tensor<1xi64>, tensor<1xi64>, tensor<1xi64>) -> tensor<9xf32>
  return
}

// -----

// C1: 2x4xf32 => 2x4xi32
// C2: 2x4xf32 => 3x4xf32
// C2: 2x4xf32 => 2xf32
// C3: %x, %y, => && : (tensor<2x3xf32>, tensor<2x4xf32>) => : ()
// C4: dim = 1 => dim = 2
// C5: 2x7xf32 => 2x7xi32
// C6: 2x7xf32 => 2x8xf32
// C6: 2x4xf32 => 2x9223372036854775807xf32
func.func @concatenate(%x: tensor<2x3xf32>, %y: tensor<2x4xf32>) {
  %r = stablehlo.concatenate %x, %y, dim = 1 : (tensor<2x3xf32>, tensor<2x4xf32>) -> tensor<2x7xf32>
  return
}
