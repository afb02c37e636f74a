// RUN: %python %S/../rule_cases.py %s | hlokit-opt --split-input-file --verify-diagnostics

// ALSO dynamic_conv: (%x, %k) => (%x, %k, %pad) && >) -> => >, tensor<1x2xi64>) ->
// C1: 3x2x6xf32 => 3x2xf32
// C2: strides = array<i64: 2> => strides = array<i64: 2, 2>
// C3: strides = array<i64: 2> => strides = array<i64: 0>
// C4: 1x2xi64 => 2x2xi64
// C5: lhs_dilation = array<i64: 1> => lhs_dilation = array<i64: 1, 1>
// C6: lhs_dilation = array<i64: 1> => lhs_dilation = array<i64: 0>
// C7: rhs_dilation = array<i64: 1> => rhs_dilation = array<i64: 1, 1>
// C8: rhs_dilation = array<i64: 1> => rhs_dilation = array<i64: -1>
// C9: <i1: true> => <i1: true, true>
// C10: feature_group_count = 2 => feature_group_count = 1 && batch_group_count = 1 => batch_group_count = 3
// C11: feature_group_count = 2 => feature_group_count = 3
// C12: input_spatial_dimensions = [1] => input_spatial_dimensions = []
// C13: input_batch_dimension = 0 => input_batch_dimension = 1
// C13: input_batch_dimension = 0 => input_batch_dimension = -1
// C14: 3x2x6xf32 => 3x4x6xf32
// C15: feature_group_count = 2 => feature_group_count = 1 && batch_group_count = 1 => batch_group_count = 4
// C16: feature_group_count = 2 => feature_group_count = 4
// C17: kernel_spatial_dimensions = [0] => kernel_spatial_dimensions = [0, 1]
// C18: kernel_spatial_dimensions = [0] => kernel_spatial_dimensions = [3]
// C19: output_spatial_dimensions = [1] => output_spatial_dimensions = []
// C20: output_batch_dimension = 0 => output_batch_dimension = 2
// C21: feature_group_count = 2 => feature_group_count = 0
// C22: batch_group_count = 1 => batch_group_count = 0
// C23: batch_group_count = 1 => batch_group_count = 2
// C24: precision_config = [ => precision_config = [#stablehlo<precision HIGH>,
// C25: 8x5x6xf32 => 8x4x6xf32
// C25: lhs_dilation = array<i64: 1> => lhs_dilation = array<i64: 9223372036854775807>
// C26: 8x5x6xf32 => 8x5xf32
// C27: 3x2x6xf32 => 3x2x6xf16
func.func @convolution(%x: tensor<8x9x4xf32>, %k: tensor<3x2x6xf32>) {
  %pad = stablehlo.constant dense<1> : tensor<1x2xi64>
  %r = "stablehlo.convolution"(%x, %k) {
    window_strides = array<i64: 2>, padding = dense<1> : tensor<1x2xi64>,
    lhs_dilation = array<i64: 1>, rhs_dilation = array<i64: 1>, window_reversal = array<i1: true>,
    dimension_numbers = #stablehlo.conv<raw
      input_batch_dimension = 0, input_feature_dimension = 2, input_spatial_dimensions = [1],
      kernel_input_feature_dimension = 1, kernel_output_feature_dimension = 2, kernel_spatial_dimensions = [0],
      output_batch_dimension = 0, output_feature_dimension = 2, output_spatial_dimensions = [1]>,
    feature_group_count = 2 : i64, batch_group_count = 1 : i64,
    precision_config = [#stablehlo<precision DEFAULT>, #stablehlo<precision DEFAULT>]
  } : (tensor<8x9x4xf32>, tensor<3x2x6xf32>) -> tensor<8x5x6xf32>
  return
}

// -----

// ALSO dynamic_conv: (%x, %k) => (%x, %k, %pad) && >) -> => >, tensor<0x2xi64>) ->
// C28: !quant.uniform<i8:f32, 2.0> => f32
// C29: f32, 2.0 => f32:0, {2.0, 2.0}
// C30: f32, 2.0 => f32:1, {2.0, 2.0} && f32, 4.0 => f32:0, {4.0, 4.0}
// C31: i8:f32, 2.0 => i4:f32, 2.0
// C32: f32, 4.0 => f16, 4.0
// C33: f32, 4.0 => f32:1, {4.0, 4.0}
// C34: !quant.uniform<i8:f32, 0.5> => f16 && !quant.uniform<i32:f32, 4.0> => f16
func.func @convolution.quantized(%x: tensor<2x2x!quant.uniform<i8:f32, 0.5>>, %k: tensor<2x2x!quant.uniform<i8:f32, 2.0>>,
                                 %pad: tensor<0x2xi64>) {
  %r = "stablehlo.convolution"(%x, %k) {dimension_numbers = #stablehlo.conv<[b, f]x[i, o]->[b, f]>,
      feature_group_count = 1 : i64, batch_group_count = 1 : i64}
      : (tensor<2x2x!quant.uniform<i8:f32, 0.5>>, tensor<2x2x!quant.uniform<i8:f32, 2.0>>) -> tensor<2x2x!quant.uniform<i32:f32, 4.0>>
  return
}

// -----

// "b and f once each": [b, 0, f]x => [b, 0, b]x
// "no gap or repeat": [0, i, o] => [1, i, o]
// "i, o or a number": [0, i, o] => [?, i, o]
// "once each, but has 'stride'": reverse => stride
// "a low and a high padding": [[0, 1]] => [[0]]
func.func @convolution.syntax(%x: tensor<1x4x1xf32>, %k: tensor<2x1x1xf32>) {
  %r = stablehlo.convolution(%x, %k) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {stride = [1], pad = [[0, 1]], reverse = [false]}
      {feature_group_count = 1 : i64, batch_group_count = 1 : i64} : (tensor<1x4x1xf32>, tensor<2x1x1xf32>) -> tensor<1x4x1xf32>
  return
}
