// RUN: sed -Ef %S/inputs/markers.sed %s | hlokit-opt --split-input-file --verify-diagnostics --hlokit-build-composites=strict

func.func @strict(%x: T) -> (T, T) {
  %a = input t.f 0 %x
  // expected-error @+1 {{boundary 't.f' has a value that is used outside it}}
  %0 = stablehlo.tanh %a : T
  %b = output t.f 0 %0
  return %b, %0 : T, T
}

// -----

func.func @repeated_effect(%x: T) -> (T, T) {
  %a = input t.f 0 %x
  // expected-error @+1 {{computing it again would repeat the side effect}}
  %0 = stablehlo.custom_call @log(%a) {has_side_effect = true} : (T) -> T
  %b = output t.f 0 %0
  return %b, %0 : T, T
}

// -----

func.func @interleaved_effects(%x: T) -> T {
  %a = input t.f 0 %x
  %0 = stablehlo.custom_call @first(%a) {has_side_effect = true} : (T) -> T
  stablehlo.custom_call @second() {has_side_effect = true} : () -> ()
  %1 = stablehlo.custom_call @third(%0) {has_side_effect = true} : (T) -> T
  // expected-error @+1 {{boundary 't.f' has side effects both before and after one outside it}}
  %b = output t.f 0 %1
  return %b : T
}

// -----

func.func @overlap(%x: T, %y: T) -> T {
  %a = input t.first 0 %x
  %b = input t.second 0 %y
  %0 = stablehlo.add %a, %b : T
  // expected-error @+1 {{boundary 't.second' holds an output of boundary 't.first' but not the whole of it}}
  %c = output t.first 0 %0
  %d = output t.second 0 %c
  return %d : T
}

// -----

func.func @inner_output_escapes(%x: T) -> (T, T) {
  %a = input t.outer 0 %x
  %b = input t.inner 0 %a
  // expected-error @+1 {{boundary 't.outer' holds an output of boundary 't.inner' but not the whole of it}}
  %c = output t.inner 0 %b
  %d = output t.inner 1 %b
  %e = output t.outer 0 %c
  return %e, %d : T, T
}

// -----

func.func @cycle(%x: T) -> T {
  %a = input t.f 0 %x
  // expected-error @+1 {{boundary 't.f' has an input that needs one of its own outputs}}
  %b = output t.f 0 %a
  %0 = stablehlo.tanh %b : T
  %c = input t.f 1 %0
  %d = output t.f 1 %c
  return %d : T
}

// -----

func.func @across_blocks(%x: T, %i: tensor<i32>) -> T {
  // expected-note @+1 {{another of them is here}}
  %a = input t.f 0 %x
  %0 = "stablehlo.case"(%i) ({
    // expected-error @+1 {{boundary 't.f' has markers in different blocks}}
    %b = output t.f 0 %a
    stablehlo.return %b : T
  }) : (tensor<i32>) -> T
  return %0 : T
}

// -----

func.func @across_functions(%x: T) -> T {
  // expected-note @+1 {{another of them is here}}
  %a = input t.f 0 %x
  %0 = call @finish(%a) : (T) -> T
  return %0 : T
}
func.func private @finish(%x: T) -> T {
  // expected-error @+1 {{boundary 't.f' has markers in different blocks}}
  %b = output t.f 0 %x
  return %b : T
}

// -----

func.func @no_namespace(%x: T) -> T {
  // expected-error-re @+1 {{"gelu"{{.*}} needs a name of words that dots join}}
  %a = input gelu 0 %x
  return %a : T
}

// -----

func.func @bad_json(%x: T) -> T {
  // expected-error-re @+1 {{"t.f"{{.*}} is not valid JSON}}
  %a = output t.f 0 %x {"scale": }
  return %a : T
}

// -----

func.func @bad_attribute(%x: T) -> T {
  // expected-error @+1 {{no null in a list}}
  %a = output t.f 0 %x {"sizes": [null]}
  return %a : T
}

// -----

func.func @no_config(%x: T) -> T {
  // expected-error @+1 {{a marker needs a JSON string}}
  %a = stablehlo.custom_call @mark_tensor(%x) : (T) -> T
  return %a : T
}

// -----

func.func @no_operand() {
  // expected-error @+1 {{needs one operand, and one result of the same type}}
  stablehlo.custom_call @mark_tensor() {backend_config = "{}"} : () -> ()
  return
}
