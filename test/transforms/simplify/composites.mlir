// RUN: hlokit-opt %s --stablehlo-target-independent-optimization --mlir-print-debuginfo --mlir-print-local-scope \
// RUN:   | FileCheck %s --implicit-check-not=@outer_b --implicit-check-not=@inner_b

!t = tensor<2x2xf32>

// CHECK-LABEL: @main
// CHECK: "a.outer" %{{.*}} {decomposition = @outer_a}
// CHECK-NEXT: "a.outer" %0 {decomposition = @outer_a}
// CHECK-NEXT: "a.other" %1 {decomposition = @sharded}
func.func @main() -> !t {
  %c = stablehlo.constant dense<1.0> : !t
  %0 = stablehlo.composite "a.outer" %c {decomposition = @outer_a} : (!t) -> !t
  %1 = stablehlo.composite "a.outer" %0 {decomposition = @outer_b} : (!t) -> !t
  %2 = stablehlo.composite "a.other" %1 {decomposition = @sharded} : (!t) -> !t
  return %2 : !t
}

// CHECK-LABEL: func private @outer_a
func.func private @outer_a(%x: !t) -> !t {
  %0 = stablehlo.composite "a.inner" %x {decomposition = @inner_a} : (!t) -> !t
  return %0 : !t
}

func.func private @outer_b(%x: !t) -> !t {
  %0 = stablehlo.composite "a.inner" %x {decomposition = @inner_b} : (!t) -> !t
  return %0 : !t
}

// CHECK-LABEL: func private @inner_a
// CHECK-NEXT: stablehlo.tanh %arg0 {{.*}} loc("tanh")
// CHECK-NEXT: return
func.func private @inner_a(%x: !t) -> !t {
  %0 = stablehlo.transpose %x, dims = [1, 0] : (!t) -> !t
  %1 = stablehlo.tanh %0 : !t loc("tanh")
  %2 = stablehlo.transpose %1, dims = [1, 0] : (!t) -> !t
  return %2 : !t
}

func.func private @inner_b(%x: !t) -> !t {
  %one = stablehlo.constant dense<1.0> : !t
  %0 = stablehlo.multiply %x, %one : !t
  %1 = stablehlo.tanh %0 : !t loc("tanh")
  return %1 : !t
}

// CHECK-LABEL: func private @sharded
func.func private @sharded(%x: !t {mhlo.sharding = "{replicated}"}) -> !t {
  %0 = stablehlo.tanh %x : !t
  return %0 : !t
}
