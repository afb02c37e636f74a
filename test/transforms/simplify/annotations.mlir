// RUN: hlokit-opt %s --stablehlo-target-independent-optimization | FileCheck %s

!a = tensor<2x4xf32>
!t = tensor<4x2xf32>

sdy.mesh @mesh = <["x"=2]>

// CHECK-LABEL: @to_a_new_op
// CHECK-NEXT: stablehlo.reshape %arg0 {sdy.sharding = {{.*}}[{"x"}]
// CHECK-NEXT: stablehlo.constant {mhlo.sharding = "{replicated}"} dense<-1.0
// CHECK-NEXT: return
func.func @to_a_new_op(%x: !a) -> (tensor<8xf32>, !a) {
  %0 = stablehlo.reshape %x : (!a) -> !t
  %1 = stablehlo.reshape %0 {sdy.sharding = #sdy.sharding_per_value<[<@mesh, [{"x"}]>]>} : (!t) -> tensor<8xf32>
  %one = stablehlo.constant dense<1.0> : !a
  %2 = stablehlo.negate %one {mhlo.sharding = "{replicated}"} : !a
  return %1, %2 : tensor<8xf32>, !a
}

// CHECK-LABEL: @to_the_operand
// CHECK-NEXT: stablehlo.tanh %arg0 {mhlo.frontend_attributes = {a = "1", b = "2"}, mhlo.sharding = "{replicated}"}
// CHECK-NEXT: return
func.func @to_the_operand(%x: !a) -> !a {
  %0 = stablehlo.tanh %x {mhlo.frontend_attributes = {a = "1"}} : !a
  %1 = stablehlo.reshape %0 {mhlo.frontend_attributes = {b = "2"}, mhlo.sharding = "{replicated}"} : (!a) -> !a
  return %1 : !a
}

// After an argument, a shared value, another sharding, another value of a key, and a custom call.
// CHECK-LABEL: @no_place
// CHECK-COUNT-5: stablehlo.reshape {{.*}} {mhlo.
func.func @no_place(%x: !a) -> (!a, !a, !a, !a, !a, !a) {
  %0 = stablehlo.reshape %x {mhlo.sharding = "{replicated}"} : (!a) -> !a
  %shared = stablehlo.tanh %x : !a
  %1 = stablehlo.reshape %shared {mhlo.sharding = "{replicated}"} : (!a) -> !a
  %sharded = stablehlo.sine %x {mhlo.sharding = "{devices=[2,1]<=[2]}"} : !a
  %2 = stablehlo.reshape %sharded {mhlo.sharding = "{replicated}"} : (!a) -> !a
  %tagged = stablehlo.cosine %x {mhlo.frontend_attributes = {a = "1"}} : !a
  %3 = stablehlo.reshape %tagged {mhlo.frontend_attributes = {a = "2"}} : (!a) -> !a
  %called = stablehlo.custom_call @kernel(%x) : (!a) -> !a
  %4 = stablehlo.reshape %called {mhlo.sharding = "{replicated}"} : (!a) -> !a
  return %0, %shared, %1, %2, %3, %4 : !a, !a, !a, !a, !a, !a
}

// CHECK-LABEL: @not_looked_through
// CHECK-NEXT: stablehlo.transpose %arg0, dims = [1, 0] {mhlo.sharding
// CHECK-NEXT: stablehlo.transpose
// CHECK-NEXT: stablehlo.constant {mhlo.sharding
// CHECK-NEXT: stablehlo.multiply
// CHECK-NEXT: sdy.sharding_constraint
// CHECK-NEXT: stablehlo.transpose
func.func @not_looked_through(%x: !a) -> !t {
  %0 = stablehlo.transpose %x, dims = [1, 0] {mhlo.sharding = "{devices=[2,1]<=[2]}"} : (!a) -> !t
  %1 = stablehlo.transpose %0, dims = [1, 0] : (!t) -> !a
  %one = stablehlo.constant {mhlo.sharding = "{replicated}"} dense<1.0> : !a
  %2 = stablehlo.multiply %1, %one : !a
  %3 = sdy.sharding_constraint %2 <@mesh, [{"x"}, {}]> : !a
  %4 = stablehlo.transpose %3, dims = [1, 0] : (!a) -> !t
  return %4 : !t
}

// CHECK-LABEL: @said_again
// CHECK-NEXT: stablehlo.reshape %arg0 {mhlo.sharding = "{devices=[1,2,1]<=[2]}"}
// CHECK-NEXT: stablehlo.reshape %arg0 {mhlo.sharding = "{devices=[2,1]<=[2]}"}
// CHECK-NEXT: stablehlo.reshape %1 {mhlo.sharding = "{devices=[1,1,2]<=[2]}"}
func.func @said_again(%x: tensor<2x1x4xf32>) -> (tensor<1x2x4xf32>, tensor<1x2x4xf32>) {
  %0 = stablehlo.reshape %x {mhlo.sharding = "{devices=[2,1]<=[2]}"} : (tensor<2x1x4xf32>) -> !a
  %1 = stablehlo.reshape %0 {mhlo.sharding = "{devices=[1,2,1]<=[2]}"} : (!a) -> tensor<1x2x4xf32>
  %2 = stablehlo.reshape %x {mhlo.sharding = "{devices=[2,1]<=[2]}"} : (tensor<2x1x4xf32>) -> !a
  %3 = stablehlo.reshape %2 {mhlo.sharding = "{devices=[1,1,2]<=[2]}"} : (!a) -> tensor<1x2x4xf32>
  return %1, %3 : tensor<1x2x4xf32>, tensor<1x2x4xf32>
}

// CHECK-LABEL: @other_work_is_not_marked
// CHECK-NEXT: stablehlo.dot_general
// CHECK-NEXT: stablehlo.transpose {{.*}}host
func.func @other_work_is_not_marked(%x: !a, %y: tensor<4x4xf32>) -> !t {
  %0 = stablehlo.dot_general %x, %y, contracting_dims = [1] x [0] : (!a, tensor<4x4xf32>) -> !a
  %1 = stablehlo.transpose %0, dims = [1, 0] {mhlo.frontend_attributes = {_xla_compute_type = "host"}} : (!a) -> !t
  return %1 : !t
}

// CHECK-LABEL: @loop
// CHECK-NEXT: %0:2 = stablehlo.while
func.func @loop(%x: !a, %p: tensor<i1>) -> !a {
  %0:2 = stablehlo.while(%fixed = %x, %y = %x) : !a, !a attributes {mhlo.sharding = "{{replicated}, {replicated}}"}
  cond { stablehlo.return %p : tensor<i1> } do {
    %next = stablehlo.add %y, %fixed : !a
    stablehlo.return %fixed, %next : !a, !a
  }
  return %0#1 : !a
}

// CHECK-LABEL: @manual
// CHECK-NEXT: sdy.manual_computation
// CHECK-NEXT: stablehlo.constant dense<2.0
// CHECK-NEXT: stablehlo.multiply
func.func @manual(%x: !t) -> !t {
  %0 = sdy.manual_computation(%x) in_shardings=[<@mesh, [{"x"}, {}]>] out_shardings=[<@mesh, [{"x"}, {}]>]
      manual_axes={"x"} (%part: tensor<2x2xf32>) {
    %one = stablehlo.constant dense<1.0> : tensor<2x2xf32>
    %two = stablehlo.add %one, %one : tensor<2x2xf32>
    %1 = stablehlo.multiply %part, %two : tensor<2x2xf32>
    sdy.return %1 : tensor<2x2xf32>
  } : (!t) -> !t
  return %0 : !t
}
