// The composites that LiteRT's converter and delegates consume.
module attributes {hlokit.profile = [
  {from = "hlokit.gelu", name = "aten.gelu.default", attributes = {approximate = "$approximate"}},
  {from = "hlokit.hardswish", name = "aten.hardswish.default"},
  {from = "hlokit.softmax", name = "odml.softmax", requires = ["last_axis"]},

  {from = "hlokit.rms_norm", name = "odml.rms_norm", requires = ["last_axis"],
   attributes = {epsilon = "$epsilon"}},

  // Plugins differ on what they do with epsilon, so it must be too small to matter.
  {from = "hlokit.l2_norm", name = "odml.l2_norm", requires = ["last_axis", "$(epsilon < 1.1e-12)"],
   attributes = {epsilon = "$epsilon", axis = -1}},

  // With no reduction axes, and with sub_type 1, a group norm is read as a layer norm.
  {from = "hlokit.layer_norm", name = "odml.group_norm", requires = ["last_axis"],
   attributes = {epsilon = "$epsilon", num_groups = 1, sub_type = 1, channel_axis = "$last_axis(0)"}},

  // Channels come last. Qualcomm's plugin takes any norm of one group for a layer norm.
  {from = "hlokit.group_norm", name = "odml.group_norm",
   requires = ["$(groups > 1)", "$(rank(0) <= 4)", "$(channel_axis == last_axis(0))"],
   attributes = {epsilon = "$epsilon", num_groups = "$groups", sub_type = 0,
                 channel_axis = "$channel_axis", reduction_axes = "$([1, 2, 3][:last_axis(0)])"}},
  {from = "hlokit.group_norm", when = {channel_axis = 1}, name = "odml.group_norm",
   requires = ["$(groups > 1)"],
   attributes = {epsilon = "$epsilon", num_groups = "$groups", sub_type = 0, channel_axis = 3,
                 reduction_axes = "$([1, 2, 3])"},
   operands = [{from = 0, transpose = [0, 2, 3, 1]}, {from = 1}, {from = 2}],
   result_transpose = [0, 2, 3, 1]},
  {from = "hlokit.group_norm", when = {channel_axis = 1}, name = "odml.group_norm",
   requires = ["$(groups > 1)"],
   attributes = {epsilon = "$epsilon", num_groups = "$groups", sub_type = 0, channel_axis = 2,
                 reduction_axes = "$([1, 2])"},
   operands = [{from = 0, transpose = [0, 2, 1]}, {from = 1}, {from = 2}],
   result_transpose = [0, 2, 1]},

  // The default delegate, XNNPACK, gives wrong results for one key head and a batch over 1.
  {from = "hlokit.attention", name = "odml.scaled_dot_product_attention",
   requires = ["equal_head_sizes", "key_heads_or_no_batch"],
   attributes = {scale = "$scale", logit_cap = "$softcap"},
   operands = [{from = 0, transpose = [0, 2, 1, 3]}, {from = 1, transpose = [0, 2, 1, 3]},
               {from = 2, transpose = [0, 2, 1, 3]}, {from = 3, additive_mask, span_keys}],
   result_transpose = [0, 2, 1, 3]},

  // The kernel fails on an index that is out of range, even if its row is not used.
  {from = "hlokit.embedding", name = "odml.embedding_lookup",
   requires = ["$(rank(0) >= 2)", "$(type(0) == 'f32')"],
   operands = [{from = 1, clamp = "$([0, shape(0)[0] - 1])", convert = i32,
                reshape = "$([product(shape(1))])"},
               {from = 0}],
   result_reshape = "$([product(shape(1))] + shape(0)[1:])"},

  {from = "hlokit.resize", when = {mode = "linear"}, name = "odml.upsample_bilinear2d",
   requires = ["$(rank(0) == 4 && (axes == [1, 2] || axes == [2, 3]))", "$(sampling != 'origin')"],
   attributes = {size = "$sizes", align_corners = "$(sampling == 'align_corners')",
                 is_nchw_op = "$(axes == [2, 3])"}},

  // The kernel samples at half pixels, in f32. For whole factors that is exact, and finds the same
  // elements as sampling from the origin.
  {from = "hlokit.resize", when = {mode = "nearest"}, name = "tfl.resize_nearest_neighbor",
   requires = ["$(rank(0) == 4 && (axes == [1, 2] || axes == [2, 3]))",
               "$(sampling != 'align_corners')",
               "$(sizes[0] % shape(0)[axes[0]] == 0 && sizes[1] % shape(0)[axes[1]] == 0)"],
   attributes = {size = "$sizes", is_nchw_op = "$(axes == [2, 3])"}},

  // Padding that is not counted must keep the image's size.
  {from = "hlokit.avg_pool", name = "aten.avg_pool2d.default",
   requires = ["$(rank(0) == 4 && low == high && window[:2] + strides[:2] + low[:2] == [1, 1, 1, 1, 0, 0])",
               "$(count_padding || low == [0, 0, 0, 0] || (strides == [1, 1, 1, 1] && window[2:] == [2 * low[2] + 1, 2 * low[3] + 1]))"],
   attributes = {kernel_size = "$(window[2:])", stride = "$(strides[2:])", padding = "$(low[2:])",
                 ceil_mode = false, count_include_pad = "$(count_padding && low != [0, 0, 0, 0])",
                 divisor_override = "py_None"}},
  {from = "hlokit.avg_pool", name = "aten.avg_pool2d.default",
   requires = ["$(rank(0) == 4 && low == high && [window[0], window[3], strides[0], strides[3], low[0], low[3]] == [1, 1, 1, 1, 0, 0])",
               "$(count_padding || low == [0, 0, 0, 0] || (strides == [1, 1, 1, 1] && window[1:3] == [2 * low[1] + 1, 2 * low[2] + 1]))"],
   attributes = {kernel_size = "$(window[1:3])", stride = "$(strides[1:3])", padding = "$(low[1:3])",
                 ceil_mode = false, count_include_pad = "$(count_padding && low != [0, 0, 0, 0])",
                 divisor_override = "py_None"},
   operands = [{from = 0, transpose = [0, 3, 1, 2]}], result_transpose = [0, 3, 1, 2]}
]} {}
