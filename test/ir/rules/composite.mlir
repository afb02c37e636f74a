// RUN: %python %S/../rule_cases.py %s | hlokit-opt --split-input-file --verify-diagnostics

// C1: acme.halve => halve
// C1: acme.halve => acme..halve
// C1: acme.halve => 1acme.halve
// C1: acme.halve => acme.cut-in-two
// C2: = @halve => = @missing
// C3: (%a: tensor<4xf32>) => (%a: tensor<?xf32>)
// C4: (tensor<4xf32>) -> tensor<2xf32> => (tensor<4xf32>) -> tensor<?xf32>
func.func @composite(%x: tensor<4xf32>) {
  %r = stablehlo.composite "acme.halve" %x {composite_attributes = {exact = true}, decomposition = @halve, version = 2 : i32}
      : (tensor<4xf32>) -> tensor<2xf32>
  return
}
func.func private @halve(%a: tensor<4xf32>) -> (tensor<2xf32>)
