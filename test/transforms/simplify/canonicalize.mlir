// The ops' own folders.

// RUN: hlokit-opt %s --canonicalize | FileCheck %s

!i = tensor<i32>
!v = tensor<4xi32>

// CHECK-LABEL: @cheap
// CHECK-NEXT: %[[TWO:.*]] = stablehlo.constant dense<2>
// CHECK-NEXT: return %[[TWO]], %arg0
func.func @cheap(%x: !v) -> (!i, !v) {
  %one = stablehlo.constant dense<1> : !i
  %0 = stablehlo.add %one, %one : !i
  %1 = stablehlo.reshape %x : (!v) -> !v
  return %0, %1 : !i, !v
}

// CHECK-LABEL: @no_larger_and_no_loss
// CHECK: stablehlo.iota
// CHECK-NEXT: stablehlo.broadcast_in_dim
// CHECK-NEXT: stablehlo.reshape %arg0 {mhlo.sharding
func.func @no_larger_and_no_loss(%x: !v) -> (!v, tensor<4x4xi32>, !v) {
  %row = stablehlo.constant dense<[1, 2, 3, 4]> : !v
  %0 = stablehlo.iota dim = 0 : !v
  %1 = stablehlo.broadcast_in_dim %row, dims = [0] : (!v) -> tensor<4x4xi32>
  %2 = stablehlo.reshape %x {mhlo.sharding = "{replicated}"} : (!v) -> !v
  return %0, %1, %2 : !v, tensor<4x4xi32>, !v
}

// CHECK-LABEL: @constants_stay_inside
// CHECK: stablehlo.sort
// CHECK-NEXT: ^bb0
// CHECK-NEXT: stablehlo.constant dense<7>
func.func @constants_stay_inside(%x: !v) -> (!v, !i) {
  %outside = stablehlo.constant dense<7> : !i
  %0 = "stablehlo.sort"(%x) ({
  ^bb0(%a: !i, %b: !i):
    %seven = stablehlo.constant dense<7> : !i
    %low = stablehlo.and %a, %seven : !i
    %other = stablehlo.and %b, %seven : !i
    %less = stablehlo.compare LT, %low, %other : (!i, !i) -> tensor<i1>
    stablehlo.return %less : tensor<i1>
  }) : (!v) -> !v
  return %0, %outside : !v, !i
}
