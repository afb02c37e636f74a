// RUN: hlokit-opt --split-input-file --verify-diagnostics --inline %s | FileCheck %s

// A function may end in stablehlo.return, and is then held to its signature like any other.

// CHECK-LABEL: func.func @main
// CHECK-NEXT: return %arg0
func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
  %y = call @same(%x) : (tensor<2xf32>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}
func.func private @same(%x: tensor<2xf32>) -> tensor<2xf32> { stablehlo.return %x : tensor<2xf32> }

// -----

func.func @other_type(%x: tensor<2xf32>) -> tensor<?xf32> {
  // expected-error @below {{returns [tensor<2xf32>], but the signature of @other_type has [tensor<?xf32>]}}
  stablehlo.return %x : tensor<2xf32>
}

// -----

func.func @too_few(%x: tensor<f32>) -> (tensor<f32>, tensor<f32>) {
  // expected-error @below {{but the signature of @too_few has [tensor<f32>, tensor<f32>]}}
  stablehlo.return %x : tensor<f32>
}

// -----

func.func @too_many(%x: tensor<f32>) {
  // expected-error @below {{but the signature of @too_many has []}}
  stablehlo.return %x : tensor<f32>
}
