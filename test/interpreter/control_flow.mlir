// RUN: hlokit-translate --interpret --split-input-file %s

func.func @nested_regions_capture_outside_values() {
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %one = stablehlo.constant dense<1> : tensor<i32>
  %four = stablehlo.constant dense<4> : tensor<i32>
  %eight = stablehlo.add %four, %four : tensor<i32>
  %minus = stablehlo.negate %one : tensor<i32>
  %0:2 = stablehlo.while(%i = %minus, %sum = %zero) : tensor<i32>, tensor<i32> cond {
    %go = stablehlo.compare LT, %i, %four : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %go : tensor<i1>
  } do {
    // An index out of range takes the last branch.
    %term = "stablehlo.case"(%i) ({ stablehlo.return %minus : tensor<i32> },
                                  { stablehlo.return %i : tensor<i32> },
                                  { stablehlo.return %eight : tensor<i32> }) : (tensor<i32>) -> tensor<i32>
    %next = stablehlo.add %i, %one : tensor<i32>
    %more = stablehlo.add %sum, %term : tensor<i32>
    stablehlo.return %next, %more : tensor<i32>, tensor<i32>
  }
  check.expect_eq_const %0#1, dense<24> : tensor<i32>
  check.expect_eq_const %eight, dense<8> : tensor<i32>
  return
}

// -----

func.func private @factorial(%n: tensor<i64>) -> tensor<i64> {
  %one = stablehlo.constant dense<1> : tensor<i64>
  %done = stablehlo.compare LE, %n, %one : (tensor<i64>, tensor<i64>) -> tensor<i1>
  %0 = "stablehlo.if"(%done) ({
    stablehlo.return %one : tensor<i64>
  }, {
    %less = stablehlo.subtract %n, %one : tensor<i64>
    %rest = func.call @factorial(%less) : (tensor<i64>) -> tensor<i64>
    %product = stablehlo.multiply %n, %rest : tensor<i64>
    stablehlo.return %product : tensor<i64>
  }) : (tensor<i1>) -> tensor<i64>
  return %0 : tensor<i64>
}
func.func @main() {
  %n = stablehlo.constant dense<20> : tensor<i64>
  %0 = call @factorial(%n) : (tensor<i64>) -> tensor<i64>
  check.expect_eq_const %0, dense<2432902008176640000> : tensor<i64>
  return
}

// -----

!inner = tuple<!stablehlo.token, tensor<2xi32>>
!outer = tuple<tuple<>, !inner, tensor<f32>>
func.func private @second(%t: !outer) -> !inner {
  %0 = stablehlo.get_tuple_element %t[1] : (!outer) -> !inner
  return %0 : !inner
}
func.func @main() {
  %token = stablehlo.after_all : !stablehlo.token
  %x = stablehlo.iota dim = 0 : tensor<2xi32>
  %y = stablehlo.constant dense<5.0> : tensor<f32>
  %empty = stablehlo.tuple : tuple<>
  %inner = stablehlo.tuple %token, %x : !inner
  %outer = stablehlo.tuple %empty, %inner, %y : !outer
  %0 = call @second(%outer) : (!outer) -> !inner
  %1 = stablehlo.get_tuple_element %0[1] : (!inner) -> tensor<2xi32>
  %2 = stablehlo.custom_call @Sharding(%1) {mhlo.sharding = "{replicated}"} : (tensor<2xi32>) -> tensor<2xi32>
  check.expect_eq_const %2, dense<[0, 1]> : tensor<2xi32>
  %3 = stablehlo.get_tuple_element %outer[2] : (!outer) -> tensor<f32>
  check.expect_eq %3, %y : tensor<f32>
  return
}

// -----

// The region has control flow, so it runs on one element at a time.
func.func @map_with_a_branch() {
  %x = stablehlo.constant dense<[-2, 3]> : tensor<2xi32>
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %0 = "stablehlo.map"(%x) ({
  ^bb0(%a: tensor<i32>):
    %negative = stablehlo.compare LT, %a, %zero : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %b = "stablehlo.if"(%negative) ({ stablehlo.return %zero : tensor<i32> },
                                    { stablehlo.return %a : tensor<i32> }) : (tensor<i1>) -> tensor<i32>
    stablehlo.return %b : tensor<i32>
  }) {dimensions = array<i64: 0>} : (tensor<2xi32>) -> tensor<2xi32>
  check.expect_eq_const %0, dense<[0, 3]> : tensor<2xi32>
  return
}

// -----

// "The last that is not zero" is associative but does not commute.
func.func @reduce_keeps_the_order() {
  %x = stablehlo.iota dim = 0 : tensor<1001xi32>
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %0 = stablehlo.reduce(%x init: %zero) across dimensions = [0] : (tensor<1001xi32>, tensor<i32>) -> tensor<i32>
    reducer(%a: tensor<i32>, %b: tensor<i32>) {
      %skip = stablehlo.compare EQ, %b, %zero : (tensor<i32>, tensor<i32>) -> tensor<i1>
      %last = stablehlo.select %skip, %a, %b : tensor<i1>, tensor<i32>
      stablehlo.return %last : tensor<i32>
    }
  check.expect_eq_const %0, dense<1000> : tensor<i32>
  return
}
