// The composites that tt-mlir turns into TTIR ops.
module attributes {hlokit.profile = [
  // It computes the exact form for tenstorrent.gelu_tanh too, so the tanh form gets no name.
  {from = "hlokit.gelu", when = {approximate = "none"}, name = "tenstorrent.gelu"},

  {from = "hlokit.rms_norm", name = "tenstorrent.rms_norm", requires = ["last_axis"],
   attributes = {epsilon = "$epsilon", normalized_shape = "$shape(1)"}},
  {from = "hlokit.layer_norm", name = "tenstorrent.layer_norm", requires = ["last_axis"],
   attributes = {epsilon = "$epsilon", normalized_shape = "$shape(1)"}},

  // A missing is_causal counts as true, and the mask is then ignored. No soft cap is read.
  {from = "hlokit.attention", when = {causal = true},
   name = "tenstorrent.scaled_dot_product_attention",
   unless = ["softcap"], requires = ["equal_head_sizes", "equal_lengths", "one_element_type"],
   attributes = {scale = "$scale", is_causal = true},
   operands = [{from = 0}, {from = 1}, {from = 2}]},
  {from = "hlokit.attention", name = "tenstorrent.scaled_dot_product_attention",
   unless = ["softcap"], requires = ["equal_head_sizes", "one_element_type"],
   attributes = {scale = "$scale", is_causal = false},
   operands = [{from = 0}, {from = 1}, {from = 2}, {from = 3, additive_mask, span_keys}]}
]} {}
