// RUN: hlokit-opt %s --hlokit-raise-composites='patterns=%S/inputs/two.mlir except=acme.square explain' --verify-diagnostics | FileCheck %s
// RUN: hlokit-opt %s --hlokit-raise-composites=patterns=%S/inputs/two.mlir | FileCheck %s --check-prefixes=CHECK,BOTH
// RUN: not hlokit-opt %s --hlokit-raise-composites=patterns=%t.missing 2>&1 | FileCheck %s --check-prefix=MISSING
// RUN: echo 'module {}' > %t.mlir
// RUN: not hlokit-opt %s --hlokit-raise-composites=patterns=%t.mlir 2>&1 | FileCheck %s --check-prefix=EMPTY
// RUN: echo 'func.func @a.b(%%x: tensor<f32>, %%y: tensor<f32>) -> tensor<f32> { %%0 = stablehlo.abs %%x : tensor<f32> return %%0 : tensor<f32> }' > %t.mlir
// RUN: not hlokit-opt %s --hlokit-raise-composites=patterns=%t.mlir 2>&1 | FileCheck %s --check-prefix=UNUSED
// RUN: echo 'func.func @a.b(%%x: tensor<f32>) -> tensor<f32> { return %%x : tensor<f32> }' > %t.mlir
// RUN: not hlokit-opt %s --hlokit-raise-composites=patterns=%t.mlir 2>&1 | FileCheck %s --check-prefix=IDENTITY

// MISSING: error: {{.*}}No such file
// EMPTY: .mlir:1:1: error: a file of patterns needs a public function
// UNUSED: .mlir:1:1: error: pattern @a.b does not use argument 1
// IDENTITY: error: pattern @a.b has a result that only rearranges an argument or a constant

// CHECK-LABEL: @main
// CHECK-NEXT: "acme.squared_relu" %arg0 {composite_attributes = {power = 2 : i64}, decomposition = @acme.squared_relu.impl, version = 3 : i32}
// BOTH: "acme.square" %1
func.func @main(%x: tensor<2x4xf32>) -> tensor<2x4xf32> {
  %zero = stablehlo.constant dense<0.0> : tensor<2x4xf32>
  %0 = stablehlo.maximum %zero, %x : tensor<2x4xf32>
  // expected-remark@+1 {{raised acme.squared_relu}}
  %1 = stablehlo.multiply %0, %0 : tensor<2x4xf32>
  %one = stablehlo.constant dense<1.0> : tensor<2x4xf32>
  %2 = stablehlo.maximum %1, %one : tensor<2x4xf32>
  // expected-remark@+1 {{not raised to acme.squared_relu: it has the constant 1.0}}
  %3 = stablehlo.multiply %2, %2 : tensor<2x4xf32>
  return %3 : tensor<2x4xf32>
}
