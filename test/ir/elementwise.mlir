// RUN: hlokit-opt %s | FileCheck %s
// RUN: hlokit-opt %s --mlir-print-op-generic | hlokit-opt | FileCheck %s
// RUN: hlokit-opt %s --emit-bytecode | hlokit-opt | FileCheck %s

// CHECK-LABEL: @one_type_when_all_agree
func.func @one_type_when_all_agree(%x: tensor<3xf32>, %y: tensor<?xf32>) {
  // CHECK: stablehlo.add %arg0, %arg0 : tensor<3xf32>
  %0 = stablehlo.add %x, %x : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
  // CHECK: stablehlo.add %arg0, %arg1 : (tensor<3xf32>, tensor<?xf32>) -> tensor<3xf32>
  %1 = stablehlo.add %x, %y : (tensor<3xf32>, tensor<?xf32>) -> tensor<3xf32>
  // CHECK: stablehlo.complex %arg0, %arg0 : tensor<3xcomplex<f32>>
  %2 = "stablehlo.complex"(%x, %x) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xcomplex<f32>>
  // CHECK: stablehlo.reduce_precision %arg0, format = e4m3 : tensor<3xf32>
  %3 = stablehlo.reduce_precision %x, format = e4m3 : tensor<3xf32>
  return
}
