// RUN: %python %S/../rule_cases.py %s | hlokit-opt --split-input-file --verify-diagnostics

// C1: 4x6xi16 => 4x5xi16
// C2: <i16> => <f16>
// C3: (%x, %y, %zero, %none) => (%x, %y, %zero) && , tensor<i16>) -> => ) ->
// C3: %r:2 => %r && , tensor<4xi32>) => )
// C4: <i64: 1> => <i64: 2>
// C5: <i64: 1> => <i64: 1, 1>
// C6: i32> => i8>
// C6: %d: tensor<i32> => %d: tensor<i64>
// C6: , %d: tensor<i32> =>
// C6: <i32> => <5xi32>
// C7: <4xf32> => <6xf32>
// C8: <4xi32> => <4xi16>
func.func @reduce(%x: tensor<4x6xf32>, %y: tensor<4x6xi16>, %zero: tensor<f32>, %none: tensor<i16>) {
  %r:2 = "stablehlo.reduce"(%x, %y, %zero, %none) ({
  ^bb0(%a: tensor<f32>, %b: tensor<i32>, %c: tensor<f32>, %d: tensor<i32>):
    stablehlo.return %a, %b : tensor<f32>, tensor<i32>
  }) {dimensions = array<i64: 1>}
      : (tensor<4x6xf32>, tensor<4x6xi16>, tensor<f32>, tensor<i16>) -> (tensor<4xf32>, tensor<4xi32>)
  return
}

// -----

// C6: i32:f32 => i32:f16
// C6: i32:f32 => i4:f32
func.func @reduce.quantized(%x: tensor<4x!quant.uniform<i8:f32, 0.5>>, %zero: tensor<!quant.uniform<i8:f32, 0.5>>) {
  %r = stablehlo.reduce(%x init: %zero) across dimensions = [0]
      : (tensor<4x!quant.uniform<i8:f32, 0.5>>, tensor<!quant.uniform<i8:f32, 0.5>>) -> tensor<!quant.uniform<i32:f32, 0.5>>
    reducer(%a: tensor<!quant.uniform<i32:f32, 0.5>>, %b: tensor<!quant.uniform<i32:f32, 0.5>>) {
    stablehlo.return %a : tensor<!quant.uniform<i32:f32, 0.5>>
  }
  return
}

// -----

// "only a commutative": stablehlo.add => stablehlo.subtract
// "only a commutative": stablehlo.add => chlo.mulhi
// "needs a ranked tensor": tensor<4xf32> => tuple<>
func.func @reduce.syntax(%x: tensor<4xf32>, %zero: tensor<f32>) {
  %r = stablehlo.reduce(%x init: %zero) applies stablehlo.add across dimensions = [0] : (tensor<4xf32>, tensor<f32>) -> tensor<f32>
  return
}

// -----

// C1: (%x, %y, %zero, %none) => () && (tensor<9xf32>, tensor<9xi16>, tensor<f32>, tensor<i16>) -> => () ->
// C2: 9xi16 => 8xi16
// C3: <i16> => <f16>
// C4: <i64: 3> => <i64: 3, 3>
// C5: <i64: 3> => <i64: 0>
// C6: <i64: 4> => <i64: 4, 4>
// C7: <i64: 4> => <i64: 0>
// C8: <i64: 2> => <i64: 2, 2>
// C9: <i64: 2> => <i64: -2>
// C10: <i64: 1> => <i64: 1, 1>
// C11: <i64: 1> => <i64: 0>
// C12: 1x2xi64 => 1x3xi64
// C13: i32> => i8>
// C14: 5xi32 => 6xi32
// C15: <5x => <6x
// C15: dense<1> => dense<9223372036854775807>
// C16: 5xi32 => 5xi16
func.func @reduce_window(%x: tensor<9xf32>, %y: tensor<9xi16>, %zero: tensor<f32>, %none: tensor<i16>) {
  %r:2 = "stablehlo.reduce_window"(%x, %y, %zero, %none) ({
  ^bb0(%a: tensor<f32>, %b: tensor<i32>, %c: tensor<f32>, %d: tensor<i32>):
    stablehlo.return %a, %b : tensor<f32>, tensor<i32>
  }) {window_dimensions = array<i64: 3>, window_strides = array<i64: 4>, base_dilations = array<i64: 2>,
      window_dilations = array<i64: 1>, padding = dense<1> : tensor<1x2xi64>}
      : (tensor<9xf32>, tensor<9xi16>, tensor<f32>, tensor<i16>) -> (tensor<5xf32>, tensor<5xi32>)
  return
}

