// RUN: %python %S/../rule_cases.py %s | hlokit-opt --split-input-file --verify-diagnostics

// C1: dim = 1 => dim = 2
// C2: [[0, 1]] => [[1, 1]]
// C3: [[0, 1]]> : tensor<1x2 => > : tensor<0x0
// C4: [[0, 1]] => [[0, 2]]
// C4: [[0, 1]] => [[0, -1]]
// C5: handle = 1 => handle = -1
// C6: 3x8xf32 => 3x9xf32
// C6: 3x8xf32 => 6x8xf32
// C6: 3x8xf32 => 3x8xf16
// "must have rank 2": [[0, 1]]> : tensor<1x2 => [0, 1]> : tensor<2
// "which is not defined": dense<[[0, 1]]> : tensor<1x2xi64> => #stablehlo.replica_group_mesh_axes<mesh = @mesh, axes = []>
func.func @all_gather(%x: tensor<3x4xf32>) {
  %r = "stablehlo.all_gather"(%x) {all_gather_dim = 1 : i64, replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>,
      channel_handle = #stablehlo.channel_handle<handle = 1, type = 1>, use_global_device_ids} : (tensor<3x4xf32>) -> tensor<3x8xf32>
  return
}

// -----

// C1: [2, -1] => [1, -1]
// C1: [[0, 1], [2, -1]]> : tensor<2x2 => 0> : tensor<4000000000x4000000000
// C2: [[0, 1], [2, -1]]> : tensor<2x2 => > : tensor<0x0
// C3: [2, -1] => [3, -1]
// C4: handle = 1 => handle = 0
// C5: i32> => i8>
// C6: 3xi32 => 4xi32
// C7: 3xi32 => 3xi16
func.func @all_reduce(%x: tensor<3xi16>) {
  %r = "stablehlo.all_reduce"(%x) ({
  ^bb0(%a: tensor<i32>, %b: tensor<i32>): stablehlo.return %a : tensor<i32>
  }) {replica_groups = dense<[[0, 1], [2, -1]]> : tensor<2x2xi64>,
      channel_handle = #stablehlo.channel_handle<handle = 1, type = 1>, use_global_device_ids} : (tensor<3xi16>) -> tensor<3xi32>
  return
}

// -----

// C1: 3x4xf32 => 3x5xf32
// C1: 3x4xf32 => 3x0xf32
// C2: dimension = 1 => dimension = 2
// C3: [[0, 1]] => [[1, 1]]
// C4: [[0, 1]]> : tensor<1x2 => > : tensor<0x0
// C5: [[0, 1]] => [[0, 2]]
// C6: handle = 1 => handle = 0
// C7: <f32> => <i32>
// C8: 3x4xf32 => 2x4xf32
// C8: 3x4xf32 => 3xf32
// C9: 3x4xf32 => 3x4xf64
func.func @reduce_scatter(%x: tensor<3x8xf32>) {
  %r = "stablehlo.reduce_scatter"(%x) ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>): stablehlo.return %a : tensor<f32>
  }) {scatter_dimension = 1 : i64, replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>,
      channel_handle = #stablehlo.channel_handle<handle = 1, type = 1>, use_global_device_ids} : (tensor<3x8xf32>) -> tensor<3x4xf32>
  return
}

// -----

// C1: split_dimension = 1 => split_dimension = 2
// C2: 3x8x => 3x9x
// C3: concat_dimension = 0 => concat_dimension = -1
// C4: count = 2 => count = 0
// C5: [[0, 1]] => [[1, 1]]
// C6: [[0, 1]]> : tensor<1x2 => > : tensor<0x2
// C7: [[0, 1]] => [[0, 2]]
// C8: count = 2 => count = 4
// C9: 6x4x => 3x8x
// C9: 3x8x => 9223372036854775807x8x
func.func @all_to_all(%x: tensor<3x8xf32>) {
  %r = "stablehlo.all_to_all"(%x) {split_dimension = 1 : i64, concat_dimension = 0 : i64, split_count = 2 : i64,
      replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>} : (tensor<3x8xf32>) -> tensor<6x4xf32>
  return
}

