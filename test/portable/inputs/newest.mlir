// What StableHLO 1.20 to 1.27 added. jaxlib 0.12.2 wrote newest.mlirbc and newest.bytecode from it.
func.func @elementwise(%x: tensor<4xf32>, %h: tensor<4xbf16>) {
  %0 = stablehlo.fma %x, %x, %x : tensor<4xf32>
  %1 = stablehlo.exp2 %x : tensor<4xf32>
  %2 = stablehlo.log2 %x {result_accuracy = #stablehlo.result_accuracy<mode = #stablehlo.result_accuracy_mode<HIGHEST>>} : tensor<4xf32>
  %3 = stablehlo.compare LT, %x, %x, WEAKORDER : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xi1>
  %4 = stablehlo.complex %h, %h : tensor<4xcomplex<bf16>>
  %5 = stablehlo.fft %h, type = RFFT, length = [4] : (tensor<4xbf16>) -> tensor<3xcomplex<bf16>>
  return
}

func.func @dots(%x: tensor<2x8xf32>, %y: tensor<2x2xf32>, %i: tensor<2x2xi8>) {
  %0 = stablehlo.dot_general %y, %y, contracting_dims = [1] x [0] : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  %1 = stablehlo.dot_general %y, %y, contracting_dims = [1] x [0], algorithm = <lhs_precision_type = f8E4M3FN,
    rhs_precision_type = f8E4M3FN, accumulation_type = f32, lhs_component_count = 1, rhs_component_count = 1,
    num_primitive_operations = 4, allow_imprecise_accumulation = false> : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  %2 = stablehlo.dot_general %x, %y, [%y, %i, %y, %i], contracting_dims = [1] x [0] {
    block_scaling_config = #stablehlo.block_scaling_config<
      lhs = <scale_idx = 2, zero_idx = 3, strides = [0, 4], steps = [0, 2], block_sizes = [1, 4]>, rhs = <scale_idx = 4>>,
    sparsity_config = #stablehlo.sparsity_config<rhs = <num_non_zero = 1, block_size = 4, dimension = 0, stride = 2, idx = 5>>}
    : (tensor<2x8xf32>, tensor<2x2xf32>, tensor<2x2xf32>, tensor<2x2xi8>, tensor<2x2xf32>, tensor<2x2xi8>) -> tensor<2x2xf32>
  return
}

func.func @two_kinds_of_float8(%x: tensor<1x1xf8E4M3FN>, %k: tensor<1x1xf8E5M2>) {
  %0 = stablehlo.convolution(%x, %k) dim_numbers = [b, f]x[i, o]->[b, f], window = {}
    {batch_group_count = 1, feature_group_count = 1} : (tensor<1x1xf8E4M3FN>, tensor<1x1xf8E5M2>) -> tensor<1x1xf32>
  return
}
