"""For a target before 1.26, a scaled or sparse dot_general is written as a plain one."""

import numpy as np
import pytest
from scaled_dots import ScaledDot

import hlokit


@pytest.mark.parametrize("seed", range(40))
def test_results_stay_the_same(seed):
    dot = ScaledDot(seed)
    older = hlokit.parse(hlokit.parse(dot.text()).serialize("1.0.0"))
    assert "_config" not in older.text()
    np.testing.assert_array_equal(older.run(*dot.operands)[0], dot.expected)


@pytest.mark.parametrize("seed", range(20))
def test_a_dynamic_batch(seed):
    dot = ScaledDot(seed)
    module = hlokit.parse(dot.text(dynamic=[0]))
    if "block_sizes" in module.text():
        with pytest.raises(hlokit.Error, match=r"'block_scaling_config' needs version 1\.26\.0"):
            module.serialize("1.25.0")
    else:
        np.testing.assert_array_equal(hlokit.parse(module.serialize("1.25.0")).run(*dot.operands)[0], dot.expected)
