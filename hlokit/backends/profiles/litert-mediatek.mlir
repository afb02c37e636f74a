// LiteRT with MediaTek's plugin, which ignores the epsilon of these norms.
module attributes {hlokit.target = {
  extends = "litert", except = ["hlokit.rms_norm", "hlokit.l2_norm"]
}} {}
