// LiteRT's CPU delegate, XNNPACK. It takes no norm by name, so each would cut its graph in two. It
// unpacks 8-bit weights once, but 4-bit ones would be unpacked in every run.
module attributes {hlokit.target = {
  extends = "litert", weight_bits = [8],
  except = ["hlokit.rms_norm", "hlokit.layer_norm", "hlokit.group_norm", "hlokit.l2_norm"]
}} {}
