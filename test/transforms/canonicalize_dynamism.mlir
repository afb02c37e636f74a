// RUN: hlokit-opt %s --stablehlo-canonicalize-dynamism | FileCheck %s

// CHECK-LABEL: @constant_operands_become_attributes
// CHECK-NEXT: stablehlo.pad %arg0, %arg1, low = [1], high = [1], interior = [1]
// CHECK-NEXT: stablehlo.slice %0 [1:4]
// CHECK-NEXT: stablehlo.broadcast_in_dim %arg1, dims = [] : (tensor<f32>) -> tensor<4xf32>
// CHECK-NEXT: stablehlo.custom_call @fill(%2) {operand_layouts = [dense<0> : tensor<1xindex>], result_layouts
// CHECK-NEXT: return
func.func @constant_operands_become_attributes(%x: tensor<2xf32>, %value: tensor<f32>) -> (tensor<3xf32>, tensor<4xf32>) {
  %one = stablehlo.constant dense<1> : tensor<1xi32>
  %four = stablehlo.constant dense<4> : tensor<1xi32>
  %0 = stablehlo.dynamic_pad %x, %value, %one, %one, %one
      : (tensor<2xf32>, tensor<f32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<5xf32>
  %1 = stablehlo.real_dynamic_slice %0, %one, %four, %one
      : (tensor<5xf32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<3xf32>
  %2 = stablehlo.dynamic_broadcast_in_dim %value, %four, dims = [] : (tensor<f32>, tensor<1xi32>) -> tensor<4xf32>
  %3 = stablehlo.custom_call @fill(%2, %four) {
    indices_of_shape_operands = dense<1> : tensor<1xi64>,
    operand_layouts = [dense<0> : tensor<1xindex>, dense<0> : tensor<1xindex>],
    result_layouts = [dense<0> : tensor<1xindex>]
  } : (tensor<4xf32>, tensor<1xi32>) -> tensor<4xf32>
  return %1, %3 : tensor<3xf32>, tensor<4xf32>
}

// CHECK-LABEL: @unknown_shape_stays
// CHECK-NEXT: stablehlo.dynamic_iota
func.func @unknown_shape_stays(%shape: tensor<1xi32>) -> tensor<?xf32> {
  %0 = stablehlo.dynamic_iota %shape, dim = 0 : (tensor<1xi32>) -> tensor<?xf32>
  return %0 : tensor<?xf32>
}
