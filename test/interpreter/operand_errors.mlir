// Faults that no verifier sees.
// RUN: not hlokit-translate --interpret --split-input-file %s 2>&1 | FileCheck %s

func.func @main() {
  %x = stablehlo.constant dense<1.0> : tensor<2x3xf32>
  // CHECK: :8: error: {{.*}} gives one letter the sizes 3 and 2
  %0 = stablehlo.einsum %x, %x, config = "ab,bc->ac" : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @main() {
  %x = stablehlo.constant dense<1> : tensor<4xi32>
  %known = stablehlo.constant dense<5> : tensor<1xi32>
  %sizes = stablehlo.optimization_barrier %known : tensor<1xi32>
  // CHECK: :8: error: {{.*}} slice size 5 is out of range in dimension 0 of [4]
  %0 = "stablehlo.dynamic_gather"(%x, %x, %sizes) {
      dimension_numbers = #stablehlo.gather<offset_dims = [1], start_index_map = [0], index_vector_dim = 1>
  } : (tensor<4xi32>, tensor<4xi32>, tensor<1xi32>) -> tensor<4x?xi32>
  return
}

// -----

func.func @main() {
  %x = stablehlo.constant dense<1.0> : tensor<3xf32>
  // CHECK: :10: error: {{.*}} cannot take 4 elements from each row of float32[3]
  %0:2 = stablehlo.custom_call @mhlo.topk(%x) {mhlo.attributes = {k = 4 : i64}} : (tensor<3xf32>) -> (tensor<4xf32>, tensor<4xi32>)
  return
}

// -----

func.func @main() {
  %x = stablehlo.constant dense<1.0> : tensor<2x3xf32>
  // CHECK: :10: error: {{.*}} needs square matrices
  %0:2 = stablehlo.custom_call @lapack_spotrf_ffi(%x) {mhlo.backend_config = {uplo = 76 : ui8}}
      : (tensor<2x3xf32>) -> (tensor<2x3xf32>, tensor<i32>)
  return
}

// -----

func.func @main() {
  %one = stablehlo.constant dense<1> : tensor<i32>
  %shape = stablehlo.constant dense<2> : tensor<1xi64>
  // CHECK: :8: error: {{.*}} needs a to be less than b
  %0 = stablehlo.rng %one, %one, %shape, distribution = UNIFORM : (tensor<i32>, tensor<i32>, tensor<1xi64>) -> tensor<2xi32>
  return
}
