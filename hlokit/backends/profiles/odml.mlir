// The composites that LiteRT's converter and delegates consume.
module attributes {hlokit.profile = [
  {from = "hlokit.gelu", name = "aten.gelu.default", attributes = {approximate = "$approximate"}},

  {from = "hlokit.rms_norm", name = "odml.rms_norm", requires = ["last_axis"],
   attributes = {epsilon = "$epsilon"}},

  // With no reduction axes, and with sub_type 1, a group norm is read as a layer norm.
  {from = "hlokit.layer_norm", name = "odml.group_norm", requires = ["last_axis"],
   attributes = {epsilon = "$epsilon", num_groups = 1, sub_type = 1, channel_axis = "$last_axis(0)"}},

  // The default delegate, XNNPACK, gives wrong results for one key head and a batch over 1.
  {from = "hlokit.attention", name = "odml.scaled_dot_product_attention",
   requires = ["equal_head_sizes", "key_heads_or_no_batch"],
   attributes = {scale = "$scale", logit_cap = "$softcap"},
   operands = [{from = 0, transpose = [0, 2, 1, 3]}, {from = 1, transpose = [0, 2, 1, 3]},
               {from = 2, transpose = [0, 2, 1, 3]}, {from = 3, additive_mask, span_keys}],
   result_transpose = [0, 2, 1, 3]}
]} {}
