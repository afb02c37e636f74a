// RUN: hlokit-opt %s --split-input-file --verify-diagnostics --hlokit-strip-shardings \
// RUN:   | FileCheck %s --implicit-check-not=sdy --implicit-check-not=sharding

!x = tensor<4xf32>
// CHECK: mhlo.num_partitions = 1
module attributes {mhlo.num_partitions = 2 : i32} {
  sdy.mesh @mesh = <["a"=2, "one"=1]>
  // CHECK: @main(%[[X:.*]]: tensor<4xf32> {jax.arg_info = "x"}) -> tensor<4xf32> {
  func.func @main(%x: !x {jax.arg_info = "x", sdy.sharding = #sdy.sharding<@mesh, [{"a"}]>})
      -> (!x {mhlo.sharding = "{replicated}"}) {
    sdy.sharding_group %x group_id=0 : !x
    %0 = sdy.sharding_constraint %x <@mesh, [{}]> : !x
    // CHECK-NEXT: %[[ONE:.*]] = stablehlo.constant
    %one = sdy.constant dense<1.0> : !x
    // CHECK-NEXT: %[[SUM:.*]] = stablehlo.add %[[X]], %[[ONE]] {mhlo.frontend_attributes = {kept = "yes"}}
    %1 = stablehlo.add %0, %one {sdy.sharding = #sdy.sharding_per_value<[<@mesh, [{"a"}]>]>,
                                 mhlo.frontend_attributes = {kept = "yes", xla.sdy.note = ""}} : !x
    %2 = stablehlo.custom_call @Sharding(%1) {mhlo.sharding = "{replicated}"} : (!x) -> !x
    // CHECK-NEXT: "stablehlo.all_reduce"(%[[SUM]]){{.*}}replica_groups = dense<0> : tensor<1x1xi64>
    %3 = sdy.manual_computation(%2) in_shardings=[<@mesh, [{"one"}]>] out_shardings=[<@mesh, [{}]>]
        manual_axes={"one"} (%piece: !x) {
      %all = "stablehlo.all_reduce"(%piece) <{channel_handle = #stablehlo.channel_handle<handle = 1, type = 1>,
          replica_groups = dense<[[0], [1]]> : tensor<2x1xi64>, use_global_device_ids}> ({
      ^bb0(%a: tensor<f32>, %b: tensor<f32>):
        %sum = stablehlo.add %a, %b : tensor<f32>
        stablehlo.return %sum : tensor<f32>
      }) : (!x) -> !x
      sdy.return %all : !x
    } : (!x) -> !x
    // CHECK: %[[Y:.*]] = stablehlo.negate
    // CHECK-NEXT: return %[[Y]]
    %4 = sdy.named_computation<"f">(%3) (%inner: !x) {
      %y = stablehlo.negate %inner : !x
      sdy.return %y : !x
    } : (!x) -> !x
    return %4 : !x
  }
}

// -----

sdy.mesh @mesh = <["a"=2]>
func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
  // expected-error @+1 {{runs on several devices}}
  %0 = sdy.manual_computation(%x) in_shardings=[<@mesh, [{}]>] out_shardings=[<@mesh, [{}]>]
      manual_axes={"a"} (%copy: tensor<4xf32>) {
    sdy.return %copy : tensor<4xf32>
  } : (tensor<4xf32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}

// -----

func.func @main(%x: tensor<4xf32>) -> tensor<2xf32> {
  // expected-error @+1 {{runs on several devices}}
  %0 = stablehlo.custom_call @SPMDFullToShardShape(%x) : (tensor<4xf32>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}

// -----

sdy.mesh @mesh = <["a"=2]>
func.func @partitioned_along_axes(%x: tensor<4xf32>) {
  // expected-error @+1 {{runs on several devices}}
  %0 = "stablehlo.all_gather"(%x) {all_gather_dim = 0, replica_groups =
    #stablehlo.replica_group_mesh_axes<mesh = @mesh, axes = [#stablehlo.axis_ref<name = "a">]>} : (tensor<4xf32>) -> tensor<8xf32>
  return
}

// -----

module attributes {mhlo.num_partitions = 2 : i32} {
  func.func @partitioned(%x: tensor<4xf32>) {
    // expected-error @+1 {{runs on several devices}}
    %0 = "stablehlo.all_gather"(%x) {all_gather_dim = 0, replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>,
      channel_handle = #stablehlo.channel_handle<handle = 1, type = 1>, use_global_device_ids} : (tensor<4xf32>) -> tensor<8xf32>
    return
  }
}

// -----

// CHECK-LABEL: @along_an_axis_of_one
// CHECK-NEXT: replica_groups = dense<0> : tensor<1x1xi64>
sdy.mesh @mesh = <["a"=2, "one"=1]>
func.func @along_an_axis_of_one(%x: tensor<4xf32>) {
  %0 = "stablehlo.all_gather"(%x) {all_gather_dim = 0, replica_groups =
    #stablehlo.replica_group_mesh_axes<mesh = @mesh, axes = [#stablehlo.axis_ref<name = "one">]>} : (tensor<4xf32>) -> tensor<4xf32>
  return
}
