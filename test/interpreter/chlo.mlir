// RUN: hlokit-translate --interpret --split-input-file %s

func.func @broadcasting() {
  %matrix = chlo.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>
  %vector = chlo.constant dense<[1.0, 4.0]> : tensor<2xf32>
  %0 = chlo.broadcast_subtract %vector, %matrix : (tensor<2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  check.expect_eq_const %0, dense<[[0.0, 2.0], [-2.0, 0.0]]> : tensor<2x2xf32>
  %1 = chlo.broadcast_compare %matrix, %vector {
      broadcast_dimensions = array<i64: 0>, comparison_direction = #chlo<comparison_direction GT>
  } : (tensor<2x2xf32>, tensor<2xf32>) -> tensor<2x2xi1>
  %nines = "chlo.constant_like"(%vector) {value = 9.0 : f32} : (tensor<2xf32>) -> tensor<2xf32>
  %2 = chlo.broadcast_select %1, %nines, %matrix : (tensor<2x2xi1>, tensor<2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  check.expect_eq_const %2, dense<[[1.0, 9.0], [3.0, 4.0]]> : tensor<2x2xf32>
  return
}

// -----

func.func @infinities() {
  %x = chlo.constant dense<[0x7C00, 0xFC00, 0x7E00, 1.0]> : tensor<4xf16>
  %0 = chlo.is_inf %x : tensor<4xf16> -> tensor<4xi1>
  check.expect_eq_const %0, dense<[true, true, false, false]> : tensor<4xi1>
  %1 = chlo.is_pos_inf %x : tensor<4xf16> -> tensor<4xi1>
  check.expect_eq_const %1, dense<[true, false, false, false]> : tensor<4xi1>
  %2 = chlo.is_neg_inf %x : tensor<4xf16> -> tensor<4xi1>
  check.expect_eq_const %2, dense<[false, true, false, false]> : tensor<4xi1>
  return
}

// -----

func.func @erf_as_a_custom_call() {
  %x = stablehlo.constant dense<[-1.0, 0.5]> : tensor<2xf32>
  %0 = stablehlo.custom_call @mhlo.erf(%x) : (tensor<2xf32>) -> tensor<2xf32>
  check.expect_almost_eq_const %0, dense<[-0.8427, 0.5205]> : tensor<2xf32>
  return
}

// -----

func.func @scan_backwards_along_columns() {
  %x = stablehlo.constant dense<[[1, 2, 3], [4, 5, 6]]> : tensor<2x3xi32>
  %start = stablehlo.constant dense<[0, 100]> : tensor<2xi32>
  %0:2 = chlo.scan(%x) inits(%start) dimension=1 attributes {is_reverse = true} {
  ^bb0(%column: tensor<2xi32>, %sum: tensor<2xi32>):
    %next = stablehlo.add %column, %sum : tensor<2xi32>
    stablehlo.return %sum, %next : tensor<2xi32>, tensor<2xi32>
  } : (tensor<2x3xi32>, tensor<2xi32>) -> (tensor<2x3xi32>, tensor<2xi32>)
  check.expect_eq_const %0#0, dense<[[5, 3, 0], [111, 106, 100]]> : tensor<2x3xi32>
  check.expect_eq_const %0#1, dense<[6, 115]> : tensor<2xi32>
  return
}
