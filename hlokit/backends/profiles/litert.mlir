// LiteRT, with every name that its delegates and plugins read.
module attributes {hlokit.target = {
  extends = "odml", engine = "litert", suffix = ".tflite", platform = "cpu", static_shapes,

  // It reads newer ones, but the expansions below need gathers without batching dimensions.
  version = "1.0.0",

  keeps = [{from = "odml.scaled_dot_product_attention", requires = ["$(shape(1)[0] == 1 || shape(1)[2] > 1)"]},
           {from = "aten.avg_pool2d.default",
            requires = ["$(divisor_override == 'py_None' && kernel_size[1] > 0 && stride[1] > 0 && padding[1] >= 0)"]},
           "odml.*", "tfl.*", "quant.*", "litert_custom_op.*"],

  narrow_floats = [f16, bf16], narrow_ports = [bf16], weight_bits = [4, 8],

  // The converter has no quantized type of 4 bits, and would fold a plain conversion.
  rules = [{from = "hlokit.unpack", name = "quant.dequantize",
            attributes = {dtype = "i4", narrow_range = false, scale = dense<1.0> : tensor<1xf32>,
                          zero_point = dense<0> : tensor<1xi64>}}],

  // One may leave ops for those after it. Without remainder, cube_root and permuting_broadcast, the
  // converter gives wrong values and says nothing.
  expand = ["counted_loop", "quantized_arithmetic", "high_rank", "vector_dot", "integer_dot",
            "transposed_convolution", "clamped_indices", "sort", "combining_scatter",
            "scatter_vectors", "unusual_reduction", "integer_masks", "long_division", "remainder",
            "integer_sign", "round_away", "cube_root", "boolean_arithmetic", "permuting_broadcast"],

  widen = [
    {from = [i1], to = i32, ops = ["xor", "compare", "clamp"]},
    {from = [i8, ui8, i16, ui16], to = i32,
     ops = ["add", "subtract", "multiply", "divide", "remainder", "power", "maximum", "minimum",
            "negate", "compare", "clamp", "select", "reduce_window", "pad", "reverse",
            "dynamic_update_slice"]},
    {from = [i16, ui16], to = i32, ops = ["transpose", "dynamic_slice"]},
    {from = [ui32], to = i64,
     ops = ["subtract", "remainder", "maximum", "minimum", "negate", "compare", "clamp",
            "reduce_window", "pad", "reverse", "transpose", "gather", "dynamic_slice",
            "dynamic_update_slice"]},
    // The converter's one right shift follows the sign of the type.
    {from = [i8], to = ui8, ops = ["shift_right_logical"]},
    {from = [i16], to = ui16, ops = ["shift_right_logical"]},
    {from = [i32], to = ui32, ops = ["shift_right_logical"]},
    {from = [ui8], to = i8, ops = ["shift_right_arithmetic"]},
    {from = [ui16], to = i16, ops = ["shift_right_arithmetic"]},
    {from = [ui32], to = i32, ops = ["shift_right_arithmetic"]}
  ]
}} {}
