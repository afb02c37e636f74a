// RUN: hlokit-translate --serialize --target=1.8.0 %s | hlokit-opt --mlir-print-debuginfo --mlir-print-local-scope | FileCheck %s

// What the format has no form for comes back as the nearest thing that it has.

// CHECK-LABEL: func.func private @free_form
// CHECK-SAME: flags = dense<[true, false]> : tensor<2xi1>, sizes = dense<[1, 2]> : tensor<2xi32>, symbol = "resources"
func.func private @free_form() attributes {flags = array<i1: true, false>, sizes = array<i32: 1, 2>, symbol = @resources}

// CHECK-LABEL: func.func @resources
// CHECK-NEXT: stablehlo.constant dense<[1, 2]> : tensor<2xi16>
// CHECK-NEXT: stablehlo.constant dense<[true, false, true]> : tensor<3xi1>
func.func @resources() {
  %0 = stablehlo.constant dense_resource<numbers> : tensor<2xi16>
  %1 = stablehlo.constant dense_resource<booleans> : tensor<3xi1>
  return
}

// CHECK-LABEL: func.func @range_before_1_9
// CHECK-NEXT: return loc("op"("model.py":3:4))
func.func @range_before_1_9() {
  return loc("op"("model.py":3:4 to 5:6))
}

// CHECK-LABEL: func.func @defaults
// CHECK-NEXT: stablehlo.custom_call @f() : () -> ()
func.func @defaults() {
  stablehlo.custom_call @f() {api_version = 1 : i32, backend_config = "", has_side_effect = false} : () -> ()
  return
}

// CHECK-LABEL: func.func @units_before_1_11
// CHECK-SAME: {a.donated = true}
// CHECK-NEXT: stablehlo.abs %arg0 {marked = true}
func.func @units_before_1_11(%x: tensor<f32> {a.donated}) {
  %0 = stablehlo.abs %x {marked} : tensor<f32>
  return
}

// CHECK-LABEL: func.func @constant_of_arith
// CHECK-NEXT: stablehlo.constant {note = "kept"} dense<[1, 2]> : tensor<2xi64>
func.func @constant_of_arith() {
  %0 = arith.constant {note = "kept"} dense<[1, 2]> : tensor<2xi64>
  return
}

// CHECK-LABEL: func.func @wrapped_op
// CHECK-NEXT: composite_attributes = {channel_handle = {channel_id = 1 : i64, channel_type = 2 : i64}
// CHECK-SAME: dot_dimension_numbers = {lhs_batching_dimensions = dense<> : tensor<0xi64>, lhs_contracting_dimensions = dense<1> : tensor<1xi64>,
// CHECK-SAME: rhs_batching_dimensions = dense<> : tensor<0xi64>, rhs_contracting_dimensions = dense<0> : tensor<1xi64>}
// CHECK-SAME: scaling = {lhs = {scale_idx = 2 : i64}}
// CHECK-SAME: use_global_device_ids = true}
func.func @wrapped_op() {
  stablehlo.composite "a.b" {decomposition = @defaults, composite_attributes = {
    channel_handle = #stablehlo.channel_handle<handle = 1, type = 2>, use_global_device_ids,
    scaling = #stablehlo.block_scaling_config<lhs = <scale_idx = 2>>,
    dot_dimension_numbers = #stablehlo.dot<lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [0]>}} : () -> ()
  return
}

{-# dialect_resources: {builtin: {numbers: "0x0200000001000200", booleans: "0x01000000010001"}} #-}
