"""The heavy ops on tensors with no elements, written as text since JAX folds most of them away."""

import numpy as np
import pytest

import hlokit

ADD = """({ ^bb0(%x: tensor<f32>, %y: tensor<f32>):
  %sum = stablehlo.add %x, %y : tensor<f32>
  stablehlo.return %sum : tensor<f32> })"""
LESS = """({ ^bb0(%x: tensor<f32>, %y: tensor<f32>):
  %less = stablehlo.compare LE, %x, %y : (tensor<f32>, tensor<f32>) -> tensor<i1>
  stablehlo.return %less : tensor<i1> })"""
CONVOLVE = """{dimension_numbers = #stablehlo.conv<[b, f, 0]x[o, i, 0]->[b, f, 0]>,
  padding = dense<1> : tensor<1x2xi64>, batch_group_count = 1 : i64, feature_group_count = 1 : i64}"""
GATHER = """{slice_sizes = array<i64: 0>,
  dimension_numbers = #stablehlo.gather<collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>}"""
SCATTER = """{scatter_dimension_numbers = #stablehlo.scatter<
  inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}"""
WINDOW = "{window_dimensions = array<i64: 2>, padding = dense<[[1, 2]]> : tensor<1x2xi64>}"
SOLVE = "{left_side = true, lower = false, unit_diagonal = false, transpose_a = #stablehlo<transpose ADJOINT>}"
NORM = "{epsilon = 0.1 : f32, feature_index = 1 : i64}"


@pytest.mark.parametrize(
    ("op", "rest", "operands", "result", "value"),
    [
        ("dot", "", "9x0xf32 0x9xf32", "9x9xf32", 0),
        ("convolution", CONVOLVE, "2x3x0xf32 4x3x2xf32", "2x4x1xf32", 0),
        ("convolution", CONVOLVE, "2x0x5xf32 4x0x2xf32", "2x4x6xf32", 0),
        ("convolution", CONVOLVE, "2x3x1xf32 4x3x5xf32", "2x4x0xf32", 0),
        ("gather", GATHER, "0xf32 3xi32", "3xf32", 0),
        ("scatter", ADD + SCATTER, "0xf32 3xi32 3xf32", "0xf32", 0),
        ("scatter", ADD + SCATTER, "3xf32 0xi32 0xf32", "3xf32", 1),
        ("reduce_window", ADD + WINDOW, "0xf32 f32", "2xf32", 3),
        ("select_and_scatter", f"{LESS[:-1]}, {ADD[1:]} {WINDOW}", "0xf32 2xf32 f32", "0xf32", 0),
        ("sort", LESS, "3x0xf32", "3x0xf32", 0),
        ("sort", LESS.replace("LE", "LT"), "0x3xf32", "0x3xf32", 0),
        ("fft", "{fft_type = #stablehlo<fft_type RFFT>, fft_length = array<i64: 0>}", "2x0xf32", "2x0xcomplex<f32>", 0),
        ("fft", "{fft_type = #stablehlo<fft_type RFFT>, fft_length = array<i64: 4>}", "0x4xf32", "0x3xcomplex<f32>", 0),
        ("cholesky", "", "2x0x0xf32", "2x0x0xf32", 0),
        ("triangular_solve", SOLVE, "0x0xf32 0x3xf32", "0x3xf32", 0),
        ("triangular_solve", SOLVE, "3x3xf32 3x0xf32", "3x0xf32", 0),
        ("batch_norm_inference", NORM, "0x2xf32 2xf32 2xf32 2xf32 2xf32", "0x2xf32", 0),
    ],
    ids=lambda value: "" if "{" in str(value) else None,
)
def test_operands_of_ones(op, rest, operands, result, value):
    types = {f"%v{i}": f"tensor<{name}>" for i, name in enumerate(operands.split())}
    ones = [f"{v} = stablehlo.constant dense<{'1' if 'i32' in t else '1.0'}> : {t}" for v, t in types.items()]
    (actual,) = hlokit.parse(f"""func.func @main() -> tensor<{result}> {{
      {" ".join(ones)}
      %result = "stablehlo.{op}"({", ".join(types)}) {rest} : ({", ".join(types.values())}) -> tensor<{result}>
      return %result : tensor<{result}>
    }}""").run()
    np.testing.assert_array_equal(actual, np.full([int(n) for n in result.split("x") if n.isdigit()], value))
