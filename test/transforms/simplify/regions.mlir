// RUN: hlokit-opt %s --stablehlo-target-independent-optimization | FileCheck %s --check-prefixes=CHECK,WARY
// RUN: hlokit-opt %s --stablehlo-target-independent-optimization=assume-no-undeclared-side-effects=true \
// RUN:   | FileCheck %s --check-prefixes=CHECK,TRUSTING

!i = tensor<i32>
!p = tensor<i1>
!v = tensor<4xi32>

// Of five values, one is a second counter, one never changes and one feeds only itself.
// CHECK-LABEL: @loop_values
// CHECK: %0:2 = stablehlo.while(%[[N:.*]] = %{{.*}}, %[[SUM:.*]] = %arg1)
// CHECK: %[[TERM:.*]] = stablehlo.multiply %[[N]], %arg0
// CHECK-NEXT: stablehlo.add %[[SUM]], %[[TERM]]
// CHECK-NEXT: stablehlo.return
// CHECK: return %0#1, %arg0
func.func @loop_values(%x: !i, %y: !i) -> (!i, !i) {
  %zero = stablehlo.constant dense<0> : !i
  %one = stablehlo.constant dense<1> : !i
  %0:5 = stablehlo.while(%n = %zero, %twin = %zero, %fixed = %x, %sum = %y, %dead = %y) : !i, !i, !i, !i, !i cond {
    %more = stablehlo.compare LT, %n, %fixed : (!i, !i) -> !p
    stablehlo.return %more : !p
  } do {
    %next = stablehlo.add %n, %one : !i
    %also = stablehlo.add %twin, %one : !i
    %term = stablehlo.multiply %twin, %fixed : !i
    %total = stablehlo.add %sum, %term : !i
    %square = stablehlo.multiply %dead, %dead : !i
    stablehlo.return %next, %also, %fixed, %total, %square : !i, !i, !i, !i, !i
  }
  return %0#3, %0#2 : !i, !i
}

// CHECK-LABEL: @may_never_end
// CHECK: %0 = stablehlo.while
// CHECK: return %0
func.func @may_never_end(%x: !i, %p: !p) -> !i {
  %0 = stablehlo.while(%fixed = %x) : !i cond { stablehlo.return %p : !p } do { stablehlo.return %fixed : !i }
  return %0 : !i
}

// CHECK-LABEL: @side_effects
// CHECK: stablehlo.while
// CHECK-NEXT: cond
// CHECK-NEXT: @in_condition
// CHECK: stablehlo.while
// CHECK: stablehlo.multiply
// CHECK-NEXT: @in_body
// WARY: call @external
// TRUSTING-NOT: call @external
// CHECK: {{^}} return
func.func @side_effects(%x: !i, %p: !p) {
  %false = stablehlo.constant dense<false> : !p
  %0 = stablehlo.while(%n = %x) : !i cond {
    stablehlo.custom_call @in_condition() {has_side_effect = true} : () -> ()
    stablehlo.return %false : !p
  } do { stablehlo.return %n : !i }
  %1 = stablehlo.while(%n = %x) : !i cond { stablehlo.return %p : !p } do {
    %next = stablehlo.multiply %n, %n : !i
    stablehlo.custom_call @in_body(%next) {has_side_effect = true} : (!i) -> ()
    stablehlo.return %next : !i
  }
  %2 = stablehlo.while(%n = %x) : !i cond { stablehlo.return %p : !p } do {
    %next = func.call @external(%n) : (!i) -> !i
    stablehlo.return %next : !i
  }
  return
}

func.func private @external(!i) -> !i

// CHECK-LABEL: @known_course
// CHECK-NEXT: %0 = stablehlo.not %arg0
// CHECK-NEXT: return %0
func.func @known_course(%x: !i) -> !i {
  %false = stablehlo.constant dense<false> : !p
  %0 = "stablehlo.if"(%false) ({
    stablehlo.custom_call @never() {has_side_effect = true} : () -> ()
    stablehlo.return %x : !i
  }, {
    %flipped = stablehlo.not %x : !i
    stablehlo.return %flipped : !i
  }) : (!p) -> !i
  %1 = stablehlo.while(%n = %0) : !i cond { stablehlo.return %false : !p } do {
    stablehlo.custom_call @never() {has_side_effect = true} : () -> ()
    stablehlo.return %x : !i
  }
  return %1 : !i
}

// The key stays, although its result is unused.
// CHECK-LABEL: @sort
// CHECK-NEXT: %0:2 = "stablehlo.sort"(%arg0, %arg2)
// CHECK: return %0#1
func.func @sort(%key: !v, %unused: !v, %wanted: !v) -> !v {
  %0:3 = "stablehlo.sort"(%key, %unused, %wanted) ({
  ^bb0(%a: !i, %b: !i, %c: !i, %d: !i, %e: !i, %f: !i):
    %less = stablehlo.compare LT, %a, %b : (!i, !i) -> !p
    stablehlo.return %less : !p
  }) : (!v, !v, !v) -> (!v, !v, !v)
  return %0#2 : !v
}

// CHECK-LABEL: @reduce
// CHECK-NEXT: %0:2 = stablehlo.reduce(%arg0 init: %arg3), (%arg2 init: %arg3)
// CHECK: return %0#1
func.func @reduce(%needed: !v, %unused: !v, %wanted: !v, %start: !i) -> !i {
  %0:3 = stablehlo.reduce(%needed init: %start), (%unused init: %start), (%wanted init: %start)
      across dimensions = [0] : (!v, !v, !v, !i, !i, !i) -> (!i, !i, !i)
    reducer(%a: !i, %b: !i) (%c: !i, %d: !i) (%e: !i, %f: !i) {
      %most = stablehlo.maximum %a, %b : !i
      %sum = stablehlo.add %c, %d : !i
      %greater = stablehlo.compare GT, %a, %b : (!i, !i) -> !p
      %picked = stablehlo.select %greater, %e, %f : !p, !i
      stablehlo.return %most, %sum, %picked : !i, !i, !i
    }
  return %0#2 : !i
}

// CHECK-LABEL: @one_element
// CHECK: %0 = stablehlo.reshape %arg0
// CHECK-NEXT: %1 = stablehlo.reduce
func.func @one_element(%x: tensor<4x1xi32>) -> (!v, !v) {
  %zero = stablehlo.constant dense<0> : !i
  %0 = stablehlo.reduce(%x init: %zero) applies stablehlo.add across dimensions = [1] : (tensor<4x1xi32>, !i) -> !v
  %1 = stablehlo.reduce(%x init: %zero) applies stablehlo.maximum across dimensions = [1] : (tensor<4x1xi32>, !i) -> !v
  return %0, %1 : !v, !v
}
