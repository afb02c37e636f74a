// MLIR's own passes remove and merge what is pure, and nothing else.

// RUN: hlokit-opt %s --cse | FileCheck %s --check-prefixes=CHECK,CSE
// RUN: hlokit-opt %s --pass-pipeline='builtin.module(func.func(cse))' | FileCheck %s --check-prefixes=CHECK,CSE
// RUN: hlokit-opt %s --canonicalize | FileCheck %s --check-prefixes=CHECK,FOLD
// RUN: hlokit-opt %s --inline | FileCheck %s --check-prefixes=CHECK,FOLD,INLINE
// RUN: hlokit-opt %s --symbol-dce | FileCheck %s --check-prefix=SYMBOLS --implicit-check-not=@unused

!t = tensor<f32>

// CHECK-LABEL: @dead_and_pure
// CHECK-NEXT: return
func.func @dead_and_pure(%x: !t, %row: tensor<4xf32>) {
  %0 = stablehlo.reduce(%row init: %x) applies stablehlo.add across dimensions = [0] : (tensor<4xf32>, !t) -> !t
  %1 = stablehlo.custom_call @kernel(%x) : (!t) -> !t
  %2 = stablehlo.composite "a.pure" %x {decomposition = @pure} : (!t) -> !t
  %3 = stablehlo.composite "a.nested" %x {decomposition = @calls_pure} : (!t) -> !t
  %4 = chlo.erf %x : !t -> !t
  return
}

// CHECK-LABEL: @dead_with_effects
// CHECK-COUNT-2: stablehlo.rng
// CHECK-COUNT-2: @log
// CHECK-COUNT-2: @CreateBuffer
// CHECK-COUNT-2: stablehlo.outfeed
// CHECK-COUNT-2: stablehlo.collective_permute
// CHECK-COUNT-2: "a.noisy"
// CHECK: "a.nested"
// CHECK: "a.endless"
// CHECK: "a.external"
// CHECK: "a.region"
// CHECK: stablehlo.if
func.func @dead_with_effects(%x: !t, %p: tensor<i1>, %shape: tensor<0xi64>, %token: !stablehlo.token) {
  %0 = stablehlo.rng %x, %x, %shape, distribution = UNIFORM : (!t, !t, tensor<0xi64>) -> !t
  %1 = stablehlo.rng %x, %x, %shape, distribution = UNIFORM : (!t, !t, tensor<0xi64>) -> !t
  stablehlo.custom_call @log(%x) {has_side_effect = true} : (!t) -> ()
  stablehlo.custom_call @log(%x) {has_side_effect = true} : (!t) -> ()
  %2 = stablehlo.custom_call @CreateBuffer() : () -> memref<f32>
  %3 = stablehlo.custom_call @CreateBuffer() : () -> memref<f32>
  %4 = "stablehlo.outfeed"(%x, %token) : (!t, !stablehlo.token) -> !stablehlo.token
  %5 = "stablehlo.outfeed"(%x, %token) : (!t, !stablehlo.token) -> !stablehlo.token
  %6 = "stablehlo.collective_permute"(%x) {source_target_pairs = dense<[[0, 1]]> : tensor<1x2xi64>} : (!t) -> !t
  %7 = "stablehlo.collective_permute"(%x) {source_target_pairs = dense<[[0, 1]]> : tensor<1x2xi64>} : (!t) -> !t
  %8 = stablehlo.composite "a.noisy" %x {decomposition = @noisy} : (!t) -> !t
  %9 = stablehlo.composite "a.noisy" %x {decomposition = @noisy} : (!t) -> !t
  %10 = stablehlo.composite "a.nested" %x {decomposition = @holds_noisy} : (!t) -> !t
  %11 = stablehlo.composite "a.endless" %x {decomposition = @endless} : (!t) -> !t
  %12 = stablehlo.composite "a.external" %x {decomposition = @external} : (!t) -> !t
  %13 = stablehlo.composite "a.region" %x ({
    stablehlo.custom_call @log(%x) {has_side_effect = true} : (!t) -> ()
    stablehlo.return
  }) {decomposition = @pure} : (!t) -> !t
  "stablehlo.if"(%p) ({
    stablehlo.custom_call @log(%x) {has_side_effect = true} : (!t) -> ()
    stablehlo.return
  }, { stablehlo.return }) : (tensor<i1>) -> ()
  return
}

