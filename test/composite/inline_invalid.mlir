// RUN: hlokit-opt %s --split-input-file --verify-diagnostics --hlokit-inline-composites

func.func @main() {
  // expected-error @+1 {{cannot inline 't.f': @f reaches itself}}
  stablehlo.composite "t.f" {decomposition = @f} : () -> ()
  return
}
func.func private @f() {
  call @g() : () -> ()
  return
}
func.func private @g() {
  stablehlo.composite "t.f" {decomposition = @f} : () -> ()
  return
}

// -----

func.func @main() {
  // expected-error @+1 {{cannot inline 't.f': @declared is not a function of one block}}
  stablehlo.composite "t.f" {decomposition = @declared} : () -> ()
  return
}
func.func private @declared()
