// RUN: %python %S/../rule_cases.py %s | hlokit-opt --split-input-file --verify-diagnostics

// C1: -> tensor<2xi8> => -> tensor<3xi8>
// C1: -> tensor<2xi8> => -> tensor<2x!quant.uniform<i16:f32, 0.5>>
// C1: : tensor<2xi8>} => : tensor<2xui8>} && -> tensor<2xi8> => -> tensor<2x!quant.uniform<i8:f32, 0.5>>
func.func @constant() {
  %r = "stablehlo.constant"() {value = dense<[1, 2]> : tensor<2xi8>} : () -> tensor<2xi8>
  %quantized = stablehlo.constant() {value = dense<1> : tensor<4xi8>} : () -> tensor<4x!quant.uniform<i8:f32, 0.5>>
  return
}

// -----

// C1: dim = 1 => dim = 2
// C1: dim = 1 => dim = -1
func.func @iota() {
  %r = stablehlo.iota dim = 1 : tensor<2x3xi32>
  return
}

// -----

// C1: dim = 1 => dim = 2
// C2: ?x3xi32 => ?x3x1xi32
// C2: [4, 3] => [4, 5]
// C2: [4, 3] => [-4, 3]
func.func @dynamic_iota() {
  %shape = stablehlo.constant dense<[4, 3]> : tensor<2xi64>
  %r = stablehlo.dynamic_iota %shape, dim = 1 : (tensor<2xi64>) -> tensor<?x3xi32>
  return
}

// -----

// C1: 4x3xf32 => 4x3xf16
// C2: f32 => i32
// C3: [4, 3] => [4, 5]
// I3: [4, 3] => 1 && 2xi64 => 1000000000000xi64
func.func @rng(%a: tensor<f32>) {
  %shape = stablehlo.constant dense<[4, 3]> : tensor<2xi64>
  %r = stablehlo.rng %a, %a, %shape, distribution = NORMAL : (tensor<f32>, tensor<f32>, tensor<2xi64>) -> tensor<4x3xf32>
  return
}

// -----

// C1: -> (tensor<2 => -> (tensor<3
func.func @rng_bit_generator(%state: tensor<2xui64>) {
  %r:2 = stablehlo.rng_bit_generator %state, algorithm = THREE_FRY : (tensor<2xui64>) -> (tensor<2xui64>, tensor<5xui32>)
  return
}
