module attributes {hlokit.profile = [
  {from = "hlokit.attention", name = "acme.attention",
   attributes = {scale = "$scale", softcap = "$softcap", masked_score = "$masked_score",
                 zero_empty_rows = "$zero_empty_rows"},
   operands = [{from = 0}, {from = 1}, {from = 2}, {from = 3}, {from = 4}]}
]} {}
