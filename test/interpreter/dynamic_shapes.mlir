// RUN: hlokit-translate --interpret --split-input-file %s

func.func @dynamic_forms() {
  %sizes = stablehlo.constant dense<[2, 3]> : tensor<2xi64>
  %ones = stablehlo.constant dense<1> : tensor<2xi64>
  %starts = stablehlo.constant dense<[1, 0]> : tensor<2xi64>
  %steps = stablehlo.constant dense<[1, 2]> : tensor<2xi64>
  %cuts = stablehlo.constant dense<[0, -1]> : tensor<2xi64>
  %nine = stablehlo.constant dense<9> : tensor<i32>
  %0 = stablehlo.dynamic_iota %sizes, dim = 1 : (tensor<2xi64>) -> tensor<?x?xi32>
  %1 = stablehlo.dynamic_broadcast_in_dim %nine, %sizes, dims = [] : (tensor<i32>, tensor<2xi64>) -> tensor<?x?xi32>
  %2 = stablehlo.subtract %1, %0 : tensor<?x?xi32>
  %3 = stablehlo.real_dynamic_slice %2, %starts, %sizes, %steps
      : (tensor<?x?xi32>, tensor<2xi64>, tensor<2xi64>, tensor<2xi64>) -> tensor<?x?xi32>
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %4 = stablehlo.dynamic_pad %3, %zero, %cuts, %starts, %ones
      : (tensor<?x?xi32>, tensor<i32>, tensor<2xi64>, tensor<2xi64>, tensor<2xi64>) -> tensor<?x?xi32>
  %5 = tensor.cast %4 : tensor<?x?xi32> to tensor<2x2xi32>
  check.expect_eq_const %5, dense<[[0, 7], [0, 0]]> : tensor<2x2xi32>
  return
}

// -----

!bounded = tensor<?xi32, #stablehlo.bounds<5>>
func.func @bounded_sizes() {
  %x = stablehlo.constant dense<[1, 2, 3, 4, 5]> : tensor<5xi32>
  %three = stablehlo.constant dense<3> : tensor<i32>
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %0 = stablehlo.set_dimension_size %x, %three, dim = 0 : (tensor<5xi32>, tensor<i32>) -> !bounded
  %1 = stablehlo.reduce(%0 init: %zero) applies stablehlo.add across dimensions = [0] : (!bounded, tensor<i32>) -> tensor<i32>
  check.expect_eq_const %1, dense<6> : tensor<i32>
  %2 = stablehlo.get_dimension_size %0, dim = 0 : (!bounded) -> tensor<i32>
  check.expect_eq %2, %three : tensor<i32>
  return
}

// -----

func.func @shape_arithmetic() {
  %x = stablehlo.constant dense<1.0> : tensor<4x1xf32>
  %first = arith.constant 0 : index
  %two = arith.constant 2 : index
  %rows = tensor.dim %x, %first : tensor<4x1xf32>
  %columns = arith.muli %rows, %two : index
  %row = tensor.from_elements %columns : tensor<1xindex>
  %shape = shape.shape_of %x : tensor<4x1xf32> -> tensor<2xindex>
  %fits = shape.cstr_broadcastable %shape, %row : tensor<2xindex>, tensor<1xindex>
  %0 = shape.assuming %fits -> tensor<2xi32> {
    %both = shape.broadcast %shape, %row : tensor<2xindex>, tensor<1xindex> -> tensor<2xindex>
    %narrow = arith.index_cast %both : tensor<2xindex> to tensor<2xi32>
    shape.assuming_yield %narrow : tensor<2xi32>
  }
  check.expect_eq_const %0, dense<[4, 8]> : tensor<2xi32>
  return
}
