// RUN: hlokit-opt %s --stablehlo-legalize-quant-to-math | FileCheck %s --check-prefix=MATH
// RUN: hlokit-opt %s --pass-pipeline='builtin.module(func.func(stablehlo-legalize-quant-to-math))' | FileCheck %s --check-prefix=MATH
// RUN: hlokit-opt %s --stablehlo-legalize-qdq-to-quantized-op | FileCheck %s --check-prefix=FUSED

!f = tensor<2x2xf32>
!q = tensor<2x2x!quant.uniform<u8:f32, 0.5:200>>
!other = tensor<2x2x!quant.uniform<u8:f32, 0.25>>

// MATH-LABEL: @stored(%arg0: tensor<2x2xui8>) -> tensor<2x2xui8>
// MATH-NEXT: dense<255> : tensor<2x2xui8>
// MATH-NEXT: stablehlo.maximum {{.*}} {mhlo.sharding = "{replicated}"}
func.func @stored(%x: !q) -> !q {
  %0 = stablehlo.constant() {value = dense<-1> : tensor<2x2xi8>} : () -> !q
  %1 = stablehlo.maximum %x, %0 {mhlo.sharding = "{replicated}"} : !q
  return %1 : !q
}

// A kernel for the name would no longer know the scale.
// MATH-LABEL: @named
// MATH-NEXT: call @stored
func.func @named(%x: !q) -> !q {
  %0 = stablehlo.composite "acme.relu" %x {decomposition = @stored} : (!q) -> !q
  return %0 : !q
}

// A process that is sent nothing must get the zero point.
// MATH-LABEL: @sent
// MATH: dense<200>
// MATH-NEXT: stablehlo.xor
// MATH-NEXT: collective_permute
// MATH: stablehlo.xor
func.func @sent(%x: !q) -> !q {
  %0 = "stablehlo.collective_permute"(%x) {source_target_pairs = dense<[[0, 1]]> : tensor<1x2xi64>} : (!q) -> !q
  return %0 : !q
}

// FUSED-LABEL: @moved
// FUSED: stablehlo.transpose %arg0, {{.*}} -> tensor<2x2x!quant
// FUSED: stablehlo.reverse {{.*}} : tensor<2x2xf32>
func.func @moved(%x: !q) -> (!q, !other) {
  %0 = stablehlo.uniform_dequantize %x : (!q) -> !f
  %1 = stablehlo.transpose %0, dims = [1, 0] : (!f) -> !f
  %2 = stablehlo.uniform_quantize %1 : (!f) -> !q
  %3 = stablehlo.reverse %0, dims = [0] : !f
  %4 = stablehlo.uniform_quantize %3 : (!f) -> !other
  return %2, %4 : !q, !other
}

// The weights of a dot_general may have no zero point, and the sum is also needed as floats.
// FUSED-LABEL: @left_alone
// FUSED: dot_general {{.*}} : (tensor<2x2xf32>, tensor<2x2xf32>)
// FUSED: stablehlo.add {{.*}} : tensor<2x2xf32>
func.func @left_alone(%x: !q) -> (!q, !q, !f) {
  %0 = stablehlo.uniform_dequantize %x : (!q) -> !f
  %1 = stablehlo.dot_general %0, %0, contracting_dims = [1] x [0] : (!f, !f) -> !f
  %2 = stablehlo.uniform_quantize %1 : (!f) -> !q
  %3 = stablehlo.add %0, %0 : !f
  %4 = stablehlo.uniform_quantize %3 : (!f) -> !q
  return %2, %4, %3 : !q, !q, !f
}

// FUSED-LABEL: @sharded
// FUSED-NEXT: stablehlo.tanh %arg0 {mhlo.sharding = "{replicated}"}
// FUSED-NEXT: return
func.func @sharded(%x: !q) -> !q {
  %0 = stablehlo.uniform_dequantize %x : (!q) -> !f
  %1 = stablehlo.tanh %0 : !f
  %2 = stablehlo.uniform_quantize %1 {mhlo.sharding = "{replicated}"} : (!f) -> !q
  return %2 : !q
}
