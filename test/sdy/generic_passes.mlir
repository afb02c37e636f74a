// RUN: hlokit-opt %s --inline --canonicalize --cse --symbol-dce | FileCheck %s

// CHECK: sdy.mesh @mesh
sdy.mesh @mesh = <["x"=2]>

// An unused constraint or group speaks for its operand. An unused reshard says nothing.
// CHECK-LABEL: @main
// CHECK-NEXT: sdy.sharding_constraint
// CHECK-NEXT: sdy.sharding_group
// CHECK-NEXT: sdy.manual_computation
// CHECK-NEXT: stablehlo.negate
// CHECK-NOT: func.func
func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = sdy.sharding_constraint %x <@mesh, [{"x"}]> : tensor<4xf32>
  %1 = sdy.reshard %x <@mesh, [{}]> : tensor<4xf32>
  sdy.sharding_group %x group_id=0 : tensor<4xf32>
  %2 = call @manual(%x) : (tensor<4xf32>) -> tensor<4xf32>
  return %2 : tensor<4xf32>
}

func.func private @manual(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = sdy.manual_computation(%x) in_shardings=[<@mesh, [{"x"}]>] out_shardings=[<@mesh, [{"x"}]>] manual_axes={"x"} (%piece: tensor<2xf32>) {
    %1 = func.call @negate(%piece) : (tensor<2xf32>) -> tensor<2xf32>
    sdy.return %1 : tensor<2xf32>
  } : (tensor<4xf32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}

func.func private @negate(%x: tensor<2xf32>) -> tensor<2xf32> {
  %0 = stablehlo.negate %x : tensor<2xf32>
  return %0 : tensor<2xf32>
}
