// RUN: hlokit-opt %s --stablehlo-aggressive-folder | FileCheck %s --check-prefixes=CHECK,ALL
// RUN: hlokit-opt %s --stablehlo-aggressive-folder='fold-op-element-limit=3 optimize-float=false' \
// RUN:   | FileCheck %s --check-prefixes=CHECK,FEW
// RUN: not hlokit-opt %s --stablehlo-aggressive-folder=fold-op-element-limit=-1 2>&1 \
// RUN:   | FileCheck %s --check-prefix=NEGATIVE
// NEGATIVE: error: fold-op-element-limit must not be negative

!i = tensor<i32>
!f = tensor<f32>
!m = tensor<2x2xi32>
!huge = tensor<100000x100000xf32>
!q = tensor<2x!quant.uniform<u8:f32, 0.5:128>>

// CHECK-LABEL: @limit
// ALL-NEXT: dense<{{\[}}[1, 3], [2, 4]]>
// FEW: stablehlo.transpose
// CHECK-NEXT: dense<3> : tensor<1x1xi32>
// CHECK-NEXT: return
func.func @limit() -> (!m, tensor<1x1xi32>) {
  %weights = stablehlo.constant dense<[[1, 2], [3, 4]]> : !m
  %0 = stablehlo.transpose %weights, dims = [1, 0] : (!m) -> !m
  %1 = stablehlo.slice %weights [1:2, 0:1] : (!m) -> tensor<1x1xi32>
  return %0, %1 : !m, tensor<1x1xi32>
}

// CHECK-LABEL: @splats_of_any_size
// ALL-NEXT: dense<3.000000e+00> : tensor<100000x100000xf32>
// FEW-NEXT: dense<9.000000e+00> : tensor<100000x100000xf32>
// FEW-NEXT: stablehlo.sqrt
// CHECK-NEXT: return
func.func @splats_of_any_size() -> !huge {
  %nine = stablehlo.constant dense<9.0> : !f
  %0 = stablehlo.broadcast_in_dim %nine, dims = [] : (!f) -> !huge
  %1 = stablehlo.sqrt %0 : !huge
  return %1 : !huge
}

// CHECK-LABEL: @too_much_work
// CHECK: stablehlo.reduce
func.func @too_much_work() -> !f {
  %ones = stablehlo.constant dense<1.0> : !huge
  %zero = stablehlo.constant dense<0.0> : !f
  %0 = stablehlo.reduce(%ones init: %zero) applies stablehlo.add across dimensions = [0, 1] : (!huge, !f) -> !f
  return %0 : !f
}

// CHECK-LABEL: @every_type
// ALL-NEXT: value = dense<[-126, 124]> : tensor<2xi8>{{.*}}u8:f32
// ALL-NEXT: dense<(-3.000000e+00,4.000000e+00)>
// ALL-NEXT: dense<-2> : tensor<i4>
// ALL-NEXT: dense<4.000000e+00> : tensor<f8E4M3FN>
// ALL-NEXT: return
func.func @every_type() -> (!q, tensor<complex<f32>>, tensor<i4>, tensor<f8E4M3FN>) {
  %real = stablehlo.constant dense<[1.0, -2.0]> : tensor<2xf32>
  %0 = stablehlo.uniform_quantize %real : (tensor<2xf32>) -> !q
  %z = stablehlo.constant dense<(1.0, 2.0)> : tensor<complex<f32>>
  %1 = stablehlo.multiply %z, %z : tensor<complex<f32>>
  %seven = stablehlo.constant dense<7> : tensor<i4>
  %2 = stablehlo.add %seven, %seven : tensor<i4>
  %two = stablehlo.constant dense<2.0> : tensor<f8E4M3FN>
  %3 = chlo.square %two : tensor<f8E4M3FN> -> tensor<f8E4M3FN>
  return %0, %1, %2, %3 : !q, tensor<complex<f32>>, tensor<i4>, tensor<f8E4M3FN>
}

// CHECK-LABEL: @not_from_operands_alone
// CHECK-DAG: stablehlo.rng {{.*}}UNIFORM
// CHECK-DAG: stablehlo.rng_bit_generator
// CHECK-DAG: stablehlo.replica_id
// CHECK-DAG: stablehlo.optimization_barrier
// CHECK-DAG: stablehlo.custom_call @Sharding
// CHECK-DAG: stablehlo.collective_permute
func.func @not_from_operands_alone() -> (!f, !i, tensor<ui32>, !f, !f, !f) {
  %one = stablehlo.constant dense<1.0> : !f
  %shape = stablehlo.constant dense<> : tensor<0xi64>
  %key = stablehlo.constant dense<1> : tensor<2xui64>
  %0 = stablehlo.rng %one, %one, %shape, distribution = UNIFORM : (!f, !f, tensor<0xi64>) -> !f
  %1:2 = stablehlo.rng_bit_generator %key, algorithm = THREE_FRY : (tensor<2xui64>) -> (tensor<2xui64>, !i)
  %2 = stablehlo.replica_id : tensor<ui32>
  %3 = stablehlo.optimization_barrier %one : !f
  %4 = stablehlo.custom_call @Sharding(%one) : (!f) -> !f
  %5 = "stablehlo.collective_permute"(%one) {source_target_pairs = dense<[[0, 1]]> : tensor<1x2xi64>} : (!f) -> !f
  return %0, %1#1, %2, %3, %4, %5 : !f, !i, tensor<ui32>, !f, !f, !f
}

// The second loop is too long, and the third never ends.
// CHECK-LABEL: @loops
// CHECK: %[[POWER:.*]] = stablehlo.constant dense<1024>
// CHECK-COUNT-2: stablehlo.while
// CHECK: return %[[POWER]],
func.func @loops() -> (!i, !i, !i) {
  %zero = stablehlo.constant dense<0> : !i
  %one = stablehlo.constant dense<1> : !i
  %ten = stablehlo.constant dense<10> : !i
  %most = stablehlo.constant dense<2000000000> : !i
  %0:2 = stablehlo.while(%n = %zero, %power = %one) : !i, !i cond {
    %more = stablehlo.compare LT, %n, %ten : (!i, !i) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    %next = stablehlo.add %n, %one : !i
    %twice = stablehlo.add %power, %power : !i
    stablehlo.return %next, %twice : !i, !i
  }
  %1 = stablehlo.while(%n = %zero) : !i cond {
    %more = stablehlo.compare LT, %n, %most : (!i, !i) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    %next = stablehlo.add %n, %one : !i
    stablehlo.return %next : !i
  }
  %2 = stablehlo.while(%n = %zero) : !i cond {
    %more = stablehlo.compare NE, %n, %one : (!i, !i) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    %next = stablehlo.add %n, %ten : !i
    stablehlo.return %next : !i
  }
  return %0#1, %1, %2 : !i, !i, !i
}
