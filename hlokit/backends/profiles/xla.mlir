// XLA turns chlo.* composites of version 1 back into its own ops.
module attributes {
  hlokit.profile = [
    {from = "hlokit.top_k", name = "chlo.top_k", version = 1, attributes = {k = "$k"}}
  ],
  hlokit.target = {
    engine = "xla", version = "1.17.0", shardings, keeps = ["chlo.*", "quant.*", "xla.*"],
    expand = ["quantized_types"]
  }
} {}
