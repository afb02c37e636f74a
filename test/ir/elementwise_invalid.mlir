// RUN: hlokit-opt %s --split-input-file --verify-diagnostics

func.func @add_shapes(%x: tensor<3xf32>, %y: tensor<4xf32>) {
  // expected-error @+1 {{must have one shape, but are [tensor<3xf32>, tensor<4xf32>] (C1)}}
  %0 = stablehlo.add %x, %y : (tensor<3xf32>, tensor<4xf32>) -> tensor<3xf32>
  return
}
