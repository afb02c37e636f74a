// RUN: hlokit-opt %s --stablehlo-refine-arguments='types=tensor<6x4xf32>' --stablehlo-refine-shapes \
// RUN:   | FileCheck %s --implicit-check-not='?x'

!x = tensor<?x4xf32>
sdy.mesh @mesh = <["a"=2]>

// CHECK: @main(%{{.*}}: tensor<6x4xf32>) -> tensor<12x4xf32>
func.func @main(%x: !x) -> !x {
  // CHECK-NEXT: sdy.sharding_constraint %{{.*}} <@mesh, [{"a"}, {}]> : tensor<6x4xf32>
  %0 = sdy.sharding_constraint %x <@mesh, [{"a"}, {}]> : !x
  // CHECK-NEXT: stablehlo.convert %{{.*}} {mhlo.sharding = "{replicated}"} : tensor<6x4xf32>
  %1 = stablehlo.convert %0 {mhlo.sharding = "{replicated}"} : !x
  // CHECK-NEXT: sdy.manual_computation{{.*}}: tensor<3x4xf32>)
  %2 = sdy.manual_computation(%1) in_shardings=[<@mesh, [{"a"}, {}]>] out_shardings=[<@mesh, [{"a"}, {}]>]
      manual_axes={"a"} (%piece: !x) {
    %twice = stablehlo.concatenate %piece, %piece, dim = 0 : (!x, !x) -> !x
    // CHECK: sdy.return %{{.*}} : tensor<6x4xf32>
    sdy.return %twice : !x
  } : (!x) -> !x
  %3 = sdy.named_computation<"f">(%2) (%inner: !x) {
    sdy.return %inner : !x
  } : (!x) -> !x
  return %3 : !x
}
