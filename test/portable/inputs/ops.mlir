// Each kind of stored attribute, given and left to its default. Version 1.17 can hold all of it.
!m = tensor<4x4xf32>
!s = tensor<f32>
!t = !stablehlo.token
!image = tensor<1x4x4x2xf32>
!kernel = tensor<2x2x2x3xf32>

func.func private @helper(%x: !s) -> !s {
  return %x : !s
}

func.func @shapes(%m: !m, %s: !s, %i: tensor<i32>, %size: tensor<2xi32>) {
  %0 = stablehlo.broadcast_in_dim %m, dims = [0, 2] : (!m) -> tensor<4x3x4xf32>
  %1 = stablehlo.broadcast_in_dim %s, dims = [] : (!s) -> !m
  %2 = stablehlo.transpose %m, dims = [1, 0] : (!m) -> !m
  %3 = stablehlo.slice %m [0:4:2, 1:3] : (!m) -> tensor<2x2xf32>
  %4 = stablehlo.pad %m, %s, low = [1, -1], high = [0, 0], interior = [0, 1] : (!m, !s) -> tensor<5x6xf32>
  %5 = stablehlo.reverse %m, dims = [1] : !m
  %6 = stablehlo.dynamic_slice %m, %i, %i, sizes = [2, 2] : (!m, tensor<i32>, tensor<i32>) -> tensor<2x2xf32>
  %7 = stablehlo.concatenate %m, %m, dim = 1 : (!m, !m) -> tensor<4x8xf32>
  %8 = stablehlo.iota dim = 0 : !m
  %9 = stablehlo.dynamic_broadcast_in_dim %m, %size, dims = [0, 1] : (!m, tensor<2xi32>) -> tensor<?x?xf32>
  %10 = stablehlo.dynamic_broadcast_in_dim %m, %size, dims = [0, 1] {known_nonexpanding_dimensions = array<i64: 0>}
    : (!m, tensor<2xi32>) -> tensor<?x?xf32>
  %11 = stablehlo.set_dimension_size %m, %i, dim = 0 : (!m, tensor<i32>) -> tensor<?x4xf32, #stablehlo.bounds<4, ?>>
  %12 = stablehlo.tuple %m, %i : tuple<!m, tensor<i32>>
  %13 = stablehlo.get_tuple_element %12[1] : (tuple<!m, tensor<i32>>) -> tensor<i32>
  return
}

