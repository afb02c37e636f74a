// Shape functions carry bounds through. Each op is written with a result that says nothing.

// RUN: hlokit-opt %s --hlokit-annotate-inferred-types --mlir-print-local-scope | FileCheck %s

!in = tensor<?x6xf32, #stablehlo.bounds<8, ?>>
!out = tensor<?x?xf32>
!s = tensor<f32>

func.func @main(%x: !in, %known: tensor<5x6xf32>, %s: !s, %p: tensor<i1>, %at: tensor<?xi32, #stablehlo.bounds<3>>,
                %loose: tensor<?x?xf32, #stablehlo.bounds<7, 9>>) {
  // CHECK: inferred = [tensor<5x6xf32>]
  %0 = stablehlo.add %x, %known : (!in, tensor<5x6xf32>) -> !out
  // CHECK: inferred = [tensor<?x6xf32, #stablehlo.bounds<7, ?>>]
  %1 = stablehlo.multiply %x, %loose : (!in, tensor<?x?xf32, #stablehlo.bounds<7, 9>>) -> !out
  // CHECK: inferred = [tensor<6x?xf32, #stablehlo.bounds<?, 8>>]
  %2 = stablehlo.transpose %x, dims = [1, 0] : (!in) -> !out
  // CHECK: inferred = [tensor<?x6xf32, #stablehlo.bounds<13, ?>>]
  %3 = stablehlo.concatenate %x, %known, dim = 0 : (!in, tensor<5x6xf32>) -> !out
  // CHECK: inferred = [tensor<?x5xf32, #stablehlo.bounds<17, ?>>]
  %4 = stablehlo.pad %x, %s, low = [2, 0], high = [0, -1], interior = [1, 0] : (!in, !s) -> !out
  // CHECK: inferred = [tensor<?xf32, #stablehlo.bounds<8>>]
  %5 = stablehlo.reduce(%x init: %s) applies stablehlo.add across dimensions = [1] : (!in, !s) -> tensor<?xf32>
  // CHECK: inferred = [tensor<?x3xf32, #stablehlo.bounds<3, ?>>]
  %6 = "stablehlo.reduce_window"(%x, %s) ({ ^bb0(%a: !s, %b: !s): stablehlo.return %a : !s })
      {window_dimensions = array<i64: 3, 2>, window_strides = array<i64: 2, 2>} : (!in, !s) -> !out
  // CHECK: inferred = [tensor<4x?xf32, #stablehlo.bounds<?, 3>>]
  %7 = "stablehlo.gather"(%x, %at) {slice_sizes = array<i64: 1, 4>, dimension_numbers =
      #stablehlo.gather<offset_dims = [0], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>}
      : (!in, tensor<?xi32, #stablehlo.bounds<3>>) -> !out
  // CHECK: inferred = [tensor<?x12xf32, #stablehlo.bounds<4, ?>>]
  %8 = "stablehlo.all_to_all"(%x) {split_dimension = 0, concat_dimension = 1, split_count = 2,
      replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>} : (!in) -> !out
  // Either branch may run, so the static size is lost.
  // CHECK: inferred = [tensor<?x6xf32, #stablehlo.bounds<8, ?>>]
  %9 = "stablehlo.if"(%p) ({ stablehlo.return %known : tensor<5x6xf32> }, { stablehlo.return %x : !in }) : (tensor<i1>) -> !out
  // CHECK: inferred = [tensor<?x2xf32, #stablehlo.bounds<8, ?>>, tensor<?x2xi32, #stablehlo.bounds<8, ?>>]
  %10:2 = chlo.top_k(%x, k = 2) : !in -> (!out, tensor<?x?xi32>)
  return
}
