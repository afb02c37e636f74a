// The composites that tt-mlir turns into TTIR ops. In a sharded program it flattens a composite and
// finds its ops again by the decomposition's name, so no two may share one.
module attributes {hlokit.profile = [
  // It computes the exact form for tenstorrent.gelu_tanh too, so the tanh form gets no name.
  {from = "hlokit.gelu", name = "tenstorrent.gelu", requires = ["$(approximate == 'none')"], unshared},

  {from = "hlokit.rms_norm", name = "tenstorrent.rms_norm", requires = ["last_axis"], unshared,
   attributes = {epsilon = "$epsilon", normalized_shape = "$shape(1)"}},
  {from = "hlokit.layer_norm", name = "tenstorrent.layer_norm", requires = ["last_axis"], unshared,
   attributes = {epsilon = "$epsilon", normalized_shape = "$shape(1)"}},
  {from = "hlokit.group_norm", name = "tenstorrent.group_norm", requires = ["$(rank(0) <= 5)"], unshared,
   attributes = {epsilon = "$epsilon", num_groups = "$groups", channel_dim = "$channel_axis"}},

  {from = "hlokit.top_k", name = "tenstorrent.topk", unshared,
   attributes = {k = "$k", dim = "$last_axis(0)", largest = true, sorted = true}},
  {from = "hlokit.argmax", name = "tenstorrent.argmax", unshared,
   attributes = {dim = "$axis", keepdim = false}},

  // A missing is_causal counts as true, and the mask is then ignored. No soft cap is read.
  {from = "hlokit.attention", when = {causal = true}, unshared,
   name = "tenstorrent.scaled_dot_product_attention",
   unless = ["softcap"], requires = ["equal_head_sizes", "equal_lengths", "one_element_type"],
   attributes = {scale = "$scale", is_causal = true},
   operands = [{from = 0}, {from = 1}, {from = 2}]},
  {from = "hlokit.attention", name = "tenstorrent.scaled_dot_product_attention", unshared,
   unless = ["softcap"], requires = ["equal_head_sizes", "one_element_type"],
   attributes = {scale = "$scale", is_causal = false},
   operands = [{from = 0}, {from = 1}, {from = 2}, {from = 3, additive_mask, span_keys}]}
],

hlokit.target = {
  version = "1.10.0", static_shapes, shardings, keeps = ["tenstorrent.*"],
  expand = ["quantized_arithmetic"],

  // It writes one position of one sequence, into the cache's own memory.
  rules = [
    {from = "hlokit.cache_update", name = "tt.update_cache", custom_call = "frontend_attributes",
     requires = ["$(rank(0) == 4 && axis == 2 && shape(1)[0] == 1 && shape(2) == [1])", "sole_user"],
     attributes = {batch_offset = 0},
     operands = [{from = 0}, {from = 1}, {from = 2, convert = i32}]}
  ]
}} {}
