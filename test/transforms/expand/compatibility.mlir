// RUN: hlokit-opt %s --stablehlo-compatibility-expander=target=1.0.0 | FileCheck %s
// RUN: hlokit-opt %s --pass-pipeline='builtin.module(func.func(stablehlo-compatibility-expander{target=1.0.0}))' | FileCheck %s
// RUN: hlokit-opt %s --stablehlo-compatibility-expander=target=1.8.0 --mlir-print-debuginfo --mlir-print-local-scope | FileCheck %s --check-prefix=LATER
// RUN: not hlokit-opt %s --stablehlo-compatibility-expander 2>&1 | FileCheck %s --check-prefix=NONE
// RUN: not hlokit-translate --serialize --target=1.0.0 %s 2>&1 | FileCheck %s --check-prefix=LEFT

// NONE: error: the target must be 'current' or a version such as 1.9.0

!v = tensor<4xf32>
sdy.mesh @mesh = <["x"=2, "y"=2]> {stablehlo.mesh = {axes = [{name = "x", size = 2}, {name = "y", size = 2}]}}

// CHECK-LABEL: @annotated
// CHECK: stablehlo.sine {{.*}}mhlo.frontend_attributes = {where = "host"}
// CHECK: stablehlo.divide {{.*}}mhlo.frontend_attributes = {where = "host"}, sdy.sharding = {{.*}}[{"x"}]
// LATER: stablehlo.tan {{.*}} loc("f.py":3:5)
func.func @annotated(%x: !v) -> !v {
  %0 = stablehlo.tan %x {mhlo.frontend_attributes = {where = "host"},
                         sdy.sharding = #sdy.sharding_per_value<[<@mesh, [{"x"}]>]>} : !v loc("f.py":3:5 to 4:9)
  return %0 : !v
}

// CHECK-LABEL: @quantized
// CHECK: uniform_dequantize
// CHECK: stablehlo.divide
// CHECK: uniform_quantize
func.func @quantized(%x: tensor<!quant.uniform<i8:f32, 0.1>>) -> tensor<!quant.uniform<i8:f32, 0.1>> {
  %0 = stablehlo.tan %x : tensor<!quant.uniform<i8:f32, 0.1>>
  return %0 : tensor<!quant.uniform<i8:f32, 0.1>>
}

// CHECK-LABEL: @groups
// CHECK-COUNT-2: "stablehlo.all_gather"(%arg{{.}}) {{.*}}replica_groups = dense<{{\[}}[0, 2], [1, 3]]>
func.func @groups(%x: !v, %y: !v) -> (tensor<8xf32>, tensor<8xf32>) {
  %0:2 = "stablehlo.all_gather"(%x, %y) {all_gather_dim = 0, replica_groups = #stablehlo.replica_group_mesh_axes<
      mesh = @mesh, axes = [#stablehlo.axis_ref<name = "x">]>} : (!v, !v) -> (tensor<8xf32>, tensor<8xf32>)
  return %0#0, %0#1 : tensor<8xf32>, tensor<8xf32>
}

// CHECK-LABEL: @sorted_in_each_batch
// CHECK: start_index_map = [0, 1]{{.*}}indices_are_sorted = true
// CHECK: start_index_map = [0, 1]{{.*}}indices_are_sorted = false
func.func @sorted_in_each_batch(%x: tensor<2x9xf32>, %i: tensor<2x2xi32>) -> (tensor<2x2xf32>, tensor<2x2xf32>) {
  %0 = "stablehlo.gather"(%x, %i) {indices_are_sorted = true, slice_sizes = array<i64: 1, 1>,
      dimension_numbers = #stablehlo.gather<collapsed_slice_dims = [1], operand_batching_dims = [0],
      start_indices_batching_dims = [0], start_index_map = [1], index_vector_dim = 2>}
      : (tensor<2x9xf32>, tensor<2x2xi32>) -> tensor<2x2xf32>
  %1 = "stablehlo.gather"(%x, %i) {indices_are_sorted = true, slice_sizes = array<i64: 1, 1>,
      dimension_numbers = #stablehlo.gather<collapsed_slice_dims = [1], operand_batching_dims = [0],
      start_indices_batching_dims = [1], start_index_map = [1], index_vector_dim = 2>}
      : (tensor<2x9xf32>, tensor<2x2xi32>) -> tensor<2x2xf32>
  return %0, %1 : tensor<2x2xf32>, tensor<2x2xf32>
}

// No formula can promise an accuracy, and unused ops are no business of this pass.
// CHECK-LABEL: @stated_accuracy
// CHECK-NEXT: stablehlo.log2
// LEFT: compatibility.mlir:[[@LINE+2]]:8: error: 'stablehlo.log2' op needs version 1.23.0 or later
func.func @stated_accuracy(%x: !v) {
  %0 = stablehlo.log2 %x {result_accuracy = #stablehlo.result_accuracy<mode = #stablehlo.result_accuracy_mode<HIGHEST>>} : !v
  return
}
