"""The CHLO ops that are exact: their lowerings must agree with XLA, or with NumPy, to the bit."""

import jax
import ml_dtypes
import numpy as np
import pytest
from jax import lax

import hlokit

LOWER = "--chlo-legalize-to-stablehlo"
REFINE = ("--stablehlo-refine-shapes", "--stablehlo-canonicalize-dynamism")
RNG = np.random.default_rng(0)
NAMES = {"float32": "f32", "float64": "f64", "float16": "f16", "bfloat16": "bf16", "bool": "i1"}


def tensor(array, dynamic=False):
    name = array.dtype.name
    element = NAMES.get(name) or name.replace("uint", "ui").replace("int", "i").replace("float", "f")
    element = element[:2] + element[2:].replace("_", "").upper() if "_" in element else element
    return "tensor<" + "".join("?x" if dynamic else f"{size}x" for size in array.shape) + element + ">"


def one_op(name, operands, results, attributes="", dynamic=False):
    inputs, outputs = (", ".join(tensor(x, dynamic) for x in side) for side in (operands, results))
    arguments = ", ".join(f"%a{i}: {tensor(x, dynamic)}" for i, x in enumerate(operands))
    return f"""func.func @main({arguments}) -> ({outputs}) {{
      %r:{len(results)} = "chlo.{name}"({", ".join(f"%a{i}" for i in range(len(operands)))}) {{{attributes}}}
          : ({inputs}) -> ({outputs})
      return {", ".join(f"%r#{i}" for i in range(len(results)))} : {outputs}
    }}"""


@pytest.fixture
def check(opt, xla):
    def run(name, operands, results, attributes="", dynamic=False, tolerance=0):
        lowered = opt(one_op(name, operands, results, attributes, dynamic), LOWER)
        assert "chlo." not in lowered
        if dynamic:
            types = ",".join(map(tensor, operands))
            lowered = opt(lowered, f"--stablehlo-refine-arguments=types={types}", *REFINE)
        for actual, expected in zip(xla(lowered, *operands), results, strict=True):
            assert actual.dtype == expected.dtype
            if expected.dtype.kind in "iub":
                np.testing.assert_array_equal(actual, expected)
            else:
                np.testing.assert_allclose(actual.astype(float), expected.astype(float), tolerance, tolerance)

    return run


@pytest.mark.parametrize("dynamic", [False, True])
def test_broadcasting(check, dynamic):
    x, y = RNG.integers(1, 9, (4, 1, 3), np.int32), RNG.integers(1, 9, (2, 1), np.int32)
    check("broadcast_subtract", [x, y], [x - y], dynamic=dynamic)
    check("broadcast_compare", [y, x], [y < x], "comparison_direction = #chlo<comparison_direction LT>", dynamic)
    check("broadcast_select", [y > 4, x, y], [np.where(y > 4, x, y)], dynamic=dynamic)
    column = np.arange(4, dtype=np.int32)
    check(
        "broadcast_shift_left",
        [x, column],
        [x << column[:, None, None]],
        "broadcast_dimensions = array<i64: 0>",
        dynamic,
    )
    a, b = x.astype(np.float32), y.astype(np.float32)
    check("broadcast_next_after", [a, b], [np.nextafter(a, b)], dynamic=dynamic)


def test_formula_with_dynamic_sizes(check):
    x = RNG.normal(size=(3, 5)).astype(np.float32)
    check("erfc", [x], [np.asarray(lax.erfc(x))], dynamic=True, tolerance=1e-6)
    check("constant_like", [x], [np.full(x.shape, 7, np.int32)], "value = 7 : i32", dynamic=True)


def test_infinity_tests(check):
    x = np.array([0, np.inf, -np.inf, np.nan, 65504], np.float16)
    for name, function in {"is_inf": np.isinf, "is_pos_inf": np.isposinf, "is_neg_inf": np.isneginf}.items():
        check(name, [x], [function(x)])


@pytest.mark.parametrize("name", ["float64", "float32", "float16", "bfloat16", "float8_e5m2", "float8_e4m3fnuz"])
def test_next_after(opt, xla, name):
    dtype = np.dtype(getattr(ml_dtypes, name, name))
    info = ml_dtypes.finfo(dtype)
    sizes = np.array([0, info.smallest_subnormal, info.tiny, 1, 1.5, info.max, np.inf], dtype)
    x, y = (grid.ravel() for grid in np.meshgrid(*[np.concatenate([sizes, -sizes, np.array([np.nan], dtype)])] * 2))
    text = one_op("next_after", [x, y], [x])
    (actual,) = xla(opt(text, LOWER), x, y)
    with np.errstate(all="ignore"):
        expected = np.where(x == y, y, np.nextafter(x, y))
    is_nan = np.isnan(expected)
    np.testing.assert_array_equal(np.isnan(actual), is_nan)
    assert actual[~is_nan].tobytes() == expected[~is_nan].tobytes()


@pytest.mark.parametrize("dtype", [np.int8, np.uint16, np.int32, np.int64, np.uint64])
def test_mulhi(check, dtype):
    info = np.iinfo(dtype)
    values = np.concatenate([RNG.integers(info.min, info.max, 30, dtype), np.array([info.min, info.max, 0, 1], dtype)])
    x, y = (grid.ravel() for grid in np.meshgrid(values, values))
    check("mulhi", [x, y], [(x.astype(object) * y.astype(object) >> info.bits).astype(dtype)])


