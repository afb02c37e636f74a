// RUN: hlokit-opt %s --split-input-file --hlokit-build-composites \
// RUN:   --stablehlo-wrap-in-composite='op-names=stablehlo.dot,stablehlo.dot_general,stablehlo.fft' | FileCheck %s

!x = tensor<8x16xf32>
sdy.mesh @mesh = <["a"=2]>

// CHECK-LABEL: @rows_are_parallel
// CHECK: "acme.center"{{.*}}rule<([i, j])->([i, j]) {i=8, j=16} need_replication={j}, custom>
func.func @rows_are_parallel(%x: !x) -> !x {
  %in = stablehlo.custom_call @mark_tensor(%x) {backend_config = "{\"name\": \"acme.center\", \"id\": \"1\", \"pos\": 0, \"is_input\": true}"} : (!x) -> !x
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %sum = stablehlo.reduce(%in init: %zero) applies stablehlo.add across dimensions = [1] : (!x, tensor<f32>) -> tensor<8xf32>
  %all = stablehlo.broadcast_in_dim %sum, dims = [0] : (tensor<8xf32>) -> !x
  %y = stablehlo.subtract %in, %all : !x
  %out = stablehlo.custom_call @mark_tensor(%y) {backend_config = "{\"name\": \"acme.center\", \"id\": \"1\", \"pos\": 0, \"is_input\": false}"} : (!x) -> !x
  return %out : !x
}

// A position is only right in the whole of its dimension.
// CHECK-LABEL: @heads_are_split
// CHECK: "acme.heads"{{.*}}rule<([i, jk])->([j, i, k]) {i=8, j=4, k=4} need_replication={k}, custom>
func.func @heads_are_split(%x: !x) -> tensor<4x8x4xf32> {
  %in = stablehlo.custom_call @mark_tensor(%x) {backend_config = "{\"name\": \"acme.heads\", \"id\": \"2\", \"pos\": 0, \"is_input\": true}"} : (!x) -> !x
  %split = stablehlo.reshape %in : (!x) -> tensor<8x4x4xf32>
  %moved = stablehlo.transpose %split, dims = [1, 0, 2] : (tensor<8x4x4xf32>) -> tensor<4x8x4xf32>
  %position = stablehlo.iota dim = 2 : tensor<4x8x4xf32>
  %y = stablehlo.add %moved, %position : tensor<4x8x4xf32>
  %out = stablehlo.custom_call @mark_tensor(%y) {backend_config = "{\"name\": \"acme.heads\", \"id\": \"2\", \"pos\": 0, \"is_input\": false}"} : (tensor<4x8x4xf32>) -> tensor<4x8x4xf32>
  return %out : tensor<4x8x4xf32>
}

// CHECK-LABEL: @a_loop_that_meets_itself
// CHECK: "acme.symmetric"{{.*}}rule<([i, j, k])->([i, j, l]) {i=2, j=8, k=8, l=8} need_replication={j, k, l}, custom>
func.func @a_loop_that_meets_itself(%x: tensor<2x8x8xf32>) -> tensor<2x8x8xf32> {
  %in = stablehlo.custom_call @mark_tensor(%x) {backend_config = "{\"name\": \"acme.symmetric\", \"id\": \"3\", \"pos\": 0, \"is_input\": true}"} : (tensor<2x8x8xf32>) -> tensor<2x8x8xf32>
  %flipped = stablehlo.transpose %in, dims = [0, 2, 1] : (tensor<2x8x8xf32>) -> tensor<2x8x8xf32>
  %y = stablehlo.add %in, %flipped : tensor<2x8x8xf32>
  %out = stablehlo.custom_call @mark_tensor(%y) {backend_config = "{\"name\": \"acme.symmetric\", \"id\": \"3\", \"pos\": 0, \"is_input\": false}"} : (tensor<2x8x8xf32>) -> tensor<2x8x8xf32>
  return %out : tensor<2x8x8xf32>
}

// CHECK-LABEL: @wrapped
// CHECK: "stablehlo.dot_general"{{.*}}rule<([i, j], [j, k])->([i, l]) {i=8, j=16, k=1, l=1} reduction={j}, custom>
// CHECK-NEXT: "stablehlo.fft"
// CHECK-NOT: sharding_rule
// CHECK: return
func.func @wrapped(%x: !x, %w: tensor<16x1xf32>) -> (tensor<8x1xf32>, tensor<8x9xcomplex<f32>>) {
  %y = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0] : (!x, tensor<16x1xf32>) -> tensor<8x1xf32>
  %z = stablehlo.fft %x, type = RFFT, length = [16] : (!x) -> tensor<8x9xcomplex<f32>>
  return %y, %z : tensor<8x1xf32>, tensor<8x9xcomplex<f32>>
}

// -----

// CHECK-LABEL: @without_a_mesh
// CHECK-NOT: sdy
func.func @without_a_mesh(%x: tensor<4x4xf32>) -> tensor<4x4xf32> {
  %y = stablehlo.dot_general %x, %x, contracting_dims = [1] x [0] : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
  return %y : tensor<4x4xf32>
}
