// RUN: hlokit-opt %s --hlokit-raise-composites=explain --verify-diagnostics | FileCheck %s
// RUN: hlokit-opt %s --hlokit-raise-composites=except=silu,swish,softmax > %t
// RUN: hlokit-opt %s | diff - %t
// RUN: not hlokit-opt %s --hlokit-raise-composites=only=relu 2>&1 | FileCheck %s --check-prefix=UNKNOWN

// UNKNOWN: cannot raise 'relu'; the operations are gelu, silu,

// A call that a match crosses is gone, and one that none does stays a call. Equal matches share.
// CHECK-LABEL: @across_calls
// CHECK-NEXT:    %0 = stablehlo.composite "hlokit.silu" %arg0 {decomposition = @hlokit.silu.impl}
// CHECK-NEXT:    %1 = call @gate(%0)
// CHECK-NEXT:    %2 = stablehlo.composite "hlokit.silu" %1 {decomposition = @hlokit.silu.impl}
// CHECK-NEXT:    return %2
// CHECK-NOT:   @times
func.func @across_calls(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = call @gate(%x) : (tensor<4xf32>) -> tensor<4xf32>
  // expected-remark @+1 {{raised hlokit.silu}}
  %1 = stablehlo.multiply %x, %0 : tensor<4xf32>
  %2 = call @gate(%1) : (tensor<4xf32>) -> tensor<4xf32>
  %3 = call @gate(%2) : (tensor<4xf32>) -> tensor<4xf32>
  %4 = call @times(%2, %3) : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  return %4 : tensor<4xf32>
}
func.func private @gate(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = stablehlo.logistic %x : tensor<4xf32>
  return %0 : tensor<4xf32>
}
func.func private @times(%x: tensor<4xf32>, %y: tensor<4xf32>) -> tensor<4xf32> {
  // expected-remark @+1 {{raised hlokit.silu}}
  %0 = stablehlo.multiply %x, %y : tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: @intermediate_is_used
// CHECK-NEXT:    %0 = stablehlo.logistic %arg0
// CHECK-NEXT:    %1 = stablehlo.composite "hlokit.silu" %arg0
// CHECK-NEXT:    return %1, %0
func.func @intermediate_is_used(%x: tensor<4xf32>) -> (tensor<4xf32>, tensor<4xf32>) {
  %0 = stablehlo.logistic %x : tensor<4xf32>
  // expected-remark @+1 {{raised hlokit.silu}}
  %1 = stablehlo.multiply %x, %0 : tensor<4xf32>
  return %1, %0 : tensor<4xf32>, tensor<4xf32>
}

// CHECK-LABEL: @quick_gelu
// CHECK-NEXT:    stablehlo.composite "hlokit.swish" %arg0 {composite_attributes = {beta = 1.702000e+00 : f32}
func.func @quick_gelu(%x: tensor<4xf32>) -> tensor<4xf32> {
  %slope = stablehlo.constant dense<1.702> : tensor<4xf32>
  %0 = stablehlo.multiply %x, %slope : tensor<4xf32>
  %1 = stablehlo.logistic %0 : tensor<4xf32>
  // expected-remark @+1 {{raised hlokit.swish}}
  %2 = stablehlo.multiply %x, %1 : tensor<4xf32>
  return %2 : tensor<4xf32>
}

// CHECK-LABEL: @epsilon_outside
// CHECK-NOT:     stablehlo.composite
func.func @epsilon_outside(%x: tensor<4xf32>) -> tensor<4xf32> {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %count = stablehlo.constant dense<4.0> : tensor<f32>
  %epsilon = stablehlo.constant dense<1.0e-6> : tensor<f32>
  %0 = stablehlo.multiply %x, %x : tensor<4xf32>
  // expected-remark @+1 {{not raised to hlokit.rms_norm: it differs on very small or large inputs}}
  %1 = stablehlo.reduce(%0 init: %zero) applies stablehlo.add across dimensions = [0] : (tensor<4xf32>, tensor<f32>) -> tensor<f32>
  %2 = stablehlo.divide %1, %count : tensor<f32>
  %3 = stablehlo.sqrt %2 : tensor<f32>
  %4 = stablehlo.add %3, %epsilon : tensor<f32>
  %5 = stablehlo.broadcast_in_dim %4, dims = [] : (tensor<f32>) -> tensor<4xf32>
  %6 = stablehlo.divide %x, %5 : tensor<4xf32>
  return %6 : tensor<4xf32>
}

// CHECK-LABEL: @softmax_over_queries
// CHECK:         stablehlo.composite "hlokit.softmax" %0 {composite_attributes = {axis = 0 : i64}
// CHECK-NEXT:    stablehlo.dot_general
func.func @softmax_over_queries(%x: tensor<4x4xf32>) -> tensor<4x4xf32> {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %0 = stablehlo.dot_general %x, %x, contracting_dims = [1] x [1] : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
  %1 = stablehlo.exponential %0 : tensor<4x4xf32>
  %2 = stablehlo.reduce(%1 init: %zero) applies stablehlo.add across dimensions = [0] : (tensor<4x4xf32>, tensor<f32>) -> tensor<4xf32>
  %3 = stablehlo.broadcast_in_dim %2, dims = [1] : (tensor<4xf32>) -> tensor<4x4xf32>
  // expected-remark @+1 {{raised hlokit.softmax}}
  %4 = stablehlo.divide %1, %3 : tensor<4x4xf32>
  // expected-remark @+1 {{not raised to hlokit.attention: its softmax is not over the keys}}
  %5 = stablehlo.dot_general %4, %x, contracting_dims = [1] x [0] : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
  return %5 : tensor<4x4xf32>
}
