// RUN: hlokit-translate --interpret --split-input-file %s
// RUN: env HLOKIT_ISA=baseline HLOKIT_THREADS=1 hlokit-translate --interpret --split-input-file %s

func.func @each_op_of_a_fused_loop_rounds_to_its_type() {
  %x = stablehlo.constant dense<[256.0, 2.0]> : tensor<2xbf16>
  %one = stablehlo.constant dense<1.0> : tensor<2xbf16>
  %0 = stablehlo.add %x, %one : tensor<2xbf16>
  %1 = stablehlo.subtract %0, %x : tensor<2xbf16>
  check.expect_eq_const %1, dense<[0.0, 1.0]> : tensor<2xbf16>
  return
}

// -----

func.func @four_bit_integers() {
  %x = stablehlo.constant dense<[-8, -1, 7]> : tensor<3xi4>
  %one = stablehlo.constant dense<1> : tensor<3xi4>
  %0 = stablehlo.add %x, %one : tensor<3xi4>
  check.expect_eq_const %0, dense<[-7, 0, -8]> : tensor<3xi4>
  %1 = stablehlo.shift_right_logical %x, %one : tensor<3xi4>
  check.expect_eq_const %1, dense<[4, 7, 3]> : tensor<3xi4>
  %2 = stablehlo.count_leading_zeros %x : tensor<3xi4>
  check.expect_eq_const %2, dense<[0, 0, 1]> : tensor<3xi4>
  %byte = stablehlo.constant dense<0x2F> : tensor<ui8>
  %3 = stablehlo.bitcast_convert %byte : (tensor<ui8>) -> tensor<2xi4>
  check.expect_eq_const %3, dense<[-1, 2]> : tensor<2xi4>
  return
}

// -----

!axis = tensor<2x2x!quant.uniform<i8:f32:1, {0.5:1, 0.25:-2}>>
!bytes = tensor<2x2x!quant.uniform<u8<0:20>:f32, 0.5:4>>
func.func @quantized() {
  %x = stablehlo.constant dense<[[1.0, 1.0], [-100.0, 9.0]]> : tensor<2x2xf32>
  %0 = stablehlo.uniform_quantize %x : (tensor<2x2xf32>) -> !axis
  %1 = stablehlo.bitcast_convert %0 : (!axis) -> tensor<2x2xi8>
  check.expect_eq_const %1, dense<[[3, 2], [-128, 34]]> : tensor<2x2xi8>
  %2 = stablehlo.uniform_quantize %0 : (!axis) -> !bytes
  %3 = stablehlo.multiply %2, %2 : !bytes
  %4 = stablehlo.uniform_dequantize %3 : (!bytes) -> tensor<2x2xf32>
  check.expect_eq_const %4, dense<[[1.0, 1.0], [4.0, 8.0]]> : tensor<2x2xf32>
  return
}

// -----

func.func @sparse_and_resource_constants() {
  %0 = stablehlo.constant sparse<[[0, 1], [1, 0]], [5, 6]> : tensor<2x2xi16>
  %1 = stablehlo.constant dense_resource<four> : tensor<2x2xi16>
  check.expect_eq %0, %1 : tensor<2x2xi16>
  return
}
{-# dialect_resources: { builtin: { four: "0x020000000000050006000000" } } #-}
