// RUN: %python %S/../rule_cases.py %s | hlokit-opt --split-input-file --verify-diagnostics

// C1: -> tensor<2x => -> tensor<5x
// C2: 2x3x3x => 3x
// C3: 2x3x3x => 2x3x4x
func.func @cholesky(%a: tensor<2x3x3xf32>) {
  %r = stablehlo.cholesky %a, lower = true : (tensor<2x3x3xf32>) -> tensor<2x3x3xf32>
  return
}

// -----

// C1: 2x3x3xf32 => 2x3x3xf64
// C2: 2x3x3x => 3x3x
// C3: 2x3x3x => 5x3x3x
// C3: left_side = true => left_side = false
// C4: -> tensor<2x3x4 => -> tensor<2x4x3
// I6: ADJOINT => TRANSPOSE_INVALID
func.func @triangular_solve(%a: tensor<2x3x3xf32>, %b: tensor<2x3x4xf32>) {
  %r = "stablehlo.triangular_solve"(%a, %b)
      {left_side = true, lower = true, unit_diagonal = false, transpose_a = #stablehlo<transpose ADJOINT>}
      : (tensor<2x3x3xf32>, tensor<2x3x4xf32>) -> tensor<2x3x4xf32>
  return
}

// -----

// C1: [8] => [1, 3, 8]
// C2: RFFT => FFT
// C2: <f32> => <f64>
// C3: [8] => []
// C4: [8] => [9]
// C5: 3x5x => 3x4x
func.func @fft(%x: tensor<3x8xf32>) {
  %r = stablehlo.fft %x, type = RFFT, length = [8] : (tensor<3x8xf32>) -> tensor<3x5xcomplex<f32>>
  return
}

// -----

// C4: [3, 9] => [3, -9]
// C5: 3x5x => 3x4x
func.func @fft.inverse(%x: tensor<3x5xcomplex<f32>>) {
  %r = stablehlo.fft %x, type = IRFFT, length = [3, 9] : (tensor<3x5xcomplex<f32>>) -> tensor<3x9xf32>
  return
}