// CHECK-LABEL: @equal_composites
// CSE: return %0, %0, %1
func.func @equal_composites(%x: !t) -> (!t, !t, !t) {
  %0 = stablehlo.composite "a.pure" %x {decomposition = @pure} : (!t) -> !t
  %1 = stablehlo.composite "a.pure" %x {decomposition = @pure} : (!t) -> !t
  %2 = stablehlo.composite "a.pure" %x {decomposition = @pure, version = 1 : i32} : (!t) -> !t
  return %0, %1, %2 : !t, !t, !t
}

// The same bits under two scales are two constants.
// CHECK-LABEL: @quantized_constants
// CHECK-COUNT-2: stablehlo.constant
func.func @quantized_constants() -> (tensor<!quant.uniform<i8:f32, 0.5>>, tensor<!quant.uniform<i8:f32, 2.0>>) {
  %0 = stablehlo.constant() {value = dense<1> : tensor<i8>} : () -> tensor<!quant.uniform<i8:f32, 0.5>>
  %1 = stablehlo.constant() {value = dense<1> : tensor<i8>} : () -> tensor<!quant.uniform<i8:f32, 2.0>>
  return %0, %1 : tensor<!quant.uniform<i8:f32, 0.5>>, tensor<!quant.uniform<i8:f32, 2.0>>
}

// CHECK-LABEL: @index_out_of_range
// FOLD-NEXT: %0 = stablehlo.negate %arg0
// FOLD-NEXT: return %0
func.func @index_out_of_range(%x: !t) -> !t {
  %index = stablehlo.constant dense<-1> : tensor<i32>
  %0 = "stablehlo.case"(%index) ({ stablehlo.return %x : !t }, {
    %negated = stablehlo.negate %x : !t
    stablehlo.return %negated : !t
  }) : (tensor<i32>) -> !t
  return %0 : !t
}

// CHECK-LABEL: @calls_in_a_loop
// INLINE: } do {
// INLINE-NEXT: %[[ERF:.*]] = chlo.erf %iterArg
// INLINE-NEXT: stablehlo.return %[[ERF]]
func.func @calls_in_a_loop(%x: !t, %p: tensor<i1>) -> !t {
  %0 = stablehlo.while(%it = %x) : !t cond { stablehlo.return %p : tensor<i1> } do {
    %next = func.call @ends_in_stablehlo_return(%it) : (!t) -> !t
    stablehlo.return %next : !t
  }
  stablehlo.custom_call @apply() {called_computations = [@callback], has_side_effect = true} : () -> ()
  return %0 : !t
}

func.func private @ends_in_stablehlo_return(%x: !t) -> !t {
  %0 = chlo.erf %x : !t -> !t
  stablehlo.return %0 : !t
}

// SYMBOLS: func private @pure
func.func private @pure(%x: !t) -> !t {
  return %x : !t
}

// SYMBOLS: func private @calls_pure
func.func private @calls_pure(%x: !t) -> !t {
  %0 = call @pure(%x) : (!t) -> !t
  return %0 : !t
}

// SYMBOLS: func private @noisy
// INLINE: func private @noisy
func.func private @noisy(%x: !t) -> !t {
  stablehlo.custom_call @log(%x) {has_side_effect = true} : (!t) -> ()
  return %x : !t
}

func.func private @holds_noisy(%x: !t) -> !t {
  %0 = stablehlo.composite "a.noisy" %x {decomposition = @noisy} : (!t) -> !t
  return %0 : !t
}

func.func private @endless(%x: !t) -> !t {
  %0 = stablehlo.composite "a.endless" %x {decomposition = @endless} : (!t) -> !t
  return %0 : !t
}

func.func private @external(!t) -> !t

// SYMBOLS: func private @callback
// INLINE: func private @callback
func.func private @callback() {
  return
}

func.func private @unused() {
  return
}