// -----

// C1: [[2, 1]] => [[1, 1]]
// C2: [[2, 1]] => [[2, -1]]
// C3: -> tensor<3 => -> tensor<4
// C3: (%x) => () && (tensor<3xf32>) -> => () ->
// C5: %r => %r:2 && -> tensor<3xf32> => -> (tensor<3xf32>, tensor<3xf32>)
func.func @collective_broadcast(%x: tensor<3xf32>) {
  %r = "stablehlo.collective_broadcast"(%x) {replica_groups = dense<[[2, 1]]> : tensor<1x2xi64>} : (tensor<3xf32>) -> tensor<3xf32>
  return
}

// -----

// C4: 1xi32 => 2xi32
// C6: dense<1> => dense<2>
func.func @collective_broadcast.dynamic_root(%x: tensor<3xf32>) {
  %roots = stablehlo.constant dense<1> : tensor<1xi32>
  %r = "stablehlo.collective_broadcast"(%x, %roots) {replica_groups = dense<[[2, 1]]> : tensor<1x2xi64>, has_dynamic_root}
      : (tensor<3xf32>, tensor<1xi32>) -> tensor<3xf32>
  return
}

// -----

// C1: [[0, 1]] => [[1, 1]]
// C2: [[0, 1]] => [[0, -2]]
// C3: 1xi32 => 1xi64
// C3: -> tensor<3 => -> tensor<4
// C4: <f32> => <i32>
func.func @collective_reduce(%x: tensor<3xf32>, %roots: tensor<1xi32>) {
  %r = "stablehlo.collective_reduce"(%x, %roots) ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>): stablehlo.return %a : tensor<f32>
  }) {replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>, has_dynamic_root} : (tensor<3xf32>, tensor<1xi32>) -> tensor<3xf32>
  return
}

// -----

// C1: [[0, 1], [1, 2]]> : tensor<2x2 => [[0, 1, 2]]> : tensor<1x3
// C2: [1, 2] => [0, 2]
// C3: [1, 2] => [1, 1]
// C4: [1, 2] => [1, -2]
// C5: -> tensor<3 => -> tensor<4
func.func @collective_permute(%x: tensor<3xf32>) {
  %r = "stablehlo.collective_permute"(%x) {source_target_pairs = dense<[[0, 1], [1, 2]]> : tensor<2x2xi64>}
      : (tensor<3xf32>) -> tensor<3xf32>
  return
}

// -----

// C1: %s = => %t = stablehlo.abs %a : tensor<4xf32> %s =
// C2: stablehlo.slice %a [0:2] : (tensor<4xf32>) -> => stablehlo.iota dim = 0 :
// C3: (%x) => () && }) : (tensor<4xf32>) => }) : ()
// C4: future<tensor<2 => future<tensor<3
func.func @async_start(%x: tensor<4xf32>) {
  %r = "stablehlo.async_start"(%x) ({
  ^bb0(%a: tensor<4xf32>):
    %s = stablehlo.slice %a [0:2] : (tensor<4xf32>) -> tensor<2xf32>
    stablehlo.return %s : tensor<2xf32>
  }) : (tensor<4xf32>) -> !stablehlo.future<tensor<2xf32>>
  return
}

// -----

// C1: -> tensor<2 => -> tensor<3
// I1: future<tensor<2xf32>> => future<tensor<2xf32>, tensor<2xf32>>
func.func @async_done(%pending: !stablehlo.future<tensor<2xf32>>) {
  %r = "stablehlo.async_done"(%pending) : (!stablehlo.future<tensor<2xf32>>) -> tensor<2xf32>
  return
}

// -----

// ALSO partition_id
// "the result must be": <ui32> => <1xui32>
func.func @replica_id() {
  %r = stablehlo.replica_id : tensor<ui32>
  return
}

// -----

// "the result must be": -> tensor<3 => -> tensor<4
func.func @cross_replica_sum(%x: tensor<3xf32>) {
  %r = "stablehlo.cross-replica-sum"(%x) {replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>} : (tensor<3xf32>) -> tensor<3xf32>
  return
}
