// RUN: hlokit-opt %s --stablehlo-refine-arguments="types='tensor<2x?xf32>,tuple<tensor<3xi32>, tensor<i1>>'" | FileCheck %s
// RUN: not hlokit-opt %s --stablehlo-refine-arguments="types=tensor<2x4xf32>" 2>&1 | FileCheck %s --check-prefix=COUNT
// RUN: not hlokit-opt %s --stablehlo-refine-arguments="types=tensor<2xf32>,i1" 2>&1 | FileCheck %s --check-prefix=RANK
// RUN: not hlokit-opt %s --stablehlo-refine-arguments="types=tensor<2x4xf64>,i1" 2>&1 | FileCheck %s --check-prefix=RANK
// RUN: not hlokit-opt %s --stablehlo-refine-arguments="types=tensor<2x" 2>&1 | FileCheck %s --check-prefix=SYNTAX

// COUNT: error: @main has 2 arguments, but 'types' lists 1
// RANK: error: argument 0 of type 'tensor<?x?xf32>' cannot be refined to 'tensor<2x
// SYNTAX: error: 'types' must be a list of types, but is 'tensor<2x'

!pair = tuple<tensor<?xi32>, tensor<i1>>

// CHECK: @main(%arg0: tensor<2x?xf32>, %arg1: tuple<tensor<3xi32>, tensor<i1>>)
// CHECK-NEXT: stablehlo.convert %arg0 : (tensor<2x?xf32>) -> tensor<?x?xf32>
// CHECK: stablehlo.convert {{.*}} : (tensor<3xi32>) -> tensor<?xi32>
func.func @main(%x: tensor<?x?xf32>, %pair: !pair) -> (tensor<?x?xf32>, !pair) {
  return %x, %pair : tensor<?x?xf32>, !pair
}
