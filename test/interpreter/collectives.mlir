// RUN: hlokit-translate --interpret --split-input-file %s

// A grid of two replicas and two partitions, whose processes give their numbers 0 to 3.
func.func @gather_in_each_way() -> tensor<14xui32> {
  %replica = stablehlo.replica_id : tensor<ui32>
  %partition = stablehlo.partition_id : tensor<ui32>
  %twice = stablehlo.add %replica, %replica : tensor<ui32>
  %scalar = stablehlo.add %twice, %partition : tensor<ui32>
  %id = stablehlo.reshape %scalar : (tensor<ui32>) -> tensor<1xui32>
  %replicas = "stablehlo.all_gather"(%id) {all_gather_dim = 0 : i64, replica_groups = dense<[[1, 0]]> : tensor<1x2xi64>}
      : (tensor<1xui32>) -> tensor<2xui32>
  %both = "stablehlo.all_gather"(%id) {all_gather_dim = 0 : i64, replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>,
      channel_handle = #stablehlo.channel_handle<handle = 1, type = 1>} : (tensor<1xui32>) -> tensor<4xui32>
  %global = "stablehlo.all_gather"(%id) {all_gather_dim = 0 : i64, use_global_device_ids,
      replica_groups = dense<[[0, 3], [2, 1]]> : tensor<2x2xi64>,
      channel_handle = #stablehlo.channel_handle<handle = 2, type = 1>} : (tensor<1xui32>) -> tensor<2xui32>
  %mesh = "stablehlo.all_gather"(%id) {all_gather_dim = 0 : i64, use_global_device_ids,
      replica_groups = #stablehlo.replica_group_mesh_axes<
          mesh = #stablehlo.mesh<axes = [#stablehlo.mesh_axis<name = "x", size = 4>]>,
          axes = [#stablehlo.axis_ref<name = "x", sub_axis_info = (1)2>]>,
      channel_handle = #stablehlo.channel_handle<handle = 3, type = 1>} : (tensor<1xui32>) -> tensor<2xui32>
  %partitions = "stablehlo.all_to_all"(%global) {split_dimension = 0 : i64, concat_dimension = 0 : i64,
      split_count = 2 : i64, replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>,
      channel_handle = #stablehlo.channel_handle<handle = 4, type = 1>} : (tensor<2xui32>) -> tensor<2xui32>
  %sum = "stablehlo.cross-replica-sum"(%id) {replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>}
      : (tensor<1xui32>) -> tensor<1xui32>
  %shifted = "stablehlo.collective_permute"(%id) {source_target_pairs = dense<[[1, 0]]> : tensor<1x2xi64>}
      : (tensor<1xui32>) -> tensor<1xui32>
  %all = stablehlo.concatenate %replicas, %both, %global, %mesh, %partitions, %sum, %shifted, dim = 0
      : (tensor<2xui32>, tensor<4xui32>, tensor<2xui32>, tensor<2xui32>, tensor<2xui32>, tensor<1xui32>, tensor<1xui32>)
      -> tensor<14xui32>
  return %all : tensor<14xui32>
}
func.func @main() {
  %0:4 = "interpreter.run_parallel"() {
      programs = [[@gather_in_each_way, @gather_in_each_way], [@gather_in_each_way, @gather_in_each_way]]
  } : () -> (tensor<14xui32>, tensor<14xui32>, tensor<14xui32>, tensor<14xui32>)
  check.expect_eq_const %0#1, dense<[3, 1,  0, 2, 1, 3,  2, 1,  1, 3,  3, 1,  4,  3]> : tensor<14xui32>
  check.expect_eq_const %0#2, dense<[2, 0,  0, 2, 1, 3,  2, 1,  0, 2,  2, 0,  2,  0]> : tensor<14xui32>
  return
}

// -----

func.func @reduce_later(%x: tensor<2xi32>) -> tensor<1xi32> {
  %future = "stablehlo.async_start"(%x) ({
  ^bb0(%y: tensor<2xi32>):
    %0 = "stablehlo.reduce_scatter"(%y) ({
    ^bb0(%a: tensor<i32>, %b: tensor<i32>):
      %product = stablehlo.multiply %a, %b : tensor<i32>
      stablehlo.return %product : tensor<i32>
    }) {scatter_dimension = 0 : i64, replica_groups = dense<[[1, 0]]> : tensor<1x2xi64>} : (tensor<2xi32>) -> tensor<1xi32>
    stablehlo.return %0 : tensor<1xi32>
  }) : (tensor<2xi32>) -> !stablehlo.future<tensor<1xi32>>
  %part = "stablehlo.async_done"(%future) : (!stablehlo.future<tensor<1xi32>>) -> tensor<1xi32>
  return %part : tensor<1xi32>
}
func.func @main() {
  %a = stablehlo.constant dense<[2, 3]> : tensor<2xi32>
  %b = stablehlo.constant dense<[5, 7]> : tensor<2xi32>
  %0:2 = "interpreter.run_parallel"(%a, %b) {programs = [[@reduce_later], [@reduce_later]]}
      : (tensor<2xi32>, tensor<2xi32>) -> (tensor<1xi32>, tensor<1xi32>)
  check.expect_eq_const %0#0, dense<21> : tensor<1xi32>
  check.expect_eq_const %0#1, dense<10> : tensor<1xi32>
  return
}

// -----

func.func @pass_on(%x: tensor<i32>) -> tensor<i32> {
  %token = stablehlo.after_all : !stablehlo.token
  %sent = "stablehlo.send"(%x, %token) {channel_handle = #stablehlo.channel_handle<handle = 1, type = 1>,
      source_target_pairs = dense<[[0, 1], [1, 2]]> : tensor<2x2xi64>} : (tensor<i32>, !stablehlo.token) -> !stablehlo.token
  %0:2 = "stablehlo.recv"(%sent) {channel_handle = #stablehlo.channel_handle<handle = 1, type = 1>,
      source_target_pairs = dense<[[0, 1], [1, 2]]> : tensor<2x2xi64>} : (!stablehlo.token) -> (tensor<i32>, !stablehlo.token)
  %done = "stablehlo.outfeed"(%0#0, %0#1) : (tensor<i32>, !stablehlo.token) -> !stablehlo.token
  return %0#0 : tensor<i32>
}
func.func @main() {
  %a = stablehlo.constant dense<5> : tensor<i32>
  %b = stablehlo.constant dense<6> : tensor<i32>
  %0:3 = "interpreter.run_parallel"(%a, %b, %a) {programs = [[@pass_on], [@pass_on], [@pass_on]]}
      : (tensor<i32>, tensor<i32>, tensor<i32>) -> (tensor<i32>, tensor<i32>, tensor<i32>)
  check.expect_eq_const %0#0, dense<0> : tensor<i32>
  check.expect_eq %0#1, %a : tensor<i32>
  check.expect_eq %0#2, %b : tensor<i32>
  return
}

// -----

func.func @a_program_alone_is_a_grid_of_one() {
  %id = stablehlo.replica_id : tensor<ui32>
  check.expect_eq_const %id, dense<0> : tensor<ui32>
  %x = stablehlo.constant dense<3> : tensor<2xi32>
  %0 = "stablehlo.collective_broadcast"(%x) {replica_groups = dense<0> : tensor<1x1xi64>} : (tensor<2xi32>) -> tensor<2xi32>
  check.expect_eq %0, %x : tensor<2xi32>
  return
}
