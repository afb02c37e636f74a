// RUN: hlokit-opt %s --stablehlo-refine-shapes --split-input-file --verify-diagnostics --allow-unregistered-dialect | FileCheck %s

// CHECK-LABEL: @decomposition_is_cloned_for_users_that_differ
// CHECK-NEXT: decomposition = @twice} : (tensor<2xf32>) -> tensor<4xf32>
// CHECK-NEXT: decomposition = @twice_0} : (tensor<4xf32>) -> tensor<8xf32>
// CHECK-NEXT: decomposition = @twice} : (tensor<2xf32>) -> tensor<4xf32>
// CHECK: func private @twice(%arg0: tensor<2xf32>) -> tensor<4xf32>
// CHECK: func private @twice_0(%arg0: tensor<4xf32>) -> tensor<8xf32>
// CHECK-NOT: ?
func.func @decomposition_is_cloned_for_users_that_differ(%x: tensor<2xf32>) -> (tensor<?xf32>, tensor<?xf32>) {
  %0 = stablehlo.convert %x : (tensor<2xf32>) -> tensor<?xf32>
  %1 = stablehlo.composite "acme.twice" %0 {decomposition = @twice} : (tensor<?xf32>) -> tensor<?xf32>
  %2 = stablehlo.composite "acme.twice" %1 {decomposition = @twice} : (tensor<?xf32>) -> tensor<?xf32>
  %3 = stablehlo.composite "acme.twice" %0 {decomposition = @twice} : (tensor<?xf32>) -> tensor<?xf32>
  return %2, %3 : tensor<?xf32>, tensor<?xf32>
}
func.func private @twice(%x: tensor<?xf32>) -> tensor<?xf32> {
  %0 = stablehlo.concatenate %x, %x, dim = 0 : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
  return %0 : tensor<?xf32>
}

// -----

// CHECK-LABEL: @call_drops_its_sizes_and_composite_keeps_them
// CHECK: call @count() : () -> tensor<6x200xi32>
// CHECK: composite "acme.count" %{{.*}} : (tensor<2xi32>) -> tensor<6x200xi32>
// CHECK-NOT: @double
func.func @call_drops_its_sizes_and_composite_keeps_them() -> (tensor<?x?xi32>, tensor<?x?xi32>) {
  %half = stablehlo.constant dense<[3, 100]> : tensor<2xi32>
  %shape = call @double(%half) : (tensor<2xi32>) -> tensor<2xi32>
  %0 = call @count(%shape) : (tensor<2xi32>) -> tensor<?x?xi32>
  %1 = stablehlo.composite "acme.count" %shape {decomposition = @count} : (tensor<2xi32>) -> tensor<?x?xi32>
  return %0, %1 : tensor<?x?xi32>, tensor<?x?xi32>
}
func.func private @double(%n: tensor<2xi32>) -> tensor<2xi32> {
  %0 = stablehlo.add %n, %n : tensor<2xi32>
  return %0 : tensor<2xi32>
}
func.func private @count(%shape: tensor<2xi32>) -> tensor<?x?xi32> {
  %0 = stablehlo.dynamic_iota %shape, dim = 0 : (tensor<2xi32>) -> tensor<?x?xi32>
  return %0 : tensor<?x?xi32>
}

// -----

// CHECK-LABEL: @loop_that_grows_one_value
// CHECK-SAME: -> (tensor<?x3xf32>, tensor<2x3xf32>)
!any = tensor<?x?xf32>
func.func @loop_that_grows_one_value(%x: tensor<2x3xf32>, %go: tensor<i1>) -> (!any, !any) {
  %0 = stablehlo.convert %x : (tensor<2x3xf32>) -> !any
  %1:2 = stablehlo.while(%grows = %0, %stays = %0) : !any, !any
  cond {
    stablehlo.return %go : tensor<i1>
  } do {
    %2 = stablehlo.concatenate %grows, %stays, dim = 0 : (!any, !any) -> !any
    %3 = stablehlo.negate %stays : !any
    stablehlo.return %2, %3 : !any, !any
  }
  return %1#0, %1#1 : !any, !any
}

// CHECK-LABEL: @branches_that_differ
// CHECK-SAME: -> tensor<?x3xf32>
func.func @branches_that_differ(%x: tensor<2x3xf32>, %y: tensor<4x3xf32>, %first: tensor<i1>) -> !any {
  %0 = "stablehlo.if"(%first) ({
    %1 = stablehlo.convert %x : (tensor<2x3xf32>) -> !any
    stablehlo.return %1 : !any
  }, {
    %1 = stablehlo.convert %y : (tensor<4x3xf32>) -> !any
    stablehlo.return %1 : !any
  }) : (tensor<i1>) -> !any
  return %0 : !any
}

// -----

// CHECK-LABEL: @others_keep_their_types
// CHECK: "acme.op"(%{{.*}}) : (tensor<?xf32>) -> ()
// CHECK: call @external(%{{.*}}) : (tensor<?xf32>) -> ()
// CHECK: call @recursive_0(%{{.*}}) : (tensor<2xf32>) -> ()
// CHECK: func private @recursive_0(%arg0: tensor<2xf32>)
// CHECK: call @recursive(%{{.*}}) : (tensor<?xf32>) -> ()
func.func @others_keep_their_types(%x: tensor<2xf32>) {
  %0 = stablehlo.convert %x : (tensor<2xf32>) -> tensor<?xf32>
  "acme.op"(%0) : (tensor<?xf32>) -> ()
  call @external(%0) : (tensor<?xf32>) -> ()
  call @recursive(%0) : (tensor<?xf32>) -> ()
  return
}
func.func private @external(tensor<?xf32>)
func.func private @recursive(%x: tensor<?xf32>) {
  call @recursive(%x) : (tensor<?xf32>) -> ()
  return
}

// -----

func.func @contradiction(%x: tensor<2xf32>, %y: tensor<3xf32>) -> tensor<?xf32> {
  %0 = stablehlo.convert %x : (tensor<2xf32>) -> tensor<?xf32>
  %1 = stablehlo.convert %y : (tensor<3xf32>) -> tensor<?xf32>
  // expected-error@+1 {{(C1)}}
  %2 = stablehlo.add %0, %1 : tensor<?xf32>
  return %2 : tensor<?xf32>
}

// -----

func.func @negative_size() -> tensor<?xf32> {
  %0 = stablehlo.constant dense<2> : tensor<1xi32>
  %1 = stablehlo.negate %0 : tensor<1xi32>
  // expected-error@+1 {{-2}}
  %2 = stablehlo.dynamic_iota %1, dim = 0 : (tensor<1xi32>) -> tensor<?xf32>
  return %2 : tensor<?xf32>
}

// -----

// CHECK-LABEL: @main(%arg0: tensor<4xf32>) -> tensor<4xf32>
// CHECK-NEXT: call @public_and_unranked(%arg0) : (tensor<4xf32>) -> tensor<4xf32>
// CHECK-NOT: *
func.func @main(%x: tensor<4xf32>) -> tensor<*xf32> {
  %0 = builtin.unrealized_conversion_cast %x : tensor<4xf32> to tensor<*xf32>
  %1 = call @public_and_unranked(%0) : (tensor<*xf32>) -> tensor<*xf32>
  return %1 : tensor<*xf32>
}
func.func @public_and_unranked(%x: tensor<*xf32>) -> tensor<*xf32> {
  %0 = chlo.erf %x : tensor<*xf32> -> tensor<*xf32>
  return %0 : tensor<*xf32>
}
