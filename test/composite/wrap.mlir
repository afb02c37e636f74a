// DEFINE: %{wrap} = hlokit-opt --stablehlo-wrap-in-composite='op-names=stablehlo.add,stablehlo.sort,stablehlo.while,stablehlo.constant version=2'
// RUN: %{wrap} %s > %t
// RUN: FileCheck %s < %t
// RUN: %{wrap} %t | diff - %t
// RUN: hlokit-opt %s --stablehlo-wrap-in-composite='op-names=stablehlo.compare namespace=acme skip-reducers' | FileCheck %s --check-prefix=SPARED
// RUN: not hlokit-opt %s --stablehlo-wrap-in-composite=op-names=stablehlo.ad 2>&1 | FileCheck %s --check-prefix=UNKNOWN
// RUN: not hlokit-opt %s --stablehlo-wrap-in-composite=op-names=add 2>&1 | FileCheck %s --check-prefix=UNKNOWN
// RUN: not hlokit-opt %s --stablehlo-wrap-in-composite=op-names=stablehlo.return 2>&1 | FileCheck %s --check-prefix=TERMINATOR
// RUN: not hlokit-opt %s --stablehlo-wrap-in-composite='op-names=stablehlo.add namespace=a-b' 2>&1 | FileCheck %s --check-prefix=NAME

// UNKNOWN: is not an op; did you mean 'stablehlo.add'?
// TERMINATOR: 'stablehlo.return' is a terminator
// NAME: the name must have a namespace

// CHECK-LABEL: @shared
// CHECK-NEXT:    "stablehlo.add" %arg0, %arg0 {decomposition = @stablehlo.add.impl, version = 2 : i32}
// CHECK-NEXT:    "stablehlo.add" %0, %arg0 {decomposition = @stablehlo.add.impl,
// CHECK-NEXT:    "stablehlo.add" %1, %1 {composite_attributes = {t.note}, decomposition = @stablehlo.add.impl_0,
func.func @shared(%x: tensor<f32>) -> tensor<f32> {
  %0 = stablehlo.add %x, %x : tensor<f32>
  %1 = stablehlo.add %0, %x : tensor<f32>
  %2 = stablehlo.add %1, %1 {t.note} : tensor<f32>
  return %2 : tensor<f32>
}

// CHECK-LABEL: @captures
// CHECK-NEXT:    "stablehlo.sort" %arg0, %arg1 {composite_attributes = {dimension = 0 : i64
// CHECK-NEXT:    return
// SPARED-LABEL: @captures
// SPARED:         stablehlo.compare
func.func @captures(%x: tensor<4xf32>, %shift: tensor<f32>) -> tensor<4xf32> {
  %two = stablehlo.constant dense<2.0> : tensor<f32>
  %0 = "stablehlo.sort"(%x) ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %1 = stablehlo.add %a, %shift : tensor<f32>
    %2 = stablehlo.multiply %b, %two : tensor<f32>
    %3 = stablehlo.compare LT, %1, %2 : (tensor<f32>, tensor<f32>) -> tensor<i1>
    stablehlo.return %3 : tensor<i1>
  }) {dimension = 0 : i64} : (tensor<4xf32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: @loop
// CHECK-NEXT:    %0 = stablehlo.composite "stablehlo.constant" {composite_attributes = {value = dense<1.0
// CHECK-NEXT:    "stablehlo.while" %0, %arg0 {
// SPARED-LABEL: @loop
// SPARED:         stablehlo.composite "acme.compare"
func.func @loop(%limit: tensor<f32>) -> tensor<f32> {
  %one = stablehlo.constant dense<1.0> : tensor<f32>
  %0 = stablehlo.while(%i = %one) : tensor<f32> cond {
    %go = stablehlo.compare LT, %i, %limit : (tensor<f32>, tensor<f32>) -> tensor<i1>
    stablehlo.return %go : tensor<i1>
  } do {
    %next = stablehlo.add %i, %one : tensor<f32>
    stablehlo.return %next : tensor<f32>
  }
  return %0 : tensor<f32>
}

// CHECK-LABEL: private @stablehlo.sort.impl(%arg0: tensor<4xf32>, %arg1: tensor<f32>)
// CHECK-NEXT:    stablehlo.constant dense<2.0
// CHECK:         stablehlo.add %{{.*}}, %arg1

// CHECK-LABEL: private @stablehlo.while.impl(
// CHECK-NEXT:    stablehlo.constant dense<1.0
// CHECK:         stablehlo.add
