// RUN: hlokit-opt %s --hlokit-raise-composites | FileCheck %s

sdy.mesh @mesh = <["a"=2]>

// A constraint within an operation goes into the decomposition, and one on its result stays after it.
// CHECK-LABEL: @constrained
// CHECK-NEXT:    %0 = stablehlo.composite "hlokit.silu" %arg0 {decomposition = @{{[a-z_.0-9]+}}, sdy.sharding_rule =
// CHECK-NEXT:    %1 = sdy.sharding_constraint %0 <@mesh, [{"a"}, {}]>
// CHECK-NEXT:    return %1
func.func @constrained(%x: tensor<4x4xf32>) -> tensor<4x4xf32> {
  %0 = stablehlo.logistic %x : tensor<4x4xf32>
  %1 = sdy.sharding_constraint %0 <@mesh, [{}, {"a"}]> : tensor<4x4xf32>
  %2 = stablehlo.multiply %x, %1 : tensor<4x4xf32>
  %3 = sdy.sharding_constraint %2 <@mesh, [{"a"}, {}]> : tensor<4x4xf32>
  return %3 : tensor<4x4xf32>
}

// CHECK-LABEL: @manual
// CHECK-NEXT:    sdy.manual_computation
// CHECK-NEXT:      stablehlo.composite "hlokit.silu" %arg1
// CHECK-NEXT:      sdy.return
func.func @manual(%x: tensor<4xf32>) -> tensor<4xf32> {
  %y = sdy.manual_computation(%x) in_shardings=[<@mesh, [{"a"}]>] out_shardings=[<@mesh, [{"a"}]>] manual_axes={"a"}
      (%part: tensor<2xf32>) {
    %0 = stablehlo.logistic %part : tensor<2xf32>
    %1 = stablehlo.multiply %part, %0 : tensor<2xf32>
    sdy.return %1 : tensor<2xf32>
  } : (tensor<4xf32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// CHECK-LABEL: @annotated_constant
// CHECK-NEXT:    stablehlo.composite "hlokit.silu" %arg0 {decomposition = @{{[a-z_.0-9]+}},
func.func @annotated_constant(%x: tensor<4xf32>) -> tensor<4xf32> {
  %one = stablehlo.constant {mhlo.sharding = "{replicated}"} dense<1.0> : tensor<4xf32>
  %0 = stablehlo.logistic %x : tensor<4xf32>
  %1 = stablehlo.multiply %x, %0 : tensor<4xf32>
  %2 = stablehlo.multiply %1, %one : tensor<4xf32>
  return %2 : tensor<4xf32>
}

// No value would be left to say this of, since y goes after the silu.
// CHECK-LABEL: @annotated_product
// CHECK-NOT:     stablehlo.composite
// CHECK:         mhlo.sharding = "{devices=[2]<=[2]}"
// CHECK-NOT:     stablehlo.composite
// CHECK:         return
func.func @annotated_product(%x: tensor<4xf32>, %y: tensor<4xf32>) -> tensor<4xf32> {
  %0 = stablehlo.multiply %x, %y {mhlo.sharding = "{devices=[2]<=[2]}"} : tensor<4xf32>
  %1 = stablehlo.logistic %x : tensor<4xf32>
  %2 = stablehlo.multiply %0, %1 : tensor<4xf32>
  return %2 : tensor<4xf32>
}

// CHECK-DAG: sdy.sharding_constraint %{{.*}} <@mesh, [{}, {"a"}]>
// CHECK-DAG: stablehlo.constant {mhlo.sharding = "{replicated}"}
