"""`stablehlo.rng` promises only a distribution."""

import numpy as np
import pytest
from scipy import stats

import hlokit


def draw_twice(distribution, element, a, b):
    scalar, result = f"tensor<{element}>", f"tensor<20000x{element}>"
    rng = f"stablehlo.rng %a, %b, %shape, distribution = {distribution}"
    module = hlokit.parse(f"""func.func @main() -> ({result}, {result}) {{
      %a = stablehlo.constant dense<{a}> : {scalar}
      %b = stablehlo.constant dense<{b}> : {scalar}
      %shape = stablehlo.constant dense<20000> : tensor<1xi64>
      %0 = {rng} : ({scalar}, {scalar}, tensor<1xi64>) -> {result}
      %1 = {rng} : ({scalar}, {scalar}, tensor<1xi64>) -> {result}
      return %0, %1 : {result}, {result}
    }}""")
    first, second = module.run()
    assert (first != second).any()
    np.testing.assert_array_equal(module.run()[0], first)
    return first


@pytest.mark.parametrize(("name", "expected"), [("UNIFORM", stats.uniform(2, 1)), ("NORMAL", stats.norm(2, 3))])
def test_floats(name, expected):
    assert stats.kstest(draw_twice(name, "f32", 2.0, 3.0), expected.cdf).pvalue > 0.001


def test_integers():
    values, counts = np.unique(draw_twice("UNIFORM", "i8", -3, 4), return_counts=True)
    assert values.tolist() == list(range(-3, 4))
    assert stats.chisquare(counts).pvalue > 0.001


def test_rounding_never_reaches_the_upper_bound():
    values = draw_twice("UNIFORM", "bf16", 256.0, 260.0)
    assert np.unique(values.astype(float)).tolist() == [256, 258]
