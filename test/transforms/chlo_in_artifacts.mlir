// RUN: hlokit-translate --serialize --target=1.9.0 %s | hlokit-opt | FileCheck %s
// RUN: hlokit-translate --serialize --target=0.18.0 %s | hlokit-opt | FileCheck %s --check-prefix=OLD

// OLD-NOT: chlo.

// CHECK-LABEL: @main
// CHECK-NEXT: composite "chlo.erf" %arg0 {decomposition = @chlo.erf.impl, version = 1 : i32}
// CHECK-NEXT: stablehlo.multiply
// CHECK-NEXT: composite "chlo.erf" %1 {decomposition = @chlo.erf.impl, version = 1 : i32}
// CHECK-NEXT: composite "chlo.top_k" %2 {composite_attributes = {k = 2 : i64}
// CHECK: func private @chlo.erf.impl
// CHECK-NOT: @chlo.erf.impl_0
func.func @main(%x: tensor<4xf32>) -> tensor<2xf32> {
  %0 = chlo.erf %x : tensor<4xf32> -> tensor<4xf32>
  %1 = chlo.square %0 : tensor<4xf32> -> tensor<4xf32>
  %2 = chlo.erf %1 : tensor<4xf32> -> tensor<4xf32>
  %3:2 = chlo.top_k(%2, k = 2) : tensor<4xf32> -> (tensor<2xf32>, tensor<2xi32>)
  return %3#0 : tensor<2xf32>
}
