// RUN: hlokit-opt %s --hlokit-raise-composites | FileCheck %s

// CHECK-LABEL: @base_two
// CHECK-NEXT:    stablehlo.composite "hlokit.log_softmax" %arg0 {composite_attributes = {axis = 0 : i64}
// CHECK-NEXT:    return
func.func @base_two(%x: tensor<4xf32>) -> tensor<4xf32> {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %log2e = stablehlo.constant dense<1.44269504> : tensor<4xf32>
  %minus_ln2 = stablehlo.constant dense<-0.693147182> : tensor<4xf32>
  %0 = stablehlo.multiply %x, %log2e : tensor<4xf32>
  %1 = stablehlo.exp2 %0 : tensor<4xf32>
  %2 = stablehlo.reduce(%1 init: %zero) applies stablehlo.add across dimensions = [0] : (tensor<4xf32>, tensor<f32>) -> tensor<f32>
  %3 = stablehlo.log2 %2 : tensor<f32>
  %4 = stablehlo.broadcast_in_dim %3, dims = [] : (tensor<f32>) -> tensor<4xf32>
  %5 = stablehlo.fma %4, %minus_ln2, %x : tensor<4xf32>
  return %5 : tensor<4xf32>
}

// CHECK-LABEL: @fused_scale_and_bias
// CHECK-NEXT:    stablehlo.composite "hlokit.layer_norm" %arg0, %arg1, %arg2
// CHECK-NEXT:    return
func.func @fused_scale_and_bias(%x: tensor<4xf32>, %scale: tensor<4xf32>, %bias: tensor<4xf32>) -> tensor<4xf32> {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %share = stablehlo.constant dense<0.25> : tensor<f32>
  %epsilon = stablehlo.constant dense<1.0e-5> : tensor<f32>
  %minus_share = stablehlo.constant dense<-0.25> : tensor<4xf32>
  %0 = stablehlo.reduce(%x init: %zero) applies stablehlo.add across dimensions = [0] : (tensor<4xf32>, tensor<f32>) -> tensor<f32>
  %1 = stablehlo.broadcast_in_dim %0, dims = [] : (tensor<f32>) -> tensor<4xf32>
  %2 = stablehlo.fma %1, %minus_share, %x : tensor<4xf32>
  %3 = stablehlo.multiply %2, %2 : tensor<4xf32>
  %4 = stablehlo.reduce(%3 init: %zero) applies stablehlo.add across dimensions = [0] : (tensor<4xf32>, tensor<f32>) -> tensor<f32>
  %5 = stablehlo.fma %4, %share, %epsilon : tensor<f32>
  %6 = stablehlo.rsqrt %5 : tensor<f32>
  %7 = stablehlo.broadcast_in_dim %6, dims = [] : (tensor<f32>) -> tensor<4xf32>
  %8 = stablehlo.multiply %2, %7 : tensor<4xf32>
  %9 = stablehlo.fma %8, %scale, %bias : tensor<4xf32>
  return %9 : tensor<4xf32>
}