// -----

// C1: 4xi16 => 4xi8
// C2: 4xi16 => 5xi16
// C3: %zero: tensor<i16> => %zero: tensor<f16> && tensor<i16>) -> => tensor<f16>) ->
// C4: <i64: 3> => <i64: 3, 3>
// C5: <i64: 3> => <i64: 0>
// C6: <i64: 2> => <i64: 2, 2>
// C7: <i64: 2> => <i64: 0>
// C8: 1x2xi64 => 2xi64
// C9: <i1> => <i8>
// C9: %b: tensor<i16> => %b: tensor<i32>
// C10: i32> => i8>
// C11: 9xi32 => 8xi32
// C12: 9xi32 => 9xi16
func.func @select_and_scatter(%x: tensor<9xi16>, %source: tensor<4xi16>, %zero: tensor<i16>, %p: tensor<i1>) {
  %r = "stablehlo.select_and_scatter"(%x, %source, %zero) ({
  ^bb0(%a: tensor<i16>, %b: tensor<i16>): stablehlo.return %p : tensor<i1>
  }, {
  ^bb0(%c: tensor<i32>, %d: tensor<i32>): stablehlo.return %c : tensor<i32>
  }) {window_dimensions = array<i64: 3>, window_strides = array<i64: 2>, padding = dense<0> : tensor<1x2xi64>}
      : (tensor<9xi16>, tensor<4xi16>, tensor<i16>) -> tensor<9xi32>
  return
}

// -----

// C1: (%x, %y) => () && (tensor<4x6xf32>, tensor<4x6xi32>) -> => () ->
// C2: -> (tensor<4x6xf32> => -> (tensor<4x6xf16>
// C3: 4x6xi32 => 4x5xi32
// C4: = -2 => = -3
// C4: = -2 => = 2
// C5: <i1> => <i8>
// C5: %b: tensor<f32>, %c: tensor<i32> => %b: tensor<i32>, %c: tensor<f32>
func.func @sort(%x: tensor<4x6xf32>, %y: tensor<4x6xi32>, %p: tensor<i1>) {
  %r:2 = "stablehlo.sort"(%x, %y) ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>, %c: tensor<i32>, %d: tensor<i32>): stablehlo.return %p : tensor<i1>
  }) {dimension = -2 : i64, is_stable = true} : (tensor<4x6xf32>, tensor<4x6xi32>) -> (tensor<4x6xf32>, tensor<4x6xi32>)
  return
}

// -----

// C1: 4x6xf32 => 4x5xf32
// C1: -> tensor<4x6 => -> tensor<6x4
// C2: (%x, %y) => () && (tensor<4x6xf32>, tensor<4x6xi32>) -> => () ->
// C3: 0, 1> => 1, 0>
// C4: <f32> => <f16>
// C4: %b : tensor<i32> => %y : tensor<4x6xi32>
// C4: -> tensor<4x6xi32> => -> tensor<4x6xf32>
func.func @map(%x: tensor<4x6xf32>, %y: tensor<4x6xi32>) {
  %r = "stablehlo.map"(%x, %y) ({
  ^bb0(%a: tensor<f32>, %b: tensor<i32>): stablehlo.return %b : tensor<i32>
  }) {dimensions = array<i64: 0, 1>} : (tensor<4x6xf32>, tensor<4x6xi32>) -> tensor<4x6xi32>
  return
}
