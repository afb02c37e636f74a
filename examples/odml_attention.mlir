// Hands every attention to LiteRT, also those that it computes wrongly. It is for trying `hlokit check`;
// for real use, take the profile `odml`.
module attributes {hlokit.profile = [
  {from = "hlokit.attention", name = "odml.scaled_dot_product_attention",
   attributes = {scale = "$scale"},
   operands = [{from = 0, transpose = [0, 2, 1, 3]}, {from = 1, transpose = [0, 2, 1, 3]},
               {from = 2, transpose = [0, 2, 1, 3]}, {from = 3, additive_mask}],
   result_transpose = [0, 2, 1, 3]}
]} {}
