"""The lowerings of CHLO's functions, against XLA's own and against exact values. docs/transforms.md has the bounds."""

import ml_dtypes
import mpmath as mp
import numpy as np
import pytest

TYPES = {
    "f32": np.float32,
    "f64": np.float64,
    "f16": np.float16,
    "bf16": ml_dtypes.bfloat16,
    "f8E4M3FN": ml_dtypes.float8_e4m3fn,
    "complex<f32>": np.complex64,
    "complex<f64>": np.complex128,
}

EXACT = {
    "acos": mp.acos,
    "acosh": mp.acosh,
    "asin": mp.asin,
    "asinh": mp.asinh,
    "atan": mp.atan,
    "atanh": mp.atanh,
    "cosh": mp.cosh,
    "sinh": mp.sinh,
    "square": lambda x: x * x,
    "tan": mp.tan,
    "bessel_i1e": lambda x: mp.besseli(1, x) * mp.exp(-abs(x)),
    "digamma": mp.digamma,
    "erf": mp.erf,
    "erf_inv": mp.erfinv,
    "erfc": lambda x: mp.erfc(min(x, 100)),
    "lgamma": lambda x: mp.loggamma(x).real,
    "polygamma": lambda n, x: (-1) ** (n + 1) * mp.factorial(n) * hurwitz(n + 1, x),
    "zeta": lambda s, q: hurwitz(s, q),
}
COMPLEX = ("acos", "acosh", "asin", "asinh", "atan", "atanh", "cosh", "sinh", "square")
BOUNDS = {"bessel_i1e": 8, "digamma": 10, "lgamma": 8, "zeta": 16, "polygamma": 32}
SPECIAL = [0.0, -0.0, 1.0, -1.0, 2.0, -2.0, 0.5, -0.5, np.inf, -np.inf, np.nan]


def hurwitz(s, q):
    if q < 0:
        steps = int(-q) + 1
        return mp.fsum((q + k) ** -s for k in range(steps)) + hurwitz(s, q + steps)
    with mp.workprec(mp.mp.prec + int(s * mp.log(abs(q) + 2, 2))):
        return mp.zeta(s, q)


def spread(rng, dtype, count):
    """Every magnitude, the stretch where the formulas change, and both sides of 1."""
    info, part = ml_dtypes.finfo(dtype), count // 4
    magnitudes = [
        2.0 ** rng.uniform(info.minexp + 4, info.maxexp - 1e-3, part),
        2.0 ** rng.uniform(-8, 10, part),
        rng.uniform(0, 12, part),
        1 + rng.choice([-1, 1], part) * 2.0 ** rng.uniform(-info.nmant, 0, part),
    ]
    return (np.concatenate(magnitudes) * rng.choice([-1, 1], 4 * part)).astype(dtype)


def operands(name, dtype, count):
    rng = np.random.default_rng(0)
    if np.issubdtype(dtype, np.complexfloating):
        z = np.empty(count, dtype)
        z.real, z.imag = (rng.permutation(spread(rng, z.real.dtype, count)) for _ in range(2))
        return [z]
    if name in ("zeta", "polygamma"):
        whole = rng.integers(1, 12, count)
        first = (
            whole
            if name == "polygamma"
            else np.where(rng.random(count) < 0.5, whole, 1 + 2 ** rng.uniform(-8, 5, count))
        )
        return [first.astype(dtype), (2 ** rng.uniform(-3, 10, count)).astype(dtype)]
    if np.dtype(dtype).itemsize <= 2:
        return [np.arange(256 ** np.dtype(dtype).itemsize, dtype=f"u{np.dtype(dtype).itemsize}").view(dtype)]
    return [spread(rng, dtype, count)]


