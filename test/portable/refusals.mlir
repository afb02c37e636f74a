// RUN: hlokit-translate --serialize --target=1.0.0 --split-input-file --verify-diagnostics %s -o %t

// The error is at the op that needs most, so that its version is enough for the whole program.
func.func @newest_need(%x: tensor<f32>) {
  %0 = stablehlo.tan %x : tensor<f32>
  // expected-error @below {{'stablehlo.convert' op with the type f8E3M4 needs version 1.7.0 or later, but the target is 1.0.0}}
  %1 = stablehlo.convert %x : (tensor<f32>) -> tensor<f8E3M4>
  %2 = stablehlo.convert %x : (tensor<f32>) -> tensor<i2>
  return
}

// -----

func.func @other_dialect() {
  // expected-error @below {{'arith.constant' op with a type that no StableHLO op takes cannot be stored in a portable artifact}}
  %0 = arith.constant 1 : i32
  return
}

// -----

// expected-error @below {{'func.func' op with the type i7 cannot be stored}}
func.func private @odd_width(tensor<i7>)

// -----

// expected-error @below {{with the type memref<2xf32, 1> cannot be stored}}
func.func private @memory_space(memref<2xf32, 1>)

// -----

// expected-error @below {{with the type tensor<2xf32, "layout"> cannot be stored}}
func.func private @encoding(tensor<2xf32, "layout">)

// -----

// expected-error @below {{with the attribute @a::@b cannot be stored}}
func.func private @nested_symbol() attributes {a = @a::@b}

// -----

func.func @missing_resource() {
  // expected-error @below {{with a resource that lacks the data for tensor<2xf32> cannot be stored}}
  %0 = stablehlo.constant dense_resource<elided> : tensor<2xf32>
  return
}

// -----

func.func @reserved_name(%x: tensor<f32>) {
  // expected-error @below {{with an extra attribute under the reserved name 'channel_id' cannot be stored}}
  %0 = "stablehlo.collective_permute"(%x) {channel_id = 1, source_target_pairs = dense<[[0, 1]]> : tensor<1x2xi64>}
    : (tensor<f32>) -> tensor<f32>
  return
}
