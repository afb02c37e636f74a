# Writes out `input NAME POS %x` and `output NAME POS %x {attr}` as markers, and `T` as their type.
/^ *\/\//b
s/= (input|output) ([^ ]+) ([0-9]+) (%[a-z0-9_#]+) ?(.*)$/= stablehlo.custom_call @xla_mark_tensor(\4) {backend_config = <{"name": "\2", "id": "0", "pos": \3, "is_input": \1, "attr": \5}>} : (T) -> T/
/backend_config = </ {
  s/: input,/: true,/
  s/: output,/: false,/
  s/"attr": \}>/"attr": null}>/
  s/"/\\"/g
  s/= <\{/= "{/
  s/\}>\}/}"}/
}
s/\bT\b/tensor<2xf32>/g
