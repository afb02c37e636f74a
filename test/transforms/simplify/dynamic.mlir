// RUN: hlokit-opt %s --stablehlo-target-independent-optimization | FileCheck %s

!d = tensor<?xf32>
!dd = tensor<?x?xf32>
!one = tensor<1xi32>
!two = tensor<2xi32>
!bounded = tensor<?xi32, #stablehlo.bounds<4>>

// CHECK-LABEL: @static_from_sizes_or_type
// CHECK-NEXT: %0 = stablehlo.broadcast_in_dim %arg0, dims = [] : (tensor<f32>) -> tensor<2x3xf32>
// CHECK-NEXT: %1 = stablehlo.convert %0 : (tensor<2x3xf32>) -> tensor<?x?xf32>
// CHECK-NEXT: %2 = stablehlo.reshape %arg1
// CHECK-NEXT: %3 = stablehlo.slice %arg1 [1:3]
// CHECK-NEXT: return
func.func @static_from_sizes_or_type(%x: tensor<f32>, %v: tensor<6xf32>, %any: !two) -> (!dd, tensor<2x3xf32>, tensor<2xf32>) {
  %sizes = stablehlo.constant dense<[2, 3]> : !two
  %one = stablehlo.constant dense<1> : !one
  %three = stablehlo.constant dense<3> : !one
  %0 = stablehlo.dynamic_broadcast_in_dim %x, %sizes, dims = [] : (tensor<f32>, !two) -> !dd
  %1 = stablehlo.dynamic_reshape %v, %any : (tensor<6xf32>, !two) -> tensor<2x3xf32>
  %2 = stablehlo.real_dynamic_slice %v, %one, %three, %one : (tensor<6xf32>, !one, !one, !one) -> tensor<2xf32>
  return %0, %1, %2 : !dd, tensor<2x3xf32>, tensor<2xf32>
}

// CHECK-LABEL: @same_sizes
// CHECK-NEXT: %0 = stablehlo.dynamic_reshape %arg0, %arg1
// CHECK-NEXT: %1 = stablehlo.tanh %0
// CHECK-NEXT: return %1
func.func @same_sizes(%x: !d, %sizes: !two, %other: !two) -> !dd {
  %one = stablehlo.constant dense<1.0> : tensor<f32>
  %0 = stablehlo.dynamic_reshape %x, %other : (!d, !two) -> !dd
  %1 = stablehlo.dynamic_reshape %0, %sizes : (!dd, !two) -> !dd
  %2 = stablehlo.tanh %1 : !dd
  %3 = stablehlo.dynamic_broadcast_in_dim %2, %sizes, dims = [0, 1] : (!dd, !two) -> !dd
  %ones = stablehlo.dynamic_broadcast_in_dim %one, %sizes, dims = [] : (tensor<f32>, !two) -> !dd
  %4 = stablehlo.multiply %3, %ones : !dd
  return %4 : !dd
}

// Equal types do not make sizes equal.
// CHECK-LABEL: @unknown_sizes
// CHECK: stablehlo.dynamic_reshape
// CHECK-NEXT: stablehlo.dynamic_broadcast_in_dim
// CHECK-NEXT: stablehlo.transpose
// CHECK-NEXT: stablehlo.dynamic_update_slice
// CHECK-NEXT: stablehlo.subtract
// CHECK-NEXT: stablehlo.get_dimension_size
func.func @unknown_sizes(%x: !dd, %sizes: !two, %b: !bounded) -> (!dd, !dd, !dd, !dd, !bounded, tensor<i32>) {
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %0 = stablehlo.dynamic_reshape %x, %sizes : (!dd, !two) -> !dd
  %1 = stablehlo.dynamic_broadcast_in_dim %x, %sizes, dims = [0, 1] : (!dd, !two) -> !dd
  %2 = stablehlo.transpose %x, dims = [1, 0] : (!dd) -> !dd
  %3 = stablehlo.dynamic_update_slice %x, %0, %zero, %zero : (!dd, !dd, tensor<i32>, tensor<i32>) -> !dd
  %4 = stablehlo.subtract %b, %b : !bounded
  %5 = stablehlo.get_dimension_size %b, dim = 0 : (!bounded) -> tensor<i32>
  return %0, %1, %2, %3, %4, %5 : !dd, !dd, !dd, !dd, !bounded, tensor<i32>
}

// CHECK-LABEL: @sizes_that_disagree
// CHECK: stablehlo.dynamic_reshape
func.func @sizes_that_disagree(%x: tensor<6xf32>, %any: !one, %sizes: !two) -> tensor<2x2xf32> {
  %0 = stablehlo.dynamic_reshape %x, %any : (tensor<6xf32>, !one) -> !d
  %1 = stablehlo.dynamic_reshape %0, %sizes : (!d, !two) -> tensor<2x2xf32>
  return %1 : tensor<2x2xf32>
}
