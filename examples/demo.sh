#!/usr/bin/env bash
# The main job, on the examples in this folder. Needs the tools on PATH.
set -euo pipefail
cd "$(dirname "$0")"

show() {
  printf '\n# %s\n$ %s\n' "$1" "$2"
  eval "$2"
}

show "Wrap the matmuls of a transformer from JAX" \
  "hlokit-opt transformer.mlir --stablehlo-wrap-in-composite=op-names=stablehlo.dot_general | hlokit info -"
show "Find its attention, norms and activations" \
  "hlokit-opt transformer.mlir --hlokit-raise-composites | hlokit info -"
show "Check that its results are the same" \
  "hlokit-opt transformer.mlir --hlokit-raise-composites | hlokit diff transformer.mlir -"
show "Raise a transformer from the newest JAX that is sharded over four devices" \
  "hlokit-opt sharded_transformer.mlir --hlokit-raise-composites | hlokit info -"
show "Run both on their grid of devices, and check that the results are the same" \
  "hlokit-opt sharded_transformer.mlir --hlokit-raise-composites | hlokit diff sharded_transformer.mlir -"
show "Build nested composites from markers" \
  "hlokit-opt nested_markers.mlir --hlokit-build-composites"
