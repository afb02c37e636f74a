// RUN: hlokit-opt %s --stablehlo-aggressive-simplification | FileCheck %s

!a = tensor<2x3xf32>
!t = tensor<3x2xf32>
!v = tensor<6xf32>
!f = tensor<f32>

// CHECK-LABEL: @chain
// CHECK-NEXT: broadcast_in_dim %arg0, dims = [1, 2] : (tensor<2x3xf32>) -> tensor<4x2x3x2xf32>
// CHECK-NEXT: return
func.func @chain(%x: !a) -> tensor<4x2x3x2xf32> {
  %0 = stablehlo.reshape %x : (!a) -> tensor<2x3x1xf32>
  %1 = stablehlo.broadcast_in_dim %0, dims = [0, 1, 2] : (tensor<2x3x1xf32>) -> tensor<2x3x5x4xf32>
  %2 = stablehlo.transpose %1, dims = [3, 0, 1, 2] : (tensor<2x3x5x4xf32>) -> tensor<4x2x3x5xf32>
  %3 = stablehlo.slice %2 [0:4, 0:2, 0:3, 1:3] : (tensor<4x2x3x5xf32>) -> tensor<4x2x3x2xf32>
  return %3 : tensor<4x2x3x2xf32>
}

// CHECK-LABEL: @cancel_across_arithmetic
// CHECK-NEXT: %0 = stablehlo.exponential %arg0
// CHECK-NEXT: %1 = stablehlo.transpose %arg1
// CHECK-NEXT: %2 = stablehlo.add %0, %1
// CHECK-NEXT: return
func.func @cancel_across_arithmetic(%x: !a, %y: !t) -> !a {
  %0 = stablehlo.transpose %x, dims = [1, 0] : (!a) -> !t
  %1 = stablehlo.exponential %0 : !t
  %2 = stablehlo.add %1, %y : !t
  %3 = stablehlo.transpose %2, dims = [1, 0] : (!t) -> !a
  return %3 : !a
}

// CHECK-LABEL: @nothing_would_cancel
// CHECK-NEXT: stablehlo.add
// CHECK-NEXT: stablehlo.transpose
func.func @nothing_would_cancel(%x: !t, %y: !t) -> !a {
  %0 = stablehlo.add %x, %y : !t
  %1 = stablehlo.transpose %0, dims = [1, 0] : (!t) -> !a
  return %1 : !a
}

// CHECK-LABEL: @broadcast_last
// CHECK-NEXT: stablehlo.tanh %arg0 : tensor<f32>
// CHECK-NEXT: stablehlo.broadcast_in_dim
func.func @broadcast_last(%x: !f) -> !a {
  %0 = stablehlo.broadcast_in_dim %x, dims = [] : (!f) -> !a
  %1 = stablehlo.tanh %0 : !a
  return %1 : !a
}

// CHECK-LABEL: @dot
// CHECK-NEXT: dot_general %arg1, %arg0, contracting_dims = [0] x [0], precision = [HIGHEST, DEFAULT]
// CHECK-NEXT: return
func.func @dot(%x: !a, %y: tensor<2x4xf32>) -> tensor<4x3xf32> {
  %0 = stablehlo.transpose %x, dims = [1, 0] : (!a) -> !t
  %1 = stablehlo.dot_general %0, %y, contracting_dims = [1] x [0], precision = [DEFAULT, HIGHEST] : (!t, tensor<2x4xf32>) -> tensor<3x4xf32>
  %2 = stablehlo.transpose %1, dims = [1, 0] : (tensor<3x4xf32>) -> tensor<4x3xf32>
  return %2 : tensor<4x3xf32>
}

// CHECK-LABEL: @convolution
// CHECK-NEXT: convolution(%arg0, %arg1) dim_numbers = [b, f, 0]x[0, i, o]->[b, f, 0]
// CHECK-NEXT: return
func.func @convolution(%x: tensor<1x2x5xf32>, %w: tensor<3x2x4xf32>) -> tensor<1x4x3xf32> {
  %0 = stablehlo.transpose %x, dims = [0, 2, 1] : (tensor<1x2x5xf32>) -> tensor<1x5x2xf32>
  %1 = stablehlo.convolution(%0, %w) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {}
      {batch_group_count = 1, feature_group_count = 1} : (tensor<1x5x2xf32>, tensor<3x2x4xf32>) -> tensor<1x3x4xf32>
  %2 = stablehlo.transpose %1, dims = [0, 2, 1] : (tensor<1x3x4xf32>) -> tensor<1x4x3xf32>
  return %2 : tensor<1x4x3xf32>
}

// CHECK-LABEL: @slices
// CHECK-NEXT: stablehlo.slice %arg1 [2:5:2]
// CHECK-NEXT: return
func.func @slices(%x: !v, %y: !v, %filler: !f) -> tensor<2xf32> {
  %start = stablehlo.constant dense<100> : tensor<i32>
  %0 = stablehlo.concatenate %x, %y, dim = 0 : (!v, !v) -> tensor<12xf32>
  %1 = stablehlo.pad %0, %filler, low = [2], high = [0], interior = [0] : (tensor<12xf32>, !f) -> tensor<14xf32>
  %2 = stablehlo.dynamic_slice %1, %start, sizes = [5] : (tensor<14xf32>, tensor<i32>) -> tensor<5xf32>
  %3 = stablehlo.slice %2 [1:5:2] : (tensor<5xf32>) -> tensor<2xf32>
  return %3 : tensor<2xf32>
}

// CHECK-LABEL: @split_and_joined
// CHECK-NEXT: return %arg0
func.func @split_and_joined(%x: !v) -> !v {
  %0 = stablehlo.slice %x [0:2] : (!v) -> tensor<2xf32>
  %1 = stablehlo.slice %x [2:6] : (!v) -> tensor<4xf32>
  %2 = stablehlo.concatenate %0, %1, dim = 0 : (tensor<2xf32>, tensor<4xf32>) -> !v
  return %2 : !v
}

// CHECK-LABEL: @pads
// CHECK-NEXT: stablehlo.pad %arg0, %arg1, low = [0], high = [2]
// CHECK-NEXT: stablehlo.slice %arg0 [1:6]
// CHECK-NEXT: stablehlo.pad
// CHECK-NEXT: return
func.func @pads(%x: !v, %filler: !f) -> (tensor<8xf32>, !v) {
  %grown = stablehlo.pad %x, %filler, low = [1], high = [0], interior = [0] : (!v, !f) -> tensor<7xf32>
  %0 = stablehlo.pad %grown, %filler, low = [-1], high = [2], interior = [0] : (tensor<7xf32>, !f) -> tensor<8xf32>
  %cut = stablehlo.pad %x, %filler, low = [-1], high = [0], interior = [0] : (!v, !f) -> tensor<5xf32>
  %1 = stablehlo.pad %cut, %filler, low = [1], high = [0], interior = [0] : (tensor<5xf32>, !f) -> !v
  return %0, %1 : tensor<8xf32>, !v
}
