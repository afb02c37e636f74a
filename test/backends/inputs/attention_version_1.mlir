// For a kernel that takes one mask, boolean or additive, and reads the scale and the soft cap.
module attributes {hlokit.profile = [
  {from = "hlokit.attention", name = "acme.attention", attributes = {scale = "$scale", logit_cap = "$softcap"}}
]} {}
