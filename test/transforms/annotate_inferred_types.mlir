// RUN: hlokit-opt %s --hlokit-annotate-inferred-types | FileCheck %s

func.func @main(%a: tensor<?x3xf32>, %b: tensor<2x?xf32>) -> (tensor<?x?xf32>, tensor<2xi32>) {
  // CHECK: stablehlo.add {{.*}} {hlokit.inferred = [tensor<2x3xf32>]} : {{.*}} -> tensor<?x?xf32>
  %sum = stablehlo.add %a, %b : (tensor<?x3xf32>, tensor<2x?xf32>) -> tensor<?x?xf32>
  // An iota has no shape function.
  // CHECK: stablehlo.iota dim = 0 : tensor<2xi32>
  %iota = stablehlo.iota dim = 0 : tensor<2xi32>
  return %sum, %iota : tensor<?x?xf32>, tensor<2xi32>
}
