// RUN: hlokit-opt %s --stablehlo-target-independent-optimization | FileCheck %s --check-prefixes=CHECK,LOOSE
// RUN: hlokit-opt %s --stablehlo-target-independent-optimization=optimize-float=false \
// RUN:   | FileCheck %s --check-prefixes=CHECK,EXACT

!f = tensor<2xf32>
!i = tensor<2xi32>
!p = tensor<2xi1>
!z = tensor<2xcomplex<f32>>
!q = tensor<2x!quant.uniform<i8:f32, 0.5:3>>

// CHECK-LABEL: @integers
// CHECK-DAG: %[[ZERO:.*]] = stablehlo.constant dense<0>
// CHECK-DAG: %[[TRUE:.*]] = stablehlo.constant dense<true>
// CHECK-DAG: %[[LEAST:.*]] = stablehlo.minimum %arg0, %arg1
// CHECK-DAG: %[[SIX:.*]] = stablehlo.constant dense<6>
// CHECK-DAG: %[[SUM:.*]] = stablehlo.add %arg0, %[[SIX]]
// CHECK: return %[[ZERO]], %[[ZERO]], %[[TRUE]], %[[LEAST]], %[[SUM]]
func.func @integers(%x: !i, %y: !i) -> (!i, !i, !p, !i, !i) {
  %zero = stablehlo.constant dense<0> : !i
  %three = stablehlo.constant dense<3> : !i
  %0 = stablehlo.multiply %zero, %x : !i
  %1 = stablehlo.subtract %x, %x : !i
  %2 = stablehlo.compare EQ, %x, %x : (!i, !i) -> !p
  %less = stablehlo.compare LT, %x, %y : (!i, !i) -> !p
  %3 = stablehlo.select %less, %x, %y : !p, !i
  %more = stablehlo.add %three, %x : !i
  %4 = stablehlo.add %more, %three : !i
  return %0, %1, %2, %3, %4 : !i, !i, !p, !i, !i
}

// CHECK-LABEL: @nan_and_infinity
// CHECK: stablehlo.multiply
// CHECK-NEXT: stablehlo.subtract
// CHECK-NEXT: stablehlo.compare EQ
// CHECK-NEXT: stablehlo.compare LT
// CHECK-NEXT: stablehlo.select
// CHECK-NEXT: stablehlo.compare GT
// CHECK-NEXT: stablehlo.not
// CHECK-NEXT: stablehlo.multiply
func.func @nan_and_infinity(%x: !f, %y: !f, %z: !z) -> (!f, !f, !p, !f, !p, !z) {
  %zero = stablehlo.constant dense<0.0> : !f
  %one = stablehlo.constant dense<(1.0, 0.0)> : !z
  %0 = stablehlo.multiply %x, %zero : !f
  %1 = stablehlo.subtract %x, %x : !f
  %2 = stablehlo.compare EQ, %x, %x : (!f, !f) -> !p
  %less = stablehlo.compare LT, %x, %y : (!f, !f) -> !p
  %3 = stablehlo.select %less, %x, %y : !p, !f
  %greater = stablehlo.compare GT, %x, %y : (!f, !f) -> !p
  %4 = stablehlo.not %greater : !p
  %5 = stablehlo.multiply %z, %one : !z
  return %0, %1, %2, %3, %4, %5 : !f, !f, !p, !f, !p, !z
}

// CHECK-LABEL: @zero_signs
// CHECK: %[[SHOWN:.*]] = stablehlo.add %arg0
// CHECK-NEXT: %[[A:.*]] = stablehlo.divide %arg1, %[[SHOWN]]
// CHECK-NEXT: %[[ABS:.*]] = stablehlo.abs %arg0
// CHECK-NEXT: %[[B:.*]] = stablehlo.divide %arg1, %[[ABS]]
// CHECK-NEXT: %[[C:.*]] = stablehlo.divide %arg1, %arg0
// LOOSE-NEXT: return %[[A]], %[[B]], %[[C]], %arg1
// EXACT-NEXT: stablehlo.add %arg1
func.func @zero_signs(%x: !f, %y: !f) -> (!f, !f, !f, !f) {
  %zero = stablehlo.constant dense<0.0> : !f
  %negative = stablehlo.constant dense<-0.0> : !f
  %shown = stablehlo.add %x, %zero : !f
  %0 = stablehlo.divide %y, %shown : !f
  %abs = stablehlo.abs %x : !f
  %never = stablehlo.add %abs, %zero : !f
  %1 = stablehlo.divide %y, %never : !f
  %same = stablehlo.add %x, %negative : !f
  %2 = stablehlo.divide %y, %same : !f
  %3 = stablehlo.add %y, %zero : !f
  return %0, %1, %2, %3 : !f, !f, !f, !f
}

