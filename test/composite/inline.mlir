// RUN: hlokit-opt %s --hlokit-inline-composites | FileCheck %s --implicit-check-not=@outer --implicit-check-not=stablehlo.composite
// RUN: hlokit-opt %s --hlokit-inline-composites=only=t.outer | FileCheck %s --check-prefix=OUTER
// RUN: hlokit-opt %s --hlokit-inline-composites=except=t.inner | FileCheck %s --check-prefix=OUTER
// RUN: hlokit-opt %s --hlokit-inline-composites --mlir-print-debuginfo --mlir-print-local-scope | FileCheck %s --check-prefix=WHERE
// RUN: hlokit-opt %s --stablehlo-legalize-composite-to-call=except=t.inner | FileCheck %s --check-prefix=CALL
// RUN: hlokit-opt %s --pass-pipeline='builtin.module(func.func(stablehlo-legalize-composite-to-call{except=t.inner}))' | FileCheck %s --check-prefix=CALL

// CHECK-LABEL: @main
// CHECK-NEXT:    %0 = stablehlo.tanh %arg0
// CHECK-NEXT:    %1 = call @inner(%0)
// CHECK-NEXT:    return %1, %arg0
// CHECK:       private @inner
// OUTER-LABEL: @main
// OUTER-NEXT:    stablehlo.composite "t.inner" %arg0
// WHERE:         stablehlo.tanh {{.*}} loc(callsite("curve" at "use"))
// CALL-LABEL:  @main
// CALL-NEXT:     call @outer(%arg0)
// CALL:          stablehlo.composite "t.inner"
func.func @main(%x: tensor<f32>) -> (tensor<f32>, tensor<f32>) {
  %0:2 = stablehlo.composite "t.outer" %x {decomposition = @outer} : (tensor<f32>) -> (tensor<f32>, tensor<f32>) loc("use")
  return %0#0, %0#1 : tensor<f32>, tensor<f32>
}

func.func private @outer(%x: tensor<f32>) -> (tensor<f32>, tensor<f32>) {
  %0 = stablehlo.composite "t.inner" %x {decomposition = @inner} : (tensor<f32>) -> tensor<f32>
  %1 = call @inner(%0) : (tensor<f32>) -> tensor<f32>
  return %1, %x : tensor<f32>, tensor<f32>
}

func.func private @inner(%x: tensor<f32>) -> tensor<f32> {
  %0 = stablehlo.tanh %x : tensor<f32> loc("curve")
  return %0 : tensor<f32>
}
