"""fma, exp2, log2 and the weak order of floats, against exact arithmetic and NumPy."""

import itertools
import operator
from fractions import Fraction

import ml_dtypes
import numpy as np
import pytest

import hlokit

NAMES = {"float64": "f64", "float32": "f32", "float16": "f16", "bfloat16": "bf16", "float8_e5m2": "f8E5M2"}
NAMES |= {"complex64": "complex<f32>", "complex128": "complex<f64>"}


def apply(op, *arrays, tail="", result=None):
    type_ = f"tensor<{arrays[0].size}x{NAMES[arrays[0].dtype.name]}>"
    result = f"tensor<{arrays[0].size}x{result}>" if result else type_
    names = [f"%x{i}" for i in range(len(arrays))]
    return hlokit.parse(f"""func.func @main({", ".join(f"{name}: {type_}" for name in names)}) -> {result} {{
      %y = stablehlo.{op} {", ".join(names)}{tail} : ({", ".join([type_] * len(names))}) -> {result}
      return %y : {result}
    }}""").run(*arrays)[0]


def rounded(exact, info):
    """The nearest float, ties to even."""
    exponent = max(int(np.frexp(float(exact))[1]) - 1, info.minexp)
    unit = Fraction(2) ** (exponent - info.nmant)
    return float(round(exact / unit) * unit)


@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.float16, ml_dtypes.bfloat16, ml_dtypes.float8_e5m2])
def test_fma_rounds_once(dtype):
    rng, info = np.random.default_rng(0), ml_dtypes.finfo(dtype)
    a, b = (rng.uniform(-2, 2, 3000).astype(dtype) for _ in range(2))
    # A tiny addend decides a product that is halfway, and one that cancels shows the product's low bits.
    tiny = rng.choice([-1, 1], 1000) * float(info.smallest_subnormal)
    c = np.concatenate([tiny, -(a * b)[1000:2000].astype(float), rng.uniform(-2, 2, 1000)]).astype(dtype)
    a[:1000] = 1.5
    exact = [Fraction(float(x)) * Fraction(float(y)) + Fraction(float(z)) for x, y, z in zip(a, b, c, strict=True)]
    expected = [rounded(value, info) for value in exact]
    assert expected != (a * b + c).astype(float).tolist()
    assert apply("fma", a, b, c).astype(float).tolist() == expected


@pytest.mark.parametrize("dtype", [np.float32, ml_dtypes.bfloat16])
def test_fma_at_the_edges(dtype):
    big = 2.0**127
    cases = [(big, 2, -big, big), (big, 4, 0, np.inf), (np.inf, 0, 1, np.nan), (1, 1, -np.inf, -np.inf)]
    *operands, expected = np.array(cases).T.astype(dtype)
    np.testing.assert_array_equal(apply("fma", *operands).astype(float), expected.astype(float))


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.float16])
def test_powers_of_two_are_exact(dtype):
    info = np.finfo(dtype)
    exponents = np.arange(info.minexp - info.nmant, info.maxexp)
    powers = np.ldexp(1.0, exponents).astype(dtype)
    np.testing.assert_array_equal(apply("exp2", exponents.astype(dtype)), powers)
    np.testing.assert_array_equal(apply("log2", powers), exponents)


@pytest.mark.parametrize("name", ["exp2", "log2"])
def test_base_two_against_numpy(name):
    rng = np.random.default_rng(1)
    edges = [0, -0.0, np.inf, -np.inf, np.nan, 1e30, -1e30, 1e-40, 128, 1 + 1e-6]
    real = np.concatenate([rng.normal(0, 30, 2000), rng.normal(1, 0.1, 2000), edges]).astype(np.float32)
    for x, wide in ((real, float), ((real[:100] / 8 + 1j * real[2000:2100]).astype(np.complex64), complex)):
        with np.errstate(all="ignore"):
            expected = getattr(np, name)(x.astype(wide)).astype(x.dtype)
        np.testing.assert_allclose(apply(name, x), expected, rtol=1.2e-7, atol=2e-45)


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.float16])
def test_weak_order(dtype):
    ranks = [(-np.inf, 0), (-1, 1), (-0.0, 2), (0.0, 2), (1, 3), (np.inf, 4), (np.nan, 5), (-np.nan, 5)]
    (a, a_rank), (b, b_rank) = np.array(list(itertools.product(ranks, ranks)), dtype).transpose(1, 2, 0)
    for direction in ("EQ", "NE", "LT", "LE", "GT", "GE"):
        actual = apply(f"compare {direction},", a, b, tail=", WEAKORDER", result="i1")
        np.testing.assert_array_equal(actual, getattr(operator, direction.lower())(a_rank, b_rank))
