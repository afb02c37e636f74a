// RUN: %python %S/../rule_cases.py %s | hlokit-opt --split-input-file --verify-diagnostics

// C1: }, { => }, { ^bb0(%a: tensor<f32>):
// C2: ?xf32 => 4xf32
// C3: -> tensor<3xf32> => -> tensor<3xi32>
// I1: <i1> => <1xi1>
// "must have a block that ends in a return": stablehlo.return %y : tensor<?xf32> => %z = stablehlo.abs %y : tensor<?xf32>
func.func @if(%p: tensor<i1>, %x: tensor<3xf32>, %y: tensor<?xf32>) {
  %r = "stablehlo.if"(%p) ({ stablehlo.return %x : tensor<3xf32> }, { stablehlo.return %y : tensor<?xf32> })
      : (tensor<i1>) -> tensor<3xf32>
  return
}

// -----

// C1: ({ stablehlo.return %x : tensor<3xf32> }, { stablehlo.return %y : tensor<?xf32> }) =>
// C2: }, { => }, { ^bb0(%a: tensor<f32>):
// C3: ?xf32 => ?xi32
// C4: -> tensor<3xf32> => -> tensor<3x1xf32>
func.func @case(%i: tensor<i32>, %x: tensor<3xf32>, %y: tensor<?xf32>) {
  %r = "stablehlo.case"(%i) ({ stablehlo.return %x : tensor<3xf32> }, { stablehlo.return %y : tensor<?xf32> })
      : (tensor<i32>) -> tensor<3xf32>
  return
}

// -----

// C1: <i1> => <i8>
// C1: %a: tensor<3xf32> => %a: tensor<4xf32>
// C2: %b : tensor<3xf32> => %p : tensor<i1>
// C3: -> tensor<3xf32> => -> tensor<4xf32>
func.func @while(%p: tensor<i1>, %x: tensor<3xf32>) {
  %r = "stablehlo.while"(%x) ({
  ^bb0(%a: tensor<3xf32>): stablehlo.return %p : tensor<i1>
  }, {
  ^bb0(%b: tensor<3xf32>): stablehlo.return %b : tensor<3xf32>
  }) : (tensor<3xf32>) -> tensor<3xf32>
  return
}

// -----

// C1: -> (tensor<3xf32> => -> (tensor<?xf32>
func.func @optimization_barrier(%x: tensor<3xf32>, %t: !stablehlo.token) {
  %r:2 = "stablehlo.optimization_barrier"(%x, %t) : (tensor<3xf32>, !stablehlo.token) -> (tensor<3xf32>, !stablehlo.token)
  return
}

// -----

// C1: -> tuple<tensor<3xf32> => -> tuple<tensor<4xf32>
func.func @tuple(%x: tensor<3xf32>, %empty: tuple<>) {
  %r = "stablehlo.tuple"(%x, %empty) : (tensor<3xf32>, tuple<>) -> tuple<tensor<3xf32>, tuple<>>
  return
}

// -----

// C1: [1] => [2]
// C1: [1] => [-1]
// C2: [1] => [0]
func.func @get_tuple_element(%t: tuple<tensor<i32>, tensor<3xf32>>) {
  %r = stablehlo.get_tuple_element %t[1] : (tuple<tensor<i32>, tensor<3xf32>>) -> tensor<3xf32>
  return
}