def program(element, cases):
    """One function that applies each named op to arguments of its own."""
    arguments, lines, types = [], [], []
    for index, (name, arrays) in enumerate(cases.items()):
        type_ = f"tensor<{len(arrays[0])}x{element}>"
        values = [f"%{name}_{position}" for position in range(len(arrays))]
        arguments += [f"{value}: {type_}" for value in values]
        lines.append(f'%{index} = "chlo.{name}"({", ".join(values)}) : ({", ".join([type_] * len(values))}) -> {type_}')
        types.append(type_)
    results, types = ", ".join(f"%{index}" for index in range(len(cases))), ", ".join(types)
    return "\n".join(
        [f"func.func @main({', '.join(arguments)}) -> ({types}) {{", *lines, f"return {results} : {types} }}"]
    )


def exact(name, arrays):
    """NaN where there is no finite value."""
    is_complex = np.iscomplexobj(arrays[0])

    def at(*numbers):
        # Parts of very different sizes cancel in the formulas for complex numbers.
        with mp.workprec(2400 if is_complex else 90):
            try:
                value = EXACT[name](*map(mp.mpmathify, numbers))
            except (ValueError, ZeroDivisionError):
                return np.nan
            return complex(value) if is_complex else float(value.real) if not value.imag else np.nan

    return np.array([at(*numbers) for numbers in zip(*(x.tolist() for x in arrays), strict=True)])


def ulps(name, actual, expected):
    """The error of each element, in units of the last place of its larger part."""
    info = ml_dtypes.finfo(actual.dtype)
    # XLA flushes subnormal numbers. Where a function crosses zero, only the absolute error is small.
    least = float(info.tiny) / (float(info.eps) if info.nexp >= 8 else 1)
    least = 1 if name in ("lgamma", "digamma") else least
    wide = complex if np.iscomplexobj(actual) else float
    with np.errstate(all="ignore"):
        rounded = expected.astype(actual.dtype).astype(wide)
        actual, expected = actual.astype(wide), expected.astype(wide)
        size = np.clip(np.fmax(abs(expected.real), abs(expected.imag)), least, float(info.max))
        unit = 2.0 ** (np.frexp(size)[1] - 1) * float(info.eps)
        errors = []
        for part in (np.real, np.imag):
            got, want = part(actual), part(rounded)
            is_same = (np.isinf(got) & (got == want)) | (np.isnan(got) & np.isnan(want))
            errors.append(np.where(is_same, 0, abs(got - part(expected)) / unit))
    return np.where(np.isnan(errors).any(0), np.inf, np.max(errors, 0))


def run_both(opt, xla, element, cases):
    text, inputs = program(element, cases), [x for arrays in cases.values() for x in arrays]
    lowered = opt(text, "--chlo-legalize-to-stablehlo")
    assert "chlo." not in lowered
    for name, ours, theirs in zip(cases, xla(lowered, *inputs), xla(text, *inputs), strict=True):
        if name in ("digamma", "polygamma"):
            # At the pole at 0, where it also takes subnormal numbers to be, XLA gave NaN and now gives -infinity.
            with np.errstate(invalid="ignore"):
                theirs = np.where((abs(cases[name][-1].astype(float)) < 2.0**-126) & np.isnan(ours), ours, theirs)
        yield name, ours, theirs


@pytest.mark.parametrize("element", ["f32", "f64", "complex<f32>", "complex<f64>"])
def test_whole_range(opt, xla, element):
    """Exact values settle the points where XLA differs most, and some others."""
    names = COMPLEX if "complex" in element else EXACT
    cases = {name: operands(name, TYPES[element], 20_000) for name in names}
    for name, ours, theirs in run_both(opt, xla, element, cases):
        differences = ulps(name, ours, theirs)
        assert np.quantile(differences, 0.5, method="lower") <= 16, name
        points = np.concatenate([np.argsort(differences)[-30:], np.arange(0, len(ours), 400)])
        expected = exact(name, [x[points] for x in cases[name]])
        errors = ulps(name, ours[points], expected)
        errors[np.isnan(expected) & (differences[points] == 0)] = 0
        print(f"{element} {name}: {errors.max():.1f} from exact, {differences.max():.0f} from XLA")
        assert errors.max() <= BOUNDS.get(name, 6), (name, [x[points[errors.argmax()]] for x in cases[name]])


