// RUN: hlokit-translate --interpret --split-input-file %s

func.func @huge_indices_are_clamped() {
  %x = stablehlo.constant dense<[10, 20, 30, 40]> : tensor<4xi32>
  %i = stablehlo.constant dense<[0xFFFFFFFFFFFFFFFF, 1]> : tensor<2xui64>
  %sizes = stablehlo.constant dense<2> : tensor<1xi32>
  %0 = "stablehlo.dynamic_gather"(%x, %i, %sizes) {
      dimension_numbers = #stablehlo.gather<offset_dims = [0], start_index_map = [0], index_vector_dim = 1>
  } : (tensor<4xi32>, tensor<2xui64>, tensor<1xi32>) -> tensor<2x2xi32>
  check.expect_eq_const %0, dense<[[30, 20], [40, 30]]> : tensor<2x2xi32>
  return
}

// -----

func.func @index_select_with_a_batch() {
  %x = stablehlo.constant dense<[[[1, 2, 3], [4, 5, 6]], [[7, 8, 9], [10, 11, 12]]]> : tensor<2x2x3xi32>
  %i = stablehlo.constant dense<[[2], [0]]> : tensor<2x1xi32>
  %0 = "stablehlo.torch_index_select"(%x, %i) {dim = 2 : i64, batch_dims = 1 : i64}
      : (tensor<2x2x3xi32>, tensor<2x1xi32>) -> tensor<2x2x1xi32>
  check.expect_eq_const %0, dense<[[[3], [6]], [[7], [10]]]> : tensor<2x2x1xi32>
  return
}

// -----

func.func @scatter_promotes_and_drops_a_window_that_does_not_fit() {
  %x = stablehlo.constant dense<100> : tensor<4xi8>
  %i = stablehlo.constant dense<[2, 3, -9223372036854775808, 9223372036854775807]> : tensor<4xi64>
  %u = stablehlo.constant dense<[[10, 20], [30, 40], [1, 1], [1, 1]]> : tensor<4x2xi8>
  %0 = "stablehlo.scatter"(%x, %i, %u) ({
  ^bb0(%a: tensor<i32>, %b: tensor<i32>):
    %sum = stablehlo.add %a, %b : tensor<i32>
    stablehlo.return %sum : tensor<i32>
  }) {scatter_dimension_numbers = #stablehlo.scatter<
      update_window_dims = [1], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>
  } : (tensor<4xi8>, tensor<4xi64>, tensor<4x2xi8>) -> tensor<4xi32>
  check.expect_eq_const %0, dense<[100, 100, 110, 120]> : tensor<4xi32>
  return
}

// -----

!coarse = !quant.uniform<i8:f32, 1.0:3>
!fine = !quant.uniform<i32:f32, 0.5>
func.func @scatter_requantizes_for_its_region() {
  %floats = stablehlo.constant dense<[1.0, 2.0]> : tensor<2xf32>
  %x = stablehlo.uniform_quantize %floats : (tensor<2xf32>) -> tensor<2x!coarse>
  %i = stablehlo.constant dense<1> : tensor<2xi32>
  %0 = "stablehlo.scatter"(%x, %i, %x) ({
  ^bb0(%a: tensor<!fine>, %b: tensor<!fine>):
    %sum = stablehlo.add %a, %b : tensor<!fine>
    stablehlo.return %sum : tensor<!fine>
  }) {scatter_dimension_numbers = #stablehlo.scatter<
      inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>
  } : (tensor<2x!coarse>, tensor<2xi32>, tensor<2x!coarse>) -> tensor<2x!fine>
  %1 = stablehlo.uniform_dequantize %0 : (tensor<2x!fine>) -> tensor<2xf32>
  check.expect_eq_const %1, dense<[1.0, 5.0]> : tensor<2xf32>
  return
}

// -----

