// RUN: %python %S/../rule_cases.py %s | hlokit-opt --split-input-file --verify-diagnostics

// ALSO ceil cosine exponential exponential_minus_one floor log log_plus_one logistic negate
// ALSO exp2 log2 round_nearest_afz round_nearest_even rsqrt sign sine sqrt tan tanh
// ALSO count_leading_zeros not popcnt: f32 => i32
// C1: -> tensor<2x3 => -> tensor<2x4
// C1: -> tensor<2x3 => -> tensor<6
// C1: 32>) -> => 64>) -> && 32>) { => 64>) {
func.func @cbrt(%x: tensor<2x3xf32>) {
  %r = stablehlo.cbrt %x : (tensor<2x3xf32>) -> tensor<2x3xf32>
  return
}

// -----

// ALSO atan2 divide maximum minimum multiply power remainder subtract
// ALSO and or xor shift_left shift_right_arithmetic shift_right_logical: f32 => i32
// C1: -> tensor<3 => -> tensor<4
// C1: 32, #stablehlo.bounds<5> => 64, #stablehlo.bounds<5>
// C1: bounds<5> => bounds<2>
// "ranked tensor of": bounds<5> => bounds<-1>
func.func @add(%x: tensor<3xf32>, %y: tensor<?xf32, #stablehlo.bounds<5>>) {
  %r = stablehlo.add %x, %y : (tensor<3xf32>, tensor<?xf32, #stablehlo.bounds<5>>) -> tensor<3xf32>
  return
}

// -----

// C2: !quant.uniform<i8:f32, 2.0> => f32
// C3: i8:f32, 2.0 => i16:f32, 2.0
// C4: i8:f32, 2.0 => i8:f16, 2.0
// C5: i8:f32:0, {3.0, 3.0} => i8:f32, 3.0
// C6: 0, {1.0 => 1, {1.0
// C7: i8:f32, 2.0 => i8:f32:1, {2.0, 2.0}
// "ranked tensor of": {1.0, 1.0} => {1.0, 1.0, 1.0}
// "ranked tensor of": 0, {1.0 => 2, {1.0
// "ranked tensor of": f32, 2.0> => f32, 2.0:128>
// "ranked tensor of": i8:f32, 2.0 => si8:f32, 2.0
// "ranked tensor of": i8:f32, 2.0 => i7:f32, 2.0
func.func @add.quantized(%x: tensor<2x2x!quant.uniform<i8:f32:0, {1.0, 1.0}>>, %y: tensor<2x2x!quant.uniform<i8:f32, 2.0>>) {
  %r = stablehlo.add %x, %y : (tensor<2x2x!quant.uniform<i8:f32:0, {1.0, 1.0}>>, tensor<2x2x!quant.uniform<i8:f32, 2.0>>)
      -> tensor<2x2x!quant.uniform<i8:f32:0, {3.0, 3.0}>>
  return
}

// -----

// C1: i8:f32, 2.0 => u8:f32, 2.0
// C1: i8:f32, 2.0 => i8<-127:127>:f32, 2.0
func.func @tanh.quantized(%x: tensor<2x!quant.uniform<i8:f32, 1.0:3>>) {
  %r = stablehlo.tanh %x : (tensor<2x!quant.uniform<i8:f32, 1.0:3>>) -> tensor<2x!quant.uniform<i8:f32, 2.0>>
  return
}

// -----

// ALSO imag real
// C1: -> tensor<3 => -> tensor<4
// C2: xf32 => xf64
func.func @abs(%x: tensor<3xcomplex<f32>>) {
  %r = stablehlo.abs %x : (tensor<3xcomplex<f32>>) -> tensor<3xf32>
  return
}

// -----

// ALSO convert
// C1: 3xi1 => 4xi1
// "ranked tensor of": 3xf32 => *xf32
func.func @is_finite(%x: tensor<3xf32>) {
  %r = stablehlo.is_finite %x : (tensor<3xf32>) -> tensor<3xi1>
  return
}

// -----

// C1: ?xf32 => ?xf64
// C2: 3xcomplex => 4xcomplex
// C3: <f32> => <f64>
// I1: xf32 => xf8E5M2
func.func @complex(%x: tensor<3xf32>, %y: tensor<?xf32>) {
  %r = stablehlo.complex %x, %y : (tensor<3xf32>, tensor<?xf32>) -> tensor<3xcomplex<f32>>
  return
}

// -----

// C1: ?xf32 => ?xi32
// C2: ?xf32 => 4xf32
// C2: 3xi1 => 4xi1
func.func @compare(%x: tensor<3xf32>, %y: tensor<?xf32>) {
  %r = stablehlo.compare LT, %x, %y, TOTALORDER : (tensor<3xf32>, tensor<?xf32>) -> tensor<3xi1>
  return
}

// -----

// C1: 3xi1 => 2xi1
// C2: ?xf32 => ?xf16
// C2: -> tensor<3 => -> tensor<4
func.func @select(%p: tensor<3xi1>, %x: tensor<3xf32>, %y: tensor<?xf32>) {
  %r = stablehlo.select %p, %x, %y : (tensor<3xi1>, tensor<3xf32>, tensor<?xf32>) -> tensor<3xf32>
  return
}

// -----

// C1: tensor<f32> => tensor<2xf32>
// C2: ?xf32 => 2xf32
// C3: ?xf32 => ?xi32
// C4: -> tensor<3 => -> tensor<4
func.func @clamp(%low: tensor<f32>, %x: tensor<3xf32>, %high: tensor<?xf32>) {
  %r = stablehlo.clamp %low, %x, %high : (tensor<f32>, tensor<3xf32>, tensor<?xf32>) -> tensor<3xf32>
  return
}

// -----

// C1: -> tensor<3xf32> => -> tensor<3xf16>
// C2: = 5 => = 0
// C3: = 10 => = -1
func.func @reduce_precision(%x: tensor<3xf32>) {
  %r = "stablehlo.reduce_precision"(%x) {exponent_bits = 5 : i32, mantissa_bits = 10 : i32} : (tensor<3xf32>) -> tensor<3xf32>
  return
}

// -----

// C1: 3xf32 => 4xf32
// C2: 3xf32 => 3xf16
func.func @uniform_quantize(%x: tensor<3xf32>) {
  %r = stablehlo.uniform_quantize %x : (tensor<3xf32>) -> tensor<3x!quant.uniform<u8:f32, 0.5:16>>
  return
}

// -----

// C1: 3xf32 => 4xf32
// C2: 3xf32 => 3xf16
func.func @uniform_dequantize(%x: tensor<3x!quant.uniform<i8:f32, 0.5>>) {
  %r = stablehlo.uniform_dequantize %x : (tensor<3x!quant.uniform<i8:f32, 0.5>>) -> tensor<3xf32>
  return
}

// -----

// C1: ?xf32 => 4xf32
// C1: ?xf32 => ?xf64
// "tensor of floats": xf32 => xi32
func.func @fma(%x: tensor<3xf32>, %y: tensor<?xf32>) {
  %r = stablehlo.fma %x, %x, %y : (tensor<3xf32>, tensor<3xf32>, tensor<?xf32>) -> tensor<3xf32>
  return
}
