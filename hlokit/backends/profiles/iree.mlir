// IREE turns every composite into a call, so it has no rules.
module attributes {hlokit.target = {
  engine = "iree", suffix = ".vmfb", platform = "cpu", version = "1.10.0", static_shapes,
  expand = ["quantized_types"]
}} {}
