// RUN: hlokit-opt %s --stablehlo-legalize-deprecated-ops=fail-on-unused=false | FileCheck %s
// RUN: hlokit-opt %s --stablehlo-legalize-deprecated-ops --verify-diagnostics

// CHECK-LABEL: @successors
func.func @successors(%m: tensor<2x?xf32>, %v: tensor<?xf32>, %z: tensor<2x3xcomplex<f32>>) {
  // CHECK: dot_general %arg0, %arg1, contracting_dims = [1] x [0], precision = [HIGH, HIGH] {mhlo.sharding = "{replicated}", note = 1
  %0 = stablehlo.dot %m, %v, precision = [HIGH, HIGH] {mhlo.sharding = "{replicated}", note = 1}
      : (tensor<2x?xf32>, tensor<?xf32>) -> tensor<2xf32>
  // CHECK: broadcast_in_dim %{{.*}}, dims = [1] : (tensor<2xf32>) -> tensor<5x2xf32>
  %1 = stablehlo.broadcast %0, sizes = [5] : (tensor<2xf32>) -> tensor<5x2xf32>
  // CHECK: dynamic_broadcast_in_dim %arg1, %{{.*}}, dims = [1]
  %2 = stablehlo.broadcast %v, sizes = [5] : (tensor<?xf32>) -> tensor<5x?xf32>
  // CHECK: stablehlo.after_all
  %3 = stablehlo.create_token : !stablehlo.token
  // CHECK: stablehlo.all_reduce{{.*}}dense<{{\[}}[0, 1]]>
  // CHECK: stablehlo.add
  %4 = "stablehlo.cross-replica-sum"(%0) {replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>}
      : (tensor<2xf32>) -> tensor<2xf32>
  // CHECK: stablehlo.einsum %{{.*}}, %arg2, config = ",ab->b" : (tensor<complex<f32>>,
  %5 = stablehlo.unary_einsum %z, config = "ab->b" : (tensor<2x3xcomplex<f32>>) -> tensor<3xcomplex<f32>>
  return
}

// A dot_general allows its weights no zero point.
// CHECK-LABEL: @shifted_weights
// CHECK: uniform_dequantize %arg1
// CHECK: stablehlo.dot_general
func.func @shifted_weights(%x: tensor<2xf32>, %w: tensor<2x!quant.uniform<i8:f32, 0.5:3>>) -> tensor<f32> {
  %0 = stablehlo.dot %x, %w : (tensor<2xf32>, tensor<2x!quant.uniform<i8:f32, 0.5:3>>) -> tensor<f32>
  return %0 : tensor<f32>
}

// CHECK-LABEL: @no_successor
// CHECK: stablehlo.rng
func.func @no_successor(%x: tensor<f32>, %shape: tensor<0xi32>) {
  // expected-error @below {{is deprecated and has no successor}}
  %0 = stablehlo.rng %x, %x, %shape, distribution = NORMAL : (tensor<f32>, tensor<f32>, tensor<0xi32>) -> tensor<f32>
  return
}