func.func @numbers(%m: !m, %v: tensor<4xf32>, %state: tensor<2xui64>) {
  %0 = stablehlo.compare LT, %m, %m : (!m, !m) -> tensor<4x4xi1>
  %1 = stablehlo.compare GE, %m, %m, TOTALORDER : (!m, !m) -> tensor<4x4xi1>
  %2 = stablehlo.tanh %m : !m
  %3 = stablehlo.log %m {result_accuracy = #stablehlo.result_accuracy<atol = 1.0e-05, rtol = 0.5, ulps = 2,
    mode = #stablehlo.result_accuracy_mode<TOLERANCE>>} : !m
  %4 = stablehlo.reduce_precision %m, format = e5m2 : !m
  %5 = stablehlo.cholesky %m, lower = true : !m
  %6 = "stablehlo.triangular_solve"(%m, %m) {left_side = true, lower = false, unit_diagonal = false,
    transpose_a = #stablehlo<transpose ADJOINT>} : (!m, !m) -> !m
  %7 = stablehlo.fft %m, type = RFFT, length = [4] : (!m) -> tensor<4x3xcomplex<f32>>
  %8:2 = stablehlo.rng_bit_generator %state, algorithm = PHILOX : (tensor<2xui64>) -> (tensor<2xui64>, tensor<3xui32>)
  %9 = "stablehlo.batch_norm_inference"(%m, %v, %v, %v, %v) {epsilon = 1.0e-03 : f32, feature_index = 1}
    : (!m, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>) -> !m
  return
}

func.func @contractions(%m: !m, %x: !image, %k: !kernel, %pad: tensor<2x2xi32>) {
  %0 = stablehlo.dot %m, %m : (!m, !m) -> !m
  %1 = stablehlo.dot_general %m, %m, batching_dims = [0] x [1], contracting_dims = [1] x [0],
    precision = [HIGH, DEFAULT] : (!m, !m) -> tensor<4xf32>
  %2 = stablehlo.dot_general %m, %m, contracting_dims = [1] x [0], algorithm = <lhs_precision_type = bf16,
    rhs_precision_type = bf16, accumulation_type = f32, lhs_component_count = 1, rhs_component_count = 1,
    num_primitive_operations = 3, allow_imprecise_accumulation = false> : (!m, !m) -> !m
  %3 = stablehlo.convolution(%x, %k) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f], window = {}
    {batch_group_count = 1, feature_group_count = 1} : (!image, !kernel) -> tensor<1x3x3x3xf32>
  %4 = stablehlo.convolution(%x, %k) dim_numbers = [b, 0, 1, f]x[1, 0, i, o]->[f, b, 0, 1],
    window = {stride = [2, 1], pad = [[1, 1], [0, 0]], lhs_dilate = [1, 2], rhs_dilate = [2, 1], reverse = [true, false]}
    {batch_group_count = 1, feature_group_count = 1} : (!image, !kernel) -> tensor<3x1x2x6xf32>
  %5 = "stablehlo.dynamic_conv"(%x, %k, %pad) {batch_group_count = 1, feature_group_count = 1,
    dimension_numbers = #stablehlo.conv<[b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f]>}
    : (!image, !kernel, tensor<2x2xi32>) -> tensor<1x?x?x3xf32>
  return
}

func.func @regions(%m: !m, %s: !s, %i: tensor<4x1xi32>, %v: tensor<4xf32>) {
  %0 = "stablehlo.gather"(%m, %i) {slice_sizes = array<i64: 1, 1>, indices_are_sorted = true,
    dimension_numbers = #stablehlo.gather<collapsed_slice_dims = [1], operand_batching_dims = [0],
    start_indices_batching_dims = [0], start_index_map = [1], index_vector_dim = 1>} : (!m, tensor<4x1xi32>) -> tensor<4xf32>
  %1 = "stablehlo.scatter"(%m, %i, %v) ({
  ^bb0(%a: !s, %b: !s):
    stablehlo.return %b : !s
  }) {unique_indices = true, scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [1],
    input_batching_dims = [0], scatter_indices_batching_dims = [0], scatter_dims_to_operand_dims = [1],
    index_vector_dim = 1>} : (!m, tensor<4x1xi32>, tensor<4xf32>) -> !m
  %2 = "stablehlo.reduce_window"(%m, %s) ({
  ^bb0(%a: !s, %b: !s):
    stablehlo.return %s : !s
  }) {window_dimensions = array<i64: 2, 2>, window_strides = array<i64: 2, 2>} : (!m, !s) -> tensor<2x2xf32>
  %3 = "stablehlo.select_and_scatter"(%m, %m, %s) ({
  ^bb0(%a: !s, %b: !s):
    %c = stablehlo.compare GT, %a, %b : (!s, !s) -> tensor<i1>
    stablehlo.return %c : tensor<i1>
  }, {
  ^bb0(%a: !s, %b: !s):
    stablehlo.return %a : !s
  }) {window_dimensions = array<i64: 1, 1>} : (!m, !m, !s) -> !m
  %4 = "stablehlo.sort"(%m) ({
  ^bb0(%a: !s, %b: !s):
    %c = stablehlo.compare GT, %a, %b : (!s, !s) -> tensor<i1>
    stablehlo.return %c : tensor<i1>
  }) {dimension = 0, is_stable = true} : (!m) -> !m
  return
}

func.func @transfers(%m: !m, %t: !t) {
  %0 = "stablehlo.all_gather"(%m) {all_gather_dim = 0, replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>,
    channel_handle = #stablehlo.channel_handle<handle = 3, type = 0>, use_global_device_ids} : (!m) -> tensor<8x4xf32>
  %1 = "stablehlo.collective_permute"(%m) {source_target_pairs = dense<[[0, 1]]> : tensor<1x2xi64>} : (!m) -> !m
  %2 = "stablehlo.send"(%m, %t) {channel_handle = #stablehlo.channel_handle<handle = 1, type = 2>,
    is_host_transfer = true} : (!m, !t) -> !t
  %3:2 = "stablehlo.infeed"(%t) {infeed_config = "in", layout = [[1, 0]]} : (!t) -> (!m, !t)
  %4 = "stablehlo.outfeed"(%m, %t) : (!m, !t) -> !t
  %5 = "stablehlo.async_start"(%m) ({
  ^bb0(%a: !m):
    %b = "stablehlo.collective_permute"(%a) {source_target_pairs = dense<[[0, 1]]> : tensor<1x2xi64>} : (!m) -> !m
    stablehlo.return %b : !m
  }) : (!m) -> !stablehlo.future<!m>
  %6 = "stablehlo.async_done"(%5) : (!stablehlo.future<!m>) -> !m
  return
}

func.func @calls(%s: !s) {
  %0 = call @helper(%s) : (!s) -> !s
  %1 = stablehlo.custom_call @plain(%s) : (!s) -> !s
  %2 = stablehlo.custom_call @typed(%s) {api_version = 4 : i32, backend_config = {n = 1 : ui8}} : (!s) -> !s
  %3 = stablehlo.custom_call @full(%s) {backend_config = "\00\FF", called_computations = [@helper],
    has_side_effect = true, output_operand_aliases = [#stablehlo.output_operand_alias<output_tuple_indices = [],
    operand_index = 0, operand_tuple_indices = []>]} : (!s) -> !s
  stablehlo.custom_call @sink(%s) {operand_layouts = [dense<> : tensor<0xindex>], result_layouts = []} : (!s) -> ()
  return
}