@pytest.mark.parametrize("element", ["f32", "complex<f32>"])
def test_single_precision_at_every_point(opt, xla, element):
    """The lowering for double precision, which the test above checks, stands in for exact values."""
    cases = {name: operands(name, TYPES[element], 20_000) for name in (EXACT if element == "f32" else COMPLEX)}
    inputs, wide = [x for arrays in cases.values() for x in arrays], element.replace("32", "64")
    ours, expected = (
        xla(opt(program(type_, cases), "--chlo-legalize-to-stablehlo"), *(x.astype(TYPES[type_]) for x in inputs))
        for type_ in (element, wide)
    )
    for name, *results in zip(cases, ours, expected, strict=True):
        errors = ulps(name, *results)
        print(f"{element} {name}: {errors.max():.1f} at every point")
        assert errors.max() <= BOUNDS.get(name, 6), (name, [x[errors.argmax()] for x in cases[name]])


@pytest.mark.parametrize("element", ["f16", "bf16"])
def test_every_narrow_float(opt, xla, element):
    cases = {name: operands(name, TYPES[element], 0) for name in EXACT if name not in ("zeta", "polygamma")}
    for name, ours, theirs in run_both(opt, xla, element, cases):
        assert ulps(name, ours, theirs).max() <= 2, name


def test_floats_of_eight_bits_are_rounded_once(opt, xla):
    x = np.linspace(-4, 4, 65).astype(TYPES["f8E4M3FN"])
    (ours,) = xla(opt(program("f8E4M3FN", {"erfc": [x]}), "--chlo-legalize-to-stablehlo"), x)
    np.testing.assert_array_equal(ours, exact("erfc", [x]).astype(x.dtype))


@pytest.mark.parametrize("element", ["f32", "f64"])
def test_infinities_nan_and_signed_zeros(opt, xla, element):
    values = np.array(SPECIAL, TYPES[element])
    cases = {name: [values] for name in EXACT}
    first, second = (grid.ravel() for grid in np.meshgrid([1, 2, 3, 2.5, np.nan], values[values != np.inf]))
    cases["zeta"] = [first.astype(values.dtype), second]
    cases["polygamma"] = [first.astype(values.dtype) - 2, second]
    for name, ours, theirs in run_both(opt, xla, element, cases):
        np.testing.assert_allclose(ours, theirs, rtol=1e-5, atol=1e-6, err_msg=name)
        is_zero = theirs == 0
        np.testing.assert_array_equal(np.signbit(ours[is_zero]), np.signbit(theirs[is_zero]), err_msg=name)


def test_complex_infinities_and_branch_cuts(opt, xla):
    parts = np.array(SPECIAL[:-1], np.float32)
    z = np.empty(len(parts) ** 2, np.complex64)
    z.real, z.imag = (grid.ravel() for grid in np.meshgrid(parts, parts))
    cases = {name: [z[np.isfinite(z.imag)] if name in ("sinh", "cosh") else z] for name in (*COMPLEX, "conj")}
    cases["_asin_acos_kernel"] = [z]
    for name, ours, theirs in run_both(opt, xla, "complex<f32>", cases):
        np.testing.assert_allclose(ours.view(np.float32), theirs.view(np.float32), 1e-5, 1e-6, err_msg=name)


def test_zeta_of_negative_numbers(opt, xla):
    """XLA's own sums only nine terms, so it cannot be the judge far below zero."""
    rng = np.random.default_rng(1)
    s, q = rng.integers(1, 5, 50) * 2.0, -rng.uniform(0, 60, 50)
    (ours,) = xla(opt(program("f64", {"zeta": [s, q]}), "--chlo-legalize-to-stablehlo"), s, q)
    assert ulps("zeta", ours, exact("zeta", [s, q])).max() <= BOUNDS["zeta"]
