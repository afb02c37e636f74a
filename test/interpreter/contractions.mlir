// RUN: hlokit-translate --interpret --split-input-file %s

func.func @dot_of_a_matrix_and_a_vector() {
  %a = stablehlo.constant dense<[[1, 2, 3], [4, 5, 6]]> : tensor<2x3xi4>
  %b = stablehlo.constant dense<[1, -1, 2]> : tensor<3xi4>
  %0 = stablehlo.dot %a, %b : (tensor<2x3xi4>, tensor<3xi4>) -> tensor<2xi4>
  check.expect_eq_const %0, dense<[5, -5]> : tensor<2xi4>
  return
}

// -----

func.func @an_algorithm_rounds_the_operands() {
  %a = stablehlo.constant dense<[257.0, 1.0]> : tensor<2xf32>
  %0 = stablehlo.dot_general %a, %a, contracting_dims = [0] x [0], algorithm = <
      lhs_precision_type = bf16, rhs_precision_type = bf16, accumulation_type = f32,
      lhs_component_count = 1, rhs_component_count = 1, num_primitive_operations = 1,
      allow_imprecise_accumulation = false> : (tensor<2xf32>, tensor<2xf32>) -> tensor<f32>
  check.expect_eq_const %0, dense<65537.0> : tensor<f32>
  return
}

// -----

!weights = tensor<2x2x!quant.uniform<i8:f32:1, {0.5, 2.0}>>
!kernel = tensor<2x1x1x!quant.uniform<i8:f32, 0.25>>
func.func @quantized_weights_with_float_inputs() {
  %x = stablehlo.constant dense<[[1.0, 10.0]]> : tensor<1x2xf32>
  %w = stablehlo.constant() {value = dense<[[1, 2], [3, 4]]> : tensor<2x2xi8>} : () -> !weights
  %0 = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0] : (tensor<1x2xf32>, !weights) -> tensor<1x2xf32>
  check.expect_eq_const %0, dense<[[15.5, 84.0]]> : tensor<1x2xf32>

  %signal = stablehlo.constant dense<[[[1.0], [10.0], [100.0]]]> : tensor<1x3x1xf32>
  %k = stablehlo.constant() {value = dense<[[[4]], [[2]]]> : tensor<2x1x1xi8>} : () -> !kernel
  %1 = stablehlo.convolution(%signal, %k) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {reverse = [true]}
      {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x3x1xf32>, !kernel) -> tensor<1x2x1xf32>
  check.expect_eq_const %1, dense<[[[10.5], [105.0]]]> : tensor<1x2x1xf32>
  return
}

// -----

func.func @padding_known_only_when_running() {
  %x = stablehlo.constant dense<[[[1, 2, 3]]]> : tensor<1x1x3xi32>
  %k = stablehlo.constant dense<[[[1, 10]]]> : tensor<1x1x2xi32>
  %known = stablehlo.constant dense<[[2, -1]]> : tensor<1x2xi32>
  %padding = stablehlo.optimization_barrier %known : tensor<1x2xi32>
  %0 = "stablehlo.dynamic_conv"(%x, %k, %padding) {
      dimension_numbers = #stablehlo.conv<[b, f, 0]x[o, i, 0]->[b, f, 0]>,
      batch_group_count = 1 : i64, feature_group_count = 1 : i64
  } : (tensor<1x1x3xi32>, tensor<1x1x2xi32>, tensor<1x2xi32>) -> tensor<1x1x3xi32>
  check.expect_eq_const %0, dense<[[[0, 10, 21]]]> : tensor<1x1x3xi32>
  return
}

// -----

func.func @ragged_rows_and_ragged_sums() {
  %lhs = stablehlo.constant dense<[[1, 2], [3, 4], [5, 6], [7, 8]]> : tensor<4x2xi32>
  %experts = stablehlo.constant dense<[[[1], [0]], [[0], [10]]]> : tensor<2x2x1xi32>
  %sizes = stablehlo.constant dense<[1, 2]> : tensor<2xi64>
  %0 = "chlo.ragged_dot"(%lhs, %experts, %sizes) {ragged_dot_dimension_numbers = #chlo.ragged_dot<
      lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [1],
      lhs_ragged_dimensions = [0], rhs_group_dimensions = [0]>
  } : (tensor<4x2xi32>, tensor<2x2x1xi32>, tensor<2xi64>) -> tensor<4x1xi32>
  check.expect_eq_const %0, dense<[[1], [40], [60], [0]]> : tensor<4x1xi32>

  %weights = stablehlo.constant dense<[1, 10, 100, 1000]> : tensor<4xi32>
  %1 = "chlo.ragged_dot"(%lhs, %weights, %sizes) {ragged_dot_dimension_numbers = #chlo.ragged_dot<
      lhs_contracting_dimensions = [0], rhs_contracting_dimensions = [0], lhs_ragged_dimensions = [0]>
  } : (tensor<4x2xi32>, tensor<4xi32>, tensor<2xi64>) -> tensor<2x2xi32>
  check.expect_eq_const %1, dense<[[1, 2], [530, 640]]> : tensor<2x2xi32>
  return
}