@pytest.mark.parametrize("dynamic", [False, True])
def test_top_k_keeps_ties_in_order(check, dynamic):
    x = RNG.choice([0.0, -0.0, 1, 2, np.inf, -np.inf, np.nan], (6, 9)).astype(np.float32)
    check("top_k", [x], [np.asarray(part) for part in lax.top_k(x, 7)], "k = 7", dynamic)


RAGGED = {
    "rows": ((7, 3), (4, 3, 5), (4,), ([1], [1]), ([], []), 0, [0]),
    "rows with batch": ((2, 7, 3), (2, 3, 4, 5), (2, 4), ([2], [1]), ([0], [0]), 1, [2]),
    "inner rows": ((2, 7, 3), (4, 3, 5), (2, 4), ([2], [1]), ([], []), 1, [0]),
    "contracted": ((3, 7), (7, 5), (4,), ([1], [0]), ([], []), 1, []),
    "contracted with batch": ((3, 2, 7), (7, 5, 2), (2, 4), ([2], [0]), ([1], [2]), 2, []),
    "batch": ((7, 2, 3), (7, 3, 5), (4,), ([2], [1]), ([0], [0]), 0, []),
}


@pytest.mark.parametrize("mode", RAGGED)
@pytest.mark.parametrize("dynamic", [False, True])
def test_ragged_dot(check, mode, dynamic):
    lhs, rhs, groups, contracting, batching, ragged, group = RAGGED[mode]
    lhs, rhs = (RNG.integers(-4, 4, shape).astype(np.float32) for shape in (lhs, rhs))
    sizes = RNG.permuted(np.broadcast_to(np.int32([3, 0, 1, 2]), groups), axis=-1)
    batch, summed, row = batching[0], contracting[0], ragged
    if mode == "rows with batch":
        # JAX wants the group dimension first.
        numbers = lax.RaggedDotDimensionNumbers((([2], [2]), ([0], [1])), [row], [0])
        expected = lax.ragged_dot_general(lhs, np.moveaxis(rhs, 2, 0), sizes, numbers)
    else:
        numbers = lax.RaggedDotDimensionNumbers((contracting, batching), [row], group)
        expected = jax.jit(lambda *x: lax.ragged_dot_general(*x, numbers))(lhs, rhs, sizes)
    attributes = f"""ragged_dot_dimension_numbers = #chlo.ragged_dot<
        lhs_batching_dimensions = {batch}, rhs_batching_dimensions = {batching[1]},
        lhs_contracting_dimensions = {summed}, rhs_contracting_dimensions = {contracting[1]},
        lhs_ragged_dimensions = [{row}], rhs_group_dimensions = {group}>"""
    check("ragged_dot", [lhs, rhs, sizes], [np.asarray(expected)], attributes, dynamic)


@pytest.mark.parametrize("reverse", [False, True])
@pytest.mark.parametrize("rows, columns", [("3", "5"), ("?", "?")])
def test_scan(opt, xla, reverse, rows, columns):
    whole, row = f"tensor<{rows}x{columns}xi32>", f"tensor<{rows}xi32>"
    text = f"""func.func @main(%x: {whole}, %first: {row}) -> ({whole}, {row}) {{
      %r:2 = chlo.scan(%x) inits (%first) dimension=1 attributes {{is_reverse = {str(reverse).lower()}}} {{
      ^bb0(%input: {row}, %carry: {row}):
        %sum = stablehlo.add %input, %carry : {row}
        stablehlo.return %carry, %sum : {row}, {row}
      }} : ({whole}, {row}) -> ({whole}, {row})
      return %r#0, %r#1 : {whole}, {row}
    }}"""
    x, first = RNG.integers(0, 9, (3, 5), np.int32), np.int32([10, 20, 30])
    order = slice(None, None, -1 if reverse else 1)
    before = (x[:, order].cumsum(1) - x[:, order])[:, order] + first[:, None]
    refine = ("--stablehlo-refine-arguments=types=tensor<3x5xi32>,tensor<3xi32>", *REFINE)
    for flags in [(LOWER, *refine), (*refine, LOWER)]:
        outputs, last = xla(opt(text, *flags), x, first)
        np.testing.assert_array_equal(outputs, before)
        np.testing.assert_array_equal(last, first + x.sum(1))


@pytest.mark.parametrize("name", ["float4_e2m1fn", "float6_e2m3fn", "float6_e3m2fn", "float8_e8m0fnu"])
def test_next_after_of_floats_that_xla_lacks(opt, name):
    dtype = np.dtype(getattr(ml_dtypes, name))
    values = np.arange(min(2 ** ml_dtypes.finfo(dtype).bits, 255), dtype=np.uint8).view(dtype)
    ladder = np.unique(values.astype(float))
    x, y = (grid.ravel() for grid in np.meshgrid(values, values))
    (actual,) = hlokit.parse(opt(one_op("next_after", [x, y], [x]), LOWER)).run(x, y)
    step = np.sign(y.astype(float) - x.astype(float)).astype(int)
    np.testing.assert_array_equal(actual.astype(float), ladder[np.searchsorted(ladder, x.astype(float)) + step])
