"""The formulas of the expanders, against exact values, in the interpreter and in XLA."""

from fractions import Fraction

import ml_dtypes
import numpy as np
import pytest

import hlokit

DTYPES = {
    "f16": np.float16,
    "bf16": ml_dtypes.bfloat16,
    "f8E4M3FN": ml_dtypes.float8_e4m3fn,
    "f32": np.float32,
    "f64": np.float64,
    "complex<f32>": np.complex64,
    "complex<f64>": np.complex128,
}
OLD = "stablehlo-compatibility-expander{target=1.0.0}"


def elementwise(op, element, size, arity=1):
    names = [f"%x{i}" for i in range(arity)]
    return hlokit.parse(f"""!t = tensor<{size}x{element}>
        func.func @main({", ".join(f"{name}: !t" for name in names)}) -> !t {{
          %0 = stablehlo.{op} {", ".join(names)} : !t
          return %0 : !t
        }}""")


def expanded(module, pipeline, op):
    result = module.transform(pipeline)
    assert not [line for line in result.text().splitlines() if f"stablehlo.{op} " in line and is_own(line, module)]
    return result


def is_own(line, module):
    """A complex function may be written with the real one of the same name."""
    return ("complex" in line) == ("complex" in module.inputs[0].type)


def fma_operands(dtype, count, exponents):
    """Products that cancel, that lie on a tie with a tiny addend to break it, and that are unrelated to it."""
    rng, digits = np.random.default_rng(0), ml_dtypes.finfo(dtype).nmant + 1

    def draw(bits):
        mantissas = rng.integers(2 ** (bits - 1), 2**bits, count) * rng.choice([-1, 1], count)
        return np.ldexp(mantissas.astype(np.float64), rng.integers(*exponents, count) - bits).astype(dtype)

    a, b, short, other = draw(digits), draw(digits), draw(digits // 2 + 1), draw((digits + 1) // 2)
    tiny = (short.astype(np.float64) * other.astype(np.float64) * rng.choice([-1, 1], count) * 8.0**-digits).astype(
        dtype
    )
    return [np.concatenate(parts) for parts in ([a, a, short], [b, b, other], [-(a * b), draw(digits), tiny])]


@pytest.mark.parametrize("element", ["f8E4M3FN", "f16", "bf16", "f32", "f64"])
def test_fma_is_rounded_once(element, xla):
    operands = fma_operands(DTYPES[element], 2000, (-1, 4) if element in ("f16", "f8E4M3FN") else (-8, 9))
    module = elementwise("fma", element, len(operands[0]), 3)
    (expected,) = module.run(*operands)
    if element == "f64":
        exact = [float(Fraction(a) * Fraction(b) + Fraction(c)) for a, b, c in zip(*operands, strict=True)]
        np.testing.assert_array_equal(expected, exact)
    assert expanded(module, OLD, "fma").run(*operands)[0].tobytes() == expected.tobytes()
    assert xla(module.serialize("1.0.0"), *operands)[0].tobytes() == expected.tobytes()


@pytest.mark.parametrize("element", ["f16", "bf16", "f32", "f64"])
def test_fma_keeps_infinities_zeros_and_what_almost_overflows(element):
    dtype = DTYPES[element]
    most = float(ml_dtypes.finfo(dtype).max)
    values = np.array([0, 1, 2, 0.3, most, most / 3, most**0.5, np.inf, np.nan])
    operands = [grid.ravel().astype(dtype) for grid in np.meshgrid(*[np.concatenate([values, -values])] * 3)]
    module = elementwise("fma", element, "?", 3)
    actual, expected = (each.run(*operands)[0].astype(float) for each in (expanded(module, OLD, "fma"), module))
    np.testing.assert_array_equal(actual, expected)
    np.testing.assert_array_equal(np.signbit(actual[expected == 0]), np.signbit(expected[expected == 0]))


def test_a_split_fma_is_a_multiply_and_an_add():
    split = elementwise("fma", "f32", 1, 3).transform("stablehlo-compatibility-expander{target=1.0.0 split-fma}")
    assert [line.split()[2] for line in split.text().splitlines() if " = " in line] == [
        "stablehlo.multiply",
        "stablehlo.add",
    ]


@pytest.mark.parametrize("element", ["f16", "f32", "f64"])
def test_powers_of_two_are_exact(element, xla):
    limits = np.finfo(DTYPES[element])
    exponents = np.arange(limits.minexp, limits.maxexp).astype(limits.dtype)
    powers = np.ldexp(np.ones_like(exponents), exponents.astype(int))
    for op, x, expected in ("exp2", exponents, powers), ("log2", powers, exponents):
        artifact = elementwise(op, element, len(x)).serialize("1.0.0")
        np.testing.assert_array_equal(hlokit.parse(artifact).run(x)[0], expected)
        np.testing.assert_array_equal(xla(artifact, x)[0], expected)


def points(dtype, largest):
    """Of every size and sign; complex ones also on the circles where a logarithm is nearly imaginary."""
    rng = np.random.default_rng(1)
    x, y = np.exp(rng.uniform(-20, np.log(largest), (2, 2000))) * rng.choice([-1, 1], (2, 2000))
    circle = np.exp(1j * rng.uniform(-3, 3, 500))
    return (np.concatenate([x + 1j * y, circle, circle - 1]) if np.dtype(dtype).kind == "c" else x).astype(dtype)


def exact_log1p(z):
    return 0.5 * np.log1p(z.real * (2 + z.real) + z.imag**2) + 1j * np.arctan2(z.imag, 1 + z.real)


@pytest.mark.parametrize(
    ("op", "element", "exact", "largest"),
    [
        *[("tan", element, np.tan, 1e3) for element in ("f16", "f32", "complex<f32>")],
        *[("log2", element, np.log2, 1e4) for element in ("f16", "f32")],
        *[("exp2", element, np.exp2, 10) for element in ("f16", "f32")],
        ("exponential", "complex<f32>", np.exp, 89),
        ("log", "complex<f32>", np.log, 3e38),
        ("log_plus_one", "complex<f32>", exact_log1p, 3e38),
        ("sqrt", "complex<f32>", np.sqrt, 3e38),
    ],
)
def test_each_part_is_accurate(op, element, exact, largest):
    x = points(DTYPES[element], largest)
    (actual,) = expanded(elementwise(op, element, "?"), f"{OLD},stablehlo-complex-math-expander", op).run(x)
    with np.errstate(all="ignore"):
        expected = exact(x.astype(np.clongdouble if x.dtype.kind == "c" else np.longdouble)).astype(x.dtype)
    limits = np.finfo(x.dtype)
    # On its circle, the real part of a logarithm is a difference of squares in twice the precision.
    atol = limits.eps**2 if op in ("log", "log_plus_one") else limits.tiny
    for part in np.real, np.imag:
        np.testing.assert_allclose(part(actual), part(expected), rtol=6 * limits.eps, atol=atol)


@pytest.mark.parametrize("element", ["complex<f32>", "complex<f64>"])
@pytest.mark.parametrize("op", ["exponential", "log", "log_plus_one", "sqrt", "tan", "exp2", "log2"])
def test_complex_functions_agree_with_the_interpreter_at_special_values(op, element):
    values = np.array([0, 0.25, 1, 4, np.inf])
    z = np.array([complex(x, y) for x in [*values, *-values] for y in [*values, *-values]], DTYPES[element])
    module = elementwise(op, element, len(z))
    (actual,), (expected,) = expanded(module, f"{OLD},stablehlo-complex-math-expander", op).run(z), module.run(z)
    is_defined = ~np.isnan(expected)
    # As in C, an exponential vanishes at minus infinity whatever the angle.
    assert np.isnan(actual[~is_defined & (z.real != -np.inf)]).all()
    for part in np.real, np.imag:
        np.testing.assert_allclose(part(actual[is_defined]), part(expected[is_defined]), rtol=1e-5, atol=1e-7)


@pytest.mark.parametrize("direction", ["EQ", "NE", "LT", "LE", "GT", "GE"])
@pytest.mark.parametrize("element", ["f8E4M3FN", "f32"])
def test_the_weak_order_survives(direction, element):
    values = np.array([0, 1, np.inf, np.nan])
    x, y = (grid.ravel().astype(DTYPES[element]) for grid in np.meshgrid(*[[*values, *-values]] * 2))
    module = hlokit.parse(f"""!t = tensor<64x{element}>
        func.func @main(%x: !t, %y: !t) -> tensor<64xi1> {{
          %0 = stablehlo.compare {direction}, %x, %y, WEAKORDER : (!t, !t) -> tensor<64xi1>
          return %0 : tensor<64xi1>
        }}""")
    np.testing.assert_array_equal(hlokit.parse(module.serialize("1.0.0")).run(x, y), module.run(x, y))
