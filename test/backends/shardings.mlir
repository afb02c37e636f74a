// RUN: hlokit-opt %s --hlokit-raise-composites='profile=%S/inputs/acme.mlir' | FileCheck %s

!x = tensor<2x3x4xf32>
sdy.mesh @mesh = <["a"=2]>

// A sharding stays with the value whose dimensions it names, and the rule is that of the new operands.
// CHECK-LABEL: @main
// CHECK:      stablehlo.composite "acme.scale"
// CHECK-NOT:    sdy.sharding =
// CHECK-SAME:   mhlo.frontend_attributes = {kept = "yes"}
// CHECK-SAME:   sdy.op_sharding_rule<([], [i, j, k])->([i, j, k]) {i=3, j=4, k=2}
// CHECK-NEXT: stablehlo.transpose
// CHECK-SAME:   [<@mesh, [{"a"}, {}, {}]>]
func.func @main(%x: !x, %y: tensor<f32>) -> !x {
  %0 = stablehlo.composite "user.scale" %x, %y {
    composite_attributes = {mode = "exact"}, decomposition = @scale,
    mhlo.frontend_attributes = {kept = "yes"},
    sdy.sharding = #sdy.sharding_per_value<[<@mesh, [{"a"}, {}, {}]>]>,
    sdy.sharding_rule = #sdy.op_sharding_rule<([i, j, k], [])->([i, j, k]) {i=2, j=3, k=4}>
  } : (!x, tensor<f32>) -> !x
  return %0 : !x
}

func.func private @scale(%x: !x, %y: tensor<f32>) -> !x {
  %0 = stablehlo.broadcast_in_dim %y, dims = [] : (tensor<f32>) -> !x
  %1 = stablehlo.multiply %x, %0 : !x
  return %1 : !x
}
