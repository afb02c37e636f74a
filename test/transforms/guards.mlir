// RUN: hlokit-opt %s --inline --canonicalize --cse --symbol-dce | hlokit-translate --serialize | hlokit-opt | FileCheck %s --check-prefix=KEPT
// RUN: hlokit-opt %s --hlokit-strip-guards | FileCheck %s --check-prefix=STRIPPED --implicit-check-not=guard --implicit-check-not=compare
// RUN: hlokit-opt %s --hlokit-isolate-guards | FileCheck %s --check-prefix=ALONE --implicit-check-not=negate
// RUN: hlokit-opt %s --stablehlo-refine-arguments='types=tensor<3xf32>' --stablehlo-refine-shapes | FileCheck %s --check-prefix=STRIPPED --implicit-check-not=guard
// RUN: not hlokit-opt %s --stablehlo-refine-arguments='types=tensor<5xf32>' --stablehlo-refine-shapes 2>&1 | FileCheck %s --check-prefix=FAILS
// RUN: not hlokit-translate --interpret %s --args='[dense<1.0> : tensor<5xf32>]' 2>&1 | FileCheck %s --check-prefix=FAILS
// RUN: hlokit-translate --interpret %s --args='[dense<1.0> : tensor<1xf32>]' | FileCheck %s --check-prefix=HOLDS

// KEPT: call @hlokit.guard.1({{.*}}) {hlokit.guard = "x has {0} rows, not {1}"}
// STRIPPED: stablehlo.negate
// ALONE: func.func @main(%arg0: tensor<?xf32>) {
// ALONE: call @hlokit.guard.1
// FAILS: error: {{.*}}failed: x has 5 rows, not {1}
// HOLDS: -1
func.func @main(%x: tensor<?xf32>) -> tensor<?xf32> {
  func.call @check(%x) : (tensor<?xf32>) -> ()
  %y = stablehlo.negate %x : tensor<?xf32>
  return %y : tensor<?xf32>
}

func.func private @check(%x: tensor<?xf32>) {
  %size = stablehlo.get_dimension_size %x, dim = 0 : (tensor<?xf32>) -> tensor<i32>
  %rows = stablehlo.convert %size : (tensor<i32>) -> tensor<i64>
  %limit = stablehlo.constant dense<4> : tensor<i64>
  %fits = stablehlo.compare LT, %rows, %limit : (tensor<i64>, tensor<i64>) -> tensor<i1>
  func.call @hlokit.guard.1(%fits, %rows) {hlokit.guard = "x has {0} rows, not {1}"} : (tensor<i1>, tensor<i64>) -> ()
  return
}

func.func private @hlokit.guard.1(%holds: tensor<i1>, %number: tensor<i64>) {
  return
}
