// RUN: sed -Ef %S/inputs/markers.sed %s | hlokit-opt --split-input-file --verify-diagnostics --hlokit-build-composites > %t
// RUN: FileCheck %s --implicit-check-not=mark_tensor < %t
// RUN: hlokit-opt --split-input-file --hlokit-build-composites %t | diff - %t

// CHECK-LABEL: @nested
// CHECK-NEXT:    %0:2 = stablehlo.composite "t.outer" %arg1, %arg0 {decomposition = @t.outer.impl}
// CHECK-NEXT:    return %0#1
// CHECK:       private @t.inner.impl(
// CHECK-NEXT:    stablehlo.tanh
// CHECK:       private @t.outer.impl(
// CHECK-NEXT:    %0 = stablehlo.subtract %arg0, %arg1
// CHECK-NEXT:    %1 = stablehlo.composite "t.inner" %0
// CHECK-NEXT:    return %0, %1
func.func @nested(%x: T, %y: T) -> T {
  %b = input t.outer 1 %x
  %a = input t.outer 0 %y
  %0 = stablehlo.subtract %a, %b : T
  %c = input t.inner 0 %0
  %1 = stablehlo.tanh %c : T
  %d = output t.inner 0 %1
  %f = output t.outer 1 %d
  %e = output t.outer 0 %0
  return %f : T
}

// -----

// CHECK-LABEL: @sharing
// CHECK-NEXT:    decomposition = @t.f.impl}
// CHECK-NEXT:    decomposition = @t.f.impl_0}
// CHECK-NEXT:    decomposition = @t.f.impl}
func.func @sharing(%x: T) -> T {
  %a = input t.f 0 %x
  %0 = stablehlo.tanh %a : T
  %b = output t.f 0 %0
  %c = input t.f 0 %b
  %1 = stablehlo.sine %c : T
  %d = output t.f 0 %1
  %e = input t.f 0 %d
  %2 = stablehlo.tanh %e : T
  %f = output t.f 0 %2
  return %f : T
}

// -----

// Constants are cloned in; earlier values and those that a region captures trail.
// CHECK-LABEL: @outside_values
// CHECK-NEXT:    %0 = stablehlo.sine %arg1
// CHECK-NEXT:    stablehlo.composite "t.f" %arg0, %arg2, %0, %arg1 {
// CHECK:       private @t.f.impl
// CHECK-NEXT:    stablehlo.constant dense<2.0
func.func @outside_values(%x: T, %w: T, %p: tensor<i1>) -> T {
  %two = stablehlo.constant dense<2.0> : T
  %early = stablehlo.sine %w : T
  %a = input t.f 0 %x
  %0 = stablehlo.multiply %a, %two : T
  %1 = "stablehlo.if"(%p) ({
    %2 = stablehlo.add %0, %early : T
    stablehlo.return %2 : T
  }, {
    stablehlo.return %w : T
  }) : (tensor<i1>) -> T
  %b = output t.f 0 %1
  return %b : T
}

// -----

// CHECK-LABEL: @user_before_last_input
// CHECK-NEXT:    %0 = stablehlo.cosine %arg1
// CHECK-NEXT:    %1:2 = stablehlo.composite "t.f" %arg0, %0
// CHECK-NEXT:    stablehlo.negate %1#0
func.func @user_before_last_input(%x: T, %y: T) -> (T, T) {
  %a = input t.f 0 %x
  %b = output t.f 0 %a
  %0 = stablehlo.negate %b : T
  %1 = stablehlo.cosine %y : T
  %c = input t.f 1 %1
  %d = output t.f 1 %c
  return %0, %d : T, T
}

// -----

// An inner boundary stays inside though one of its outputs, or all, are unused.
// CHECK-LABEL: @unused_inner_outputs
// CHECK-NEXT:    stablehlo.composite "t.outer"
// CHECK-NEXT:    return
// CHECK:       private @t.outer.impl
// CHECK:         stablehlo.composite "t.dead"
// CHECK-NEXT:    :2 = stablehlo.composite "t.inner"
func.func @unused_inner_outputs(%x: T) -> T {
  %a = input t.outer 0 %x
  %0 = stablehlo.tanh %a : T
  %dead = stablehlo.sine %0 : T
  %f = input t.dead 0 %0
  %g = output t.dead 0 %f
  %b = input t.inner 0 %0
  %c = output t.inner 0 %b
  %d = output t.outer 0 %c
  %e = output t.inner 1 %b
  return %d : T
}

// -----

// A call of a pure function may be repeated.
// CHECK-LABEL: @leak
// CHECK-NEXT:    %0 = call @pure(%arg0)
// CHECK-NEXT:    %1 = stablehlo.composite "t.f" %arg0
// CHECK-NEXT:    return %1, %0
func.func @leak(%x: T) -> (T, T) {
  %a = input t.f 0 %x
  // expected-warning @+1 {{boundary 't.f' has a value that is used outside it}}
  %0 = call @pure(%a) : (T) -> T
  %1 = stablehlo.sine %0 : T
  %b = output t.f 0 %1
  return %b, %0 : T, T
}
func.func private @pure(%x: T) -> T {
  %0 = stablehlo.tanh %x : T
  return %0 : T
}

// -----

// CHECK-LABEL: @effects_keep_their_order
// CHECK-NEXT:    @first
// CHECK-NEXT:    stablehlo.composite "t.f"
// CHECK-NEXT:    @third
// CHECK:       private @t.f.impl
// CHECK-NEXT:    @second
func.func @effects_keep_their_order(%x: T) -> T {
  %a = input t.f 0 %x
  stablehlo.custom_call @first() {has_side_effect = true} : () -> ()
  %0 = stablehlo.custom_call @second(%a) {has_side_effect = true} : (T) -> T
  stablehlo.custom_call @third() {has_side_effect = true} : () -> ()
  %b = output t.f 0 %0
  return %b : T
}

// -----

// CHECK-LABEL: @incomplete
// CHECK-NEXT:    %0 = stablehlo.composite "t.gap" %arg0 {
// CHECK-NEXT:    return %0
func.func @incomplete(%x: T) -> T {
  // expected-warning @+1 {{boundary 't.open' has no output}}
  %a = input t.open 0 %x
  %b = input t.gap 3 %a
  // expected-warning @+1 {{boundary 't.gap' leaves out a position}}
  %c = output t.gap 0 %b
  return %c : T
}

// -----

// CHECK-LABEL: @attributes
// CHECK-NEXT:    {empty = [], inner = {on = true}, mixed = [1, 2.500000e+00 : f32, "a-b"], n = -2 : i64,
// CHECK-SAME:    sizes = dense<[-1, 2]> : tensor<2xi64>, tiny = dense<[-1.000000e+00, 2.500000e-01]> : tensor<2xf32>, x = -2.000000e+00 : f32}
func.func @attributes(%x: T) -> T {
  %a = input t.f 0 %x {"ignored": 1}
  %b = output t.f 0 %a {"n": -2, "x": -2.0, "sizes": [-1, 2], "tiny": [-1.0, 25e-2], "mixed": [1, 2.5, "a-b"], "inner": {"on": true}, "empty": [], "none": null}, "version": 7
  // CHECK-SAME: version = 7 : i32
  return %b : T
}
