// RUN: hlokit-opt %s --stablehlo-check-shape-assertions --split-input-file --verify-diagnostics | FileCheck %s
// RUN: hlokit-opt %s --stablehlo-check-shape-assertions=enable-shape-assertions=false | not grep custom_call

// CHECK-LABEL: @holds
// CHECK-NEXT: return
func.func @holds() {
  %true = stablehlo.constant dense<true> : tensor<i1>
  stablehlo.custom_call @shape_assertion(%true) {error_message = "", has_side_effect = true} : (tensor<i1>) -> ()
  return
}

// -----

func.func @fails() {
  %false = stablehlo.constant dense<false> : tensor<i1>
  %size = stablehlo.constant dense<7> : tensor<i32>
  // expected-error@+1 {{7 is odd}}
  stablehlo.custom_call @shape_assertion(%false, %size) {error_message = "{0} is odd", has_side_effect = true}
      : (tensor<i1>, tensor<i32>) -> ()
  return
}

// -----

func.func @unknown(%holds: tensor<i1>) {
  // expected-error@+1 {{is not a constant}}
  stablehlo.custom_call @shape_assertion(%holds) {error_message = "", has_side_effect = true} : (tensor<i1>) -> ()
  return
}
