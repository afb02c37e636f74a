"""Writes the polynomials of the CHLO lowerings.

    python scripts/fit_polynomials.py | clang-format-22 > hlokit/transforms/chlo/Polynomials.h

Each interpolates its function at Chebyshev nodes, with the lowest degree whose relative error is a quarter of an ULP.
"""

from collections.abc import Callable
from functools import cache

import mpmath as mp

mp.mp.dps = 60
DIGAMMA_ROOT = mp.findroot(mp.digamma, 1.46)

Function = Callable[[mp.mpf], mp.mpf]


def erfc_tail(t: mp.mpf) -> mp.mpf:
    x = 3 * (1 + t) / (1 - t)
    return (x + 0.5) * mp.exp(x * x) * mp.erfc(x)


def erf_inv_ratio(w: mp.mpf) -> mp.mpf:
    x = mp.sqrt(-mp.expm1(-w))
    return mp.erfinv(x) / x


def bessel_tail(r: mp.mpf) -> mp.mpf:
    return mp.besseli(1, 1 / r) / mp.exp(1 / r) / mp.sqrt(r)


def lgamma_remainder(s: mp.mpf) -> mp.mpf:
    x = 1 / mp.sqrt(s)
    return x * (mp.loggamma(x) - (x - 0.5) * mp.log(x) + x - mp.log(2 * mp.pi) / 2)


def digamma_remainder(s: mp.mpf) -> mp.mpf:
    x = 1 / mp.sqrt(s)
    return (mp.log(x) - 0.5 / x - mp.digamma(x)) / s


# Name, meaning, function, interval, and the point to expand about.
FITS: list[tuple[str, str, Function, tuple[float, float], float]] = [
    ("Erf", "erf(x) / x, of x^2", lambda s: mp.erf(mp.sqrt(s)) / mp.sqrt(s), (0, 1), 0),
    ("ErfcTail", "(x + 1/2) exp(x^2) erfc(x), of (x - 3) / (x + 3)", erfc_tail, (-0.72, 0.81), 0),
    ("ErfInvCentre", "erfinv(x) / x, of w = -log(1 - x^2)", erf_inv_ratio, (0, 4), 2),
    ("ErfInvTail", "erfinv(x) / x, of sqrt(w)", lambda r: erf_inv_ratio(r * r), (2, 4), 3),
    ("ErfInvFarTail", "erfinv(x) / x, of sqrt(w)", lambda r: erf_inv_ratio(r * r), (4, 6.01), 5),
    ("BesselI1", "I1(x) / x, of x^2", lambda s: mp.besseli(1, mp.sqrt(s)) / mp.sqrt(s), (0, 100), 0),
    ("BesselI1Tail", "sqrt(x) exp(-x) I1(x), of 1 / x", bessel_tail, (0, 0.1), 0),
    ("Lgamma", "lgamma(2 + t) / t, of t", lambda t: mp.loggamma(2 + t) / t, (-0.5, 0.501), 0),
    ("LgammaTail", "x times the error of Stirling's formula, of 1 / x^2", lgamma_remainder, (0, 0.082), 0),
    ("Digamma", "x digamma(x) / (x - root), of x", lambda x: x * mp.digamma(x) / (x - DIGAMMA_ROOT), (1, 4), 2.5),
    ("DigammaTail", "x^2 (log(x) - 1 / 2x - digamma(x)), of 1 / x^2", digamma_remainder, (0, 0.0625), 0),
]  # fmt: skip


def fit(function: Function, interval: tuple[float, float], origin: float, bits: int) -> list[float]:
    shifted = cache(lambda t: function(t + origin))
    low, high = (mp.mpf(end) - origin for end in interval)
    samples = mp.linspace(low + 1e-9, high, 40)
    for count in range(2, 40):
        coefficients = mp.chebyfit(shifted, (low, high), count)
        if all(abs(mp.polyval(coefficients, t) / shifted(t) - 1) < 2.0 ** -(bits + 1) for t in samples):
            return [float(c) for c in coefficients]
    raise ValueError(f"no polynomial fits on {interval}")


def main() -> None:
    print("// Written by scripts/fit_polynomials.py.\n#pragma once\n")
    print('#include "hlokit/rewrite/Expression.h"\n\nnamespace hlokit::lowering {\n')
    for name, meaning, function, interval, origin in FITS:
        single = ", ".join(f"{c:.9g}" for c in fit(function, interval, origin, 24))
        double = ", ".join(map(repr, fit(function, interval, origin, 53)))
        print(f"/// {meaning} in {list(interval)}.")
        print(f"inline constexpr expr::Polynomial k{name}{{{origin}, {{{single}}}, {{{double}}}}};\n")
    print("} // namespace hlokit::lowering")


if __name__ == "__main__":
    main()
