// RUN: %python %S/../rule_cases.py %s | hlokit-opt --split-input-file --verify-diagnostics

// C1: index = 1 => index = 3
// C2: 3xf32 => 3xf16
// C3: index = 1 => index = 0
// C4: (%x, %v, %v, %v, %v) => (%x, %v, %other, %v, %v) && 3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>) => 3xf32>, tensor<4xf32>, tensor<3xf32>, tensor<3xf32>)
// C5: %v, %v) => %other, %v) && 3xf32>, tensor<3xf32>) -> => 4xf32>, tensor<3xf32>) ->
// C6: %v) => %other) && 3xf32>) -> => 4xf32>) ->
// C7: -> tensor<2x => -> tensor<5x
func.func @batch_norm_inference(%x: tensor<2x3x5xf32>, %v: tensor<3xf32>, %other: tensor<4xf32>) {
  %r = "stablehlo.batch_norm_inference"(%x, %v, %v, %v, %v) {epsilon = 0.5 : f32, feature_index = 1 : i64}
      : (tensor<2x3x5xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>) -> tensor<2x3x5xf32>
  return
}

// -----

// C1: index = 1 => index = -1
// C2: ?xf32 => ?xf16
// C3: index = 1 => index = 0
// C4: ?xf32 => 4xf32
// C5: 3xf32>, tensor<3xf32>) => 4xf32>, tensor<3xf32>)
// C6: 3xf32>) => 4xf32>)
// C7: -> (tensor<2x => -> (tensor<5x
func.func @batch_norm_training(%x: tensor<2x3x5xf32>, %scale: tensor<3xf32>, %offset: tensor<?xf32>) {
  %r:3 = "stablehlo.batch_norm_training"(%x, %scale, %offset) {epsilon = 0.5 : f32, feature_index = 1 : i64}
      : (tensor<2x3x5xf32>, tensor<3xf32>, tensor<?xf32>) -> (tensor<2x3x5xf32>, tensor<3xf32>, tensor<3xf32>)
  return
}

// -----

// C1: index = 1 => index = 3
// C2: <?xf32 => <?xf16
// C3: ?x3x5 => ?x3x6
// C4: <?xf32 => <4xf32
// C5: index = 1 => index = 0
func.func @batch_norm_grad(%x: tensor<2x3x5xf32>, %scale: tensor<3xf32>, %v: tensor<?xf32>, %g: tensor<?x3x5xf32>) {
  %r:3 = "stablehlo.batch_norm_grad"(%x, %scale, %v, %v, %g) {epsilon = 0.5 : f32, feature_index = 1 : i64}
      : (tensor<2x3x5xf32>, tensor<3xf32>, tensor<?xf32>, tensor<?xf32>, tensor<?x3x5xf32>)
      -> (tensor<2x3x5xf32>, tensor<3xf32>, tensor<3xf32>)
  return
}
