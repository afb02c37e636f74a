// RUN: not hlokit-translate --interpret --split-input-file %s 2>&1 | FileCheck %s

func.func @integers_that_are_one_double() {
  %x = stablehlo.constant dense<[[1, 9007199254740993]]> : tensor<1x2xi64>
  // CHECK: :[[@LINE+1]]:3: error: {{.*}} 1 of 2 elements wrong; the worst, at [0, 1], is 9007199254740993 but should be 9007199254740992
  check.expect_eq_const %x, dense<[[1, 9007199254740992]]> : tensor<1x2xi64>
  return
}

// -----

func.func @tolerance() {
  %x = stablehlo.constant dense<[1.25, 2.5, 3.0]> : tensor<3xf32>
  check.expect_almost_eq_const %x, dense<[1.0, 2.0, 3.0]> : tensor<3xf32>, tolerance = 0.5
  // CHECK: :3: error: {{.*}} 2 of 3 elements wrong; the worst, at [1], is 2.5 but should be 2
  check.expect_almost_eq_const %x, dense<[1.0, 2.0, 3.0]> : tensor<3xf32>
  return
}

// -----

func.func @nan_matches_only_nan() {
  %nan = stablehlo.constant dense<0x7FC00000> : tensor<f32>
  %infinity = stablehlo.constant dense<0x7F800000> : tensor<f32>
  check.expect_eq %nan, %nan : tensor<f32>
  // CHECK: :3: error: {{.*}} is nan but should be inf
  check.expect_almost_eq %nan, %infinity, tolerance = 1.0e30 : tensor<f32>
  return
}

// -----

func.func @ulps_across_zero() {
  %above = stablehlo.constant dense<0x0002> : tensor<bf16>
  %below = stablehlo.constant dense<0x8002> : tensor<bf16>
  check.expect_close %above, %below, max_ulp_difference = 4, min_ulp_difference = 4 : tensor<bf16>, tensor<bf16>
  // CHECK: :3: error: {{.*}} (4 ULPs away)
  stablehlo.custom_call @check.expect_close(%above, %below) : (tensor<bf16>, tensor<bf16>) -> ()
  return
}

// -----

func.func @imaginary_part() {
  %a = stablehlo.constant dense<(1.0, 2.0)> : tensor<complex<f32>>
  %b = stablehlo.constant dense<(1.0, 2.00048828125)> : tensor<complex<f32>>
  stablehlo.custom_call @check.expect_almost_eq(%a, %b) : (tensor<complex<f32>>, tensor<complex<f32>>) -> ()
  // CHECK: :8: error: {{.*}} is (1, 2) but should be (1, 2.00048828)
  %0 = stablehlo.custom_call @check.eq(%a, %b) : (tensor<complex<f32>>, tensor<complex<f32>>) -> tensor<i1>
  return
}
