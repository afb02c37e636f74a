// RUN: hlokit-opt --split-input-file %s | hlokit-opt --split-input-file | FileCheck %s

// Programs of other producers that jaxlib accepts, and so must open.

// CHECK: unreduced=max{"a"}
// CHECK: unreduced=min{"a"}
sdy.mesh @m = <["a"=2]>
func.func @extremes(%x: tensor<2xf32> {sdy.sharding = #sdy.sharding<@m, [{"a"}]>}) {
  %0 = sdy.sharded_to_unreduced [{"a"}] %x out_sharding=<@m, [{}], unreduced=max{"a"}> : tensor<2xf32>
  %1 = sdy.all_reduce max {"a"} %0 out_sharding=<@m, [{}]> : tensor<2xf32>
  %2 = sdy.replicated_to_unreduced {"a"} %1 out_sharding=<@m, [{}], unreduced=min{"a"}> : tensor<2xf32>
  return
}

// -----

// CHECK: !acme.matrix {acme.kind = #acme.weight, sdy.sharding = #sdy.sharding<@m, [{"a"}, {}]>}
sdy.mesh @m = <["a"=2]>
func.func private @other_type(!acme.matrix {acme.kind = #acme.weight, sdy.sharding = #sdy.sharding<@m, [{"a"}, {}]>})

// -----

// CHECK: (tensor<4xf32>, tensor<1xsi32>, tensor<f32>) -> tensor<4xf32>
func.func @signed_indices(%x: tensor<4xf32>, %at: tensor<1xsi32>, %new: tensor<f32>) {
  %0 = "stablehlo.scatter"(%x, %at, %new) ({
  ^bb0(%old: tensor<f32>, %update: tensor<f32>):
    stablehlo.return %update : tensor<f32>
  }) {scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [0], scatter_dims_to_operand_dims = [0]>}
    : (tensor<4xf32>, tensor<1xsi32>, tensor<f32>) -> tensor<4xf32>
  return
}
