"""The functions of CHLO, against SciPy and NumPy in double precision."""

import ml_dtypes
import numpy as np
import pytest
from scipy import special

import hlokit

NAMES = {"float32": "f32", "float64": "f64", "float16": "f16", "bfloat16": "bf16", "complex128": "complex<f64>"}
NAMES |= {"float8_e4m3fn": "f8E4M3FN", "float8_e5m2fnuz": "f8E5M2FNUZ", "int8": "i8", "int64": "i64", "uint64": "ui64"}


def apply(op, *arrays):
    tensor = f"tensor<?x{NAMES[arrays[0].dtype.name]}>"
    names = ["%a", "%b"][: len(arrays)]
    text = f"""func.func @main({", ".join(f"{name}: {tensor}" for name in names)}) -> {tensor} {{
      %0 = "chlo.{op}"({", ".join(names)}) : ({", ".join(tensor for _ in names)}) -> {tensor}
      return %0 : {tensor}
    }}"""
    return hlokit.parse(text).run(*arrays)[0]


def samples(dtype):
    rng = np.random.default_rng(0)
    sizes = [rng.uniform(0, 1, 20000), rng.uniform(0, 30, 20000), 10 ** rng.uniform(-30, 30, 2000)]
    sizes = np.concatenate([*sizes, 1 - 10 ** rng.uniform(-15, 0, 2000), [0, 1, 2, np.inf, np.nan]])
    return np.concatenate([sizes, -sizes]).astype(dtype)


REAL = {"erf": special.erf, "erfc": special.erfc, "erf_inv": special.erfinv, "bessel_i1e": special.i1e}
BOTH = {
    name: getattr(np, name)
    for name in ["acos", "acosh", "asin", "asinh", "atan", "atanh", "cosh", "sinh", "tan", "square", "conj"]
}


@pytest.mark.parametrize(("dtype", "ulps"), [("float32", 6), ("float64", 600)])
@pytest.mark.parametrize("op", REAL | BOTH)
def test_relative_error(op, dtype, ulps):
    x, info = samples(dtype), np.finfo(dtype)
    ulps += 64 * (op == "cosh")  # It follows XLA's formula.
    with np.errstate(all="ignore"):
        expected = (REAL | BOTH)[op](x.astype(float)).astype(dtype)
    np.testing.assert_allclose(apply(op, x), expected, rtol=ulps * info.eps / 2, atol=info.tiny)


@pytest.mark.parametrize("op", BOTH)
def test_complex_functions(op):
    z = np.random.default_rng(0).normal(0, 3, 400).view(complex)
    np.testing.assert_allclose(apply(op, z), BOTH[op](z), rtol=1e-14)


def test_the_kernel_of_asin_gives_asin():
    z = np.random.default_rng(0).normal(0, 3, 400).view(complex)
    w = apply("_asin_acos_kernel", z)
    np.testing.assert_allclose(np.arctan2(z.real, w.real) + 1j * np.copysign(w.imag, z.imag), np.asin(z), rtol=1e-14)


def test_gamma_family():
    rng = np.random.default_rng(0)
    x, n = rng.uniform(-20, 40, 2000), rng.integers(0, 6, 2000).astype(float)
    np.testing.assert_allclose(apply("lgamma", x), special.gammaln(x), rtol=1e-12, atol=1e-14)
    np.testing.assert_allclose(apply("digamma", x), special.digamma(x), rtol=1e-10)
    np.testing.assert_allclose(apply("polygamma", n, x), special.polygamma(n, x), rtol=1e-9)
    s, q = rng.uniform(1, 60, 2000), 10 ** rng.uniform(-2, 4, 2000)
    np.testing.assert_allclose(apply("zeta", s, q), special.zeta(s, q), rtol=1e-12)
    poles = apply("zeta", np.array([1.0, 0.5, 2, 3, 2.5]), np.array([1.0, 1, -2, -2, -0.5]))
    np.testing.assert_array_equal(poles, [np.inf, np.nan, np.inf, np.nan, np.nan])


@pytest.mark.parametrize("name", ["float16", "bfloat16", "float32", "float64", "float8_e4m3fn"])
def test_next_after(name):
    dtype = getattr(ml_dtypes, name, name)
    values = np.array([0, -0.0, 1, -1, 3, np.nan, ml_dtypes.finfo(dtype).smallest_subnormal], dtype)
    a, b = np.repeat(values, len(values)), np.tile(values, len(values))
    with np.errstate(all="ignore"):
        np.testing.assert_array_equal(apply("next_after", a, b).astype(float), np.nextafter(a, b).astype(float))


def test_next_after_reaches_zero_in_a_type_with_one_zero():
    x = np.array([-ml_dtypes.finfo(ml_dtypes.float8_e5m2fnuz).smallest_subnormal], ml_dtypes.float8_e5m2fnuz)
    assert apply("next_after", x, -x).astype(float) == 0


@pytest.mark.parametrize("dtype", ["int8", "int64", "uint64"])
def test_mulhi(dtype):
    info = np.iinfo(dtype)
    a, b = np.random.default_rng(0).integers(info.min, info.max, (2, 100), dtype, endpoint=True)
    assert apply("mulhi", a, b).tolist() == [x * y >> info.bits for x, y in zip(a.tolist(), b.tolist(), strict=True)]
