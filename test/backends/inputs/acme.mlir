module attributes {hlokit.profile = [
  {from = "user.scale", when = {mode = "exact"}, unless = ["bias"], name = "acme.scale", version = 2,
   attributes = {factor = "$scale", offset = "$offset", sizes = "$shape(0)", axis = "$last_axis(0)", fast = true},
   operands = [{from = 1}, {from = 0, transpose = [1, 2, 0]}], result_transpose = [1, 2, 0]}
]} {}
