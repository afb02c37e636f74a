// RUN: hlokit-opt %s | FileCheck %s --strict-whitespace
// RUN: hlokit-opt %s --mlir-print-op-generic | hlokit-opt | FileCheck %s --strict-whitespace
// RUN: hlokit-opt %s --mlir-print-debuginfo | hlokit-opt | FileCheck %s --strict-whitespace

!s = tensor<f32>
!v = tensor<4xf32>

// CHECK-LABEL: @reduce
func.func @reduce(%x: !v, %zero: !s) {
  // CHECK: stablehlo.reduce(%arg0 init: %arg1) applies stablehlo.add across dimensions = [0] {tag} : (
  %0 = "stablehlo.reduce"(%x, %zero) ({ ^bb0(%a: !s, %b: !s):
    %sum = stablehlo.add %a, %b : !s
    stablehlo.return %sum : !s
  }) {dimensions = array<i64: 0>, tag} : (!v, !s) -> !s

  // The short form would lose the order of the operands, or an attribute.
  // CHECK: stablehlo.reduce(%arg0 init: %arg1) across dimensions = [0] : (
  // CHECK-NEXT: reducer(%arg2: tensor<f32>, %arg3: tensor<f32>)  {
  // CHECK-NEXT: stablehlo.add %arg3, %arg2
  %1 = stablehlo.reduce(%x init: %zero) across dimensions = [0] : (!v, !s) -> !s reducer(%a: !s, %b: !s) {
    %sum = stablehlo.add %b, %a : !s
    stablehlo.return %sum : !s
  }
  // CHECK: stablehlo.add %arg2, %arg3 {tag}
  %2 = stablehlo.reduce(%x init: %zero) across dimensions = [0] : (!v, !s) -> !s reducer(%a: !s, %b: !s) {
    %sum = stablehlo.add %a, %b {tag} : !s
    stablehlo.return %sum : !s
  }

  // CHECK: stablehlo.reduce(%arg0 init: %arg1), (%arg0 init: %arg1) across
  // CHECK-NEXT: reducer(%arg2: tensor<f32>, %arg4: tensor<f32>) (%arg3: tensor<f32>, %arg5: tensor<f32>)  {
  // CHECK-NEXT: stablehlo.return %arg4, %arg3
  %3:2 = "stablehlo.reduce"(%x, %x, %zero, %zero) ({ ^bb0(%a: !s, %b: !s, %c: !s, %d: !s):
    stablehlo.return %c, %b : !s, !s
  }) {dimensions = array<i64: 0>} : (!v, !v, !s, !s) -> (!s, !s)
  return
}

// CHECK-LABEL: @loops
func.func @loops(%x: !v, %p: tensor<i1>) {
  // CHECK: stablehlo.while(%iterArg = %arg0, %iterArg_0 = %arg1) : tensor<4xf32>, tensor<i1> attributes {tag}
  // CHECK-NEXT: cond {
  // CHECK-NEXT: stablehlo.return %iterArg_0 : tensor<i1>
  // CHECK-NEXT: } do {
  %0:2 = stablehlo.while(%a = %x, %go = %p) : !v, tensor<i1> attributes {tag}
    cond { stablehlo.return %go : tensor<i1> } do { stablehlo.return %a, %go : !v, tensor<i1> }
  // CHECK: stablehlo.while(){{$}}
  stablehlo.while() cond { stablehlo.return %p : tensor<i1> } do { stablehlo.return }
  return
}

// CHECK-LABEL: @empty_lists
func.func @empty_lists() {
  // CHECK-NEXT: stablehlo.optimization_barrier()
  "stablehlo.optimization_barrier"() : () -> ()
  // CHECK-NEXT: stablehlo.tuple  : tuple<>
  %0 = "stablehlo.tuple"() : () -> tuple<>
  // CHECK-NEXT: stablehlo.after_all  : !stablehlo.token
  %1 = "stablehlo.after_all"() : () -> !stablehlo.token
  return
}

// CHECK-LABEL: @calls
func.func @calls(%x: !v) -> !v {
  // CHECK-NEXT: stablehlo.custom_call @"two \22words\22"(%arg0) : (tensor<4xf32>) -> ()
  "stablehlo.custom_call"(%x) {call_target_name = "two \"words\""} : (!v) -> ()
  // CHECK-NEXT: stablehlo.composite "a.b" %arg0 {decomposition = @calls} : (tensor<4xf32>) -> tensor<4xf32>
  %0 = "stablehlo.composite"(%x) {name = "a.b", decomposition = @calls, version = 0 : i32} : (!v) -> !v
  return %0 : !v
}

// CHECK-LABEL: @window
func.func @window(%x: tensor<1x4x4x1xf32>) {
  // CHECK: dim_numbers = [b, 1, 0, f]x[i, 0, 1, o]->[b, 0, 1, f], window = {stride = [], pad = {{\[}}[0, 1], [0, 0]], reverse = [false, true]}
  %0 = stablehlo.convolution(%x, %x) dim_numbers = [b, 1, 0, f]x[i, 0, 1, o]->[b, 0, 1, f],
      window = {reverse = [0, 1], pad = [[0, 1], [0, 0]], stride = []} {feature_group_count = 1, batch_group_count = 1}
      : (tensor<1x4x4x1xf32>, tensor<1x4x4x1xf32>) -> tensor<1x2x1x1xf32>
  return
}

// CHECK-LABEL: @attributes
// CHECK-SAME: tensor<?x2xf32, #stablehlo.bounds<4, ?>>
func.func @attributes(%x: tensor<?x2xf32, #stablehlo.type_extensions<bounds = [4, ?]>>) attributes {
  // CHECK-SAME: #stablehlo.replica_group_mesh_axes<mesh = #stablehlo.mesh<axes=[<name = "x", size = 4>]>, axes = [#stablehlo.axis_ref<name = "x", sub_axis_info = (1)2>]>
  groups = #stablehlo.replica_group_mesh_axes<mesh = #stablehlo.mesh<axes = [<name = "x", size = 4>]>,
                                              axes = [#stablehlo.axis_ref<name = "x", sub_axis_info = (1)2>]>
} {
  return
}