func.func @caller(%x: !f) -> !f {
  %0 = call @a_caller_may_divide(%x) : (!f) -> !f
  return %0 : !f
}

// CHECK-LABEL: func @a_caller_may_divide
// CHECK: stablehlo.add
func.func @a_caller_may_divide(%x: !f) -> !f {
  %zero = stablehlo.constant dense<0.0> : !f
  %0 = stablehlo.add %x, %zero : !f
  return %0 : !f
}

// CHECK-LABEL: @lossless_conversions
// CHECK-NEXT: %0 = stablehlo.convert %arg1 : (tensor<2xi32>) -> tensor<2xi8>
// CHECK-NEXT: return %arg0, %arg1, %0
func.func @lossless_conversions(%x: !f, %n: !i) -> (!f, !i, tensor<2xi8>) {
  %wide = stablehlo.convert %x : (!f) -> tensor<2xf64>
  %0 = stablehlo.convert %wide : (tensor<2xf64>) -> !f
  %real = stablehlo.convert %n : (!i) -> tensor<2xf64>
  %1 = stablehlo.convert %real : (tensor<2xf64>) -> !i
  %long = stablehlo.convert %n : (!i) -> tensor<2xi64>
  %2 = stablehlo.convert %long : (tensor<2xi64>) -> tensor<2xi8>
  return %0, %1, %2 : !f, !i, tensor<2xi8>
}

// CHECK-LABEL: @lossy_conversions
// CHECK-COUNT-8: stablehlo.convert
func.func @lossy_conversions(%x: !f, %n: !i) -> (!f, !i, tensor<2xi64>, tensor<2xi8>) {
  %narrow = stablehlo.convert %x : (!f) -> tensor<2xbf16>
  %0 = stablehlo.convert %narrow : (tensor<2xbf16>) -> !f
  %rounded = stablehlo.convert %n : (!i) -> !f
  %1 = stablehlo.convert %rounded : (!f) -> !i
  %unsigned = stablehlo.convert %n : (!i) -> tensor<2xui32>
  %2 = stablehlo.convert %unsigned : (tensor<2xui32>) -> tensor<2xi64>
  %real = stablehlo.convert %n : (!i) -> tensor<2xf64>
  %3 = stablehlo.convert %real : (tensor<2xf64>) -> tensor<2xi8>
  return %0, %1, %2, %3 : !f, !i, tensor<2xi64>, tensor<2xi8>
}

// A stored 0 is not the number 0, and negating clamps.
// CHECK-LABEL: @quantized
// CHECK: stablehlo.add %arg0
// CHECK-COUNT-2: stablehlo.negate
// CHECK-NEXT: return %0, %2, %arg0
func.func @quantized(%x: !q) -> (!q, !q, !q) {
  %stored = stablehlo.constant() {value = dense<0> : tensor<2xi8>} : () -> !q
  %0 = stablehlo.add %x, %stored : !q
  %negated = stablehlo.negate %x : !q
  %1 = stablehlo.negate %negated : !q
  %2 = stablehlo.reshape %x : (!q) -> !q
  return %0, %1, %2 : !q, !q, !q
}

// CHECK-LABEL: @another_order
// CHECK: stablehlo.select
func.func @another_order(%x: !i, %y: !i) -> !i {
  %less = stablehlo.compare LT, %x, %y, UNSIGNED : (!i, !i) -> !p
  %0 = stablehlo.select %less, %x, %y : !p, !i
  return %0 : !i
}
