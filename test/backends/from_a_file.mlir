// RUN: hlokit-opt %s --hlokit-raise-composites='profile=%S/inputs/acme.mlir explain' --verify-diagnostics | FileCheck %s

!x = tensor<2x3x4xf32>

// CHECK-LABEL: @main
// CHECK-NEXT: %0 = stablehlo.transpose %arg0, dims = [1, 2, 0]
// CHECK-NEXT: %1 = stablehlo.composite "acme.scale" %arg1, %0
// CHECK-SAME: {axis = 2 : i64, factor = 2 : i64, fast = true, sizes = dense<[2, 3, 4]> : tensor<3xi64>}
// CHECK-SAME: version = 2 : i32} : (tensor<f32>, tensor<3x4x2xf32>) -> tensor<3x4x2xf32>
// CHECK-NEXT: %2 = stablehlo.transpose %1, dims = [2, 0, 1]
// CHECK-NEXT: "user.scale" %2
// CHECK-NEXT: "user.scale" %3
func.func @main(%x: !x, %y: tensor<f32>) -> !x {
  // expected-remark@+1 {{user.scale becomes acme.scale}}
  %0 = stablehlo.composite "user.scale" %x, %y {composite_attributes = {mode = "exact", scale = 2}, decomposition = @scale} : (!x, tensor<f32>) -> !x
  // expected-remark@+1 {{user.scale is not made acme.scale: it has the attribute 'bias'}}
  %1 = stablehlo.composite "user.scale" %0, %y {composite_attributes = {mode = "exact", bias = 1}, decomposition = @scale} : (!x, tensor<f32>) -> !x
  %2 = stablehlo.composite "user.scale" %1, %y {composite_attributes = {mode = "fast"}, decomposition = @scale} : (!x, tensor<f32>) -> !x
  return %2 : !x
}

func.func private @scale(%x: !x, %y: tensor<f32>) -> !x {
  %0 = stablehlo.broadcast_in_dim %y, dims = [] : (tensor<f32>) -> !x
  %1 = stablehlo.multiply %x, %0 : !x
  return %1 : !x
}