func.func @scatter_of_two_inputs_that_trade_places() {
  %x = stablehlo.constant dense<[1, 2]> : tensor<2xi32>
  %y = stablehlo.constant dense<[10, 20]> : tensor<2xi32>
  %i = stablehlo.constant dense<[1, 5]> : tensor<2xi32>
  %0:2 = "stablehlo.scatter"(%x, %y, %i, %x, %y) ({
  ^bb0(%a: tensor<i32>, %b: tensor<i32>, %c: tensor<i32>, %d: tensor<i32>):
    stablehlo.return %b, %a : tensor<i32>, tensor<i32>
  }) {scatter_dimension_numbers = #stablehlo.scatter<
      inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>
  } : (tensor<2xi32>, tensor<2xi32>, tensor<2xi32>, tensor<2xi32>, tensor<2xi32>) -> (tensor<2xi32>, tensor<2xi32>)
  check.expect_eq_const %0#0, dense<[1, 20]> : tensor<2xi32>
  check.expect_eq_const %0#1, dense<[10, 2]> : tensor<2xi32>
  return
}

// -----

func.func @comparators() {
  %x = stablehlo.constant dense<[2, -3, 1, -2]> : tensor<4xi32>
  %swapped = "stablehlo.sort"(%x) ({
  ^bb0(%a: tensor<i32>, %b: tensor<i32>):
    %less = stablehlo.compare LT, %b, %a : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %less : tensor<i1>
  }) : (tensor<4xi32>) -> tensor<4xi32>
  check.expect_eq_const %swapped, dense<[2, 1, -2, -3]> : tensor<4xi32>

  %by_size = "stablehlo.sort"(%x) ({
  ^bb0(%a: tensor<i32>, %b: tensor<i32>):
    %0 = stablehlo.abs %a : tensor<i32>
    %1 = stablehlo.abs %b : tensor<i32>
    %less = stablehlo.compare LT, %0, %1 : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %less : tensor<i1>
  }) : (tensor<4xi32>) -> tensor<4xi32>
  check.expect_eq_const %by_size, dense<[1, 2, -2, -3]> : tensor<4xi32>

  %same = stablehlo.constant dense<7> : tensor<99xi32>
  %no_order = "stablehlo.sort"(%same) ({
  ^bb0(%a: tensor<i32>, %b: tensor<i32>):
    %always = stablehlo.constant dense<true> : tensor<i1>
    stablehlo.return %always : tensor<i1>
  }) : (tensor<99xi32>) -> tensor<99xi32>
  check.expect_eq %no_order, %same : tensor<99xi32>
  return
}

// -----

func.func @top_k_as_custom_calls() {
  %x = stablehlo.constant dense<[2.0, -0.0, 5.0, 0.0]> : tensor<4xf32>
  %0:2 = stablehlo.custom_call @mhlo.topk(%x) {mhlo.attributes = {k = 2 : i64, largest = false}}
      : (tensor<4xf32>) -> (tensor<2xf32>, tensor<2xi32>)
  check.expect_eq_const %0#1, dense<[1, 3]> : tensor<2xi32>
  %k = stablehlo.constant dense<2> : tensor<i32>
  %1:2 = stablehlo.custom_call @stablehlo.dynamic_top_k(%x, %k)
      : (tensor<4xf32>, tensor<i32>) -> (tensor<2xf32>, tensor<2xi32>)
  check.expect_eq_const %1#0, dense<[5.0, 2.0]> : tensor<2xf32>
  return
}

// -----

func.func @padding_is_never_selected() {
  %x = stablehlo.constant dense<[-5, -7, -6]> : tensor<3xi32>
  %source = stablehlo.constant dense<[1, 10, 100, 1000, 10000]> : tensor<5xi32>
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %0 = "stablehlo.select_and_scatter"(%x, %source, %zero) ({
  ^bb0(%a: tensor<i32>, %b: tensor<i32>):
    %keeps = stablehlo.compare GE, %a, %b : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %keeps : tensor<i1>
  }, {
  ^bb0(%a: tensor<i32>, %b: tensor<i32>):
    %sum = stablehlo.add %a, %b : tensor<i32>
    stablehlo.return %sum : tensor<i32>
  }) {window_dimensions = array<i64: 2>, padding = dense<[[2, 1]]> : tensor<1x2xi64>}
      : (tensor<3xi32>, tensor<5xi32>, tensor<i32>) -> tensor<3xi32>
  check.expect_eq_const %0, dense<[110, 0, 11000]> : tensor<3xi32>
  return
}
