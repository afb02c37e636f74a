"""On random sizes and attributes, whatever is raised keeps its results, and what should be raised is."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax
from structural_checks import floats, from_jax, names, raised_soundly, tied

SEEDS = range(6)


@pytest.mark.parametrize("seed", SEEDS)
def test_resize(seed):
    rng = np.random.default_rng(seed)
    old, new = rng.integers(2, 12, 2), rng.integers(13, 40, 2)
    if seed % 3 == 0:
        old, new = new, old
    x, method = floats(2, *old), ("nearest", "linear")[seed % 2]
    raised = raised_soundly(from_jax(lambda x: jax.image.resize(x, (2, *new), method, False), [x]), [x])
    assert names(raised) == {"resize": 1}


@pytest.mark.parametrize("seed", SEEDS)
def test_one_wrong_weight_is_no_resize(seed):
    rng = np.random.default_rng(seed)
    matrix = np.array(jax.image.resize(np.eye(5, dtype="f4"), (5, 9), "linear"))
    matrix[rng.integers(5), rng.integers(9)] += 1e-3
    x = floats(2, 3, 5)
    assert not names(raised_soundly(from_jax(lambda x: x @ matrix, [x]), [x]))


def test_a_large_stored_matrix_is_read():
    matrix, x = np.repeat(np.eye(200, dtype="f4"), 2, 1), floats(2, 200)
    assert names(raised_soundly(from_jax(lambda x: x @ matrix, [x]), [x])) == {"resize": 1}


@pytest.mark.parametrize("seed", SEEDS)
def test_avg_pool(seed):
    rng = np.random.default_rng(seed)
    window, strides = rng.integers(2, 5, 3), rng.integers(1, 4, 3)
    padding = [tuple(rng.integers(0, size, 2)) for size in window]

    def sums(x):
        return lax.reduce_window(x, np.float32(0), lax.add, window, strides, padding)

    x = floats(*rng.integers(4, 9, 3))
    module = from_jax(lambda x: sums(x) / (sums(jnp.ones_like(x)) if seed % 2 else window.prod()), [x])
    assert names(raised_soundly(module, [x])) == {"avg_pool": 1}


@pytest.mark.parametrize("seed", range(32))
def test_an_end_of_a_sort(seed):
    negates, descends, flips, takes_last, gives_indices = (bool(seed >> bit & 1) for bit in range(5))

    def end(x):
        ordered = (jnp.argsort if gives_indices else jnp.sort)(-x if negates else x, descending=descends)
        ordered = jnp.flip(ordered, 1) if flips else ordered
        return ordered[:, -3:] if takes_last else ordered[:, :3]

    x, is_from_end = tied(4, 16), flips != takes_last
    is_top_k = (negates != descends) != is_from_end and not (gives_indices and is_from_end)
    assert names(raised_soundly(from_jax(end, [x]), [x]))["top_k"] == is_top_k


@pytest.mark.parametrize("seed", SEEDS)
def test_quantize_changes_no_step(seed):
    """Values next to a half show any change in how the scale is applied."""
    rng = np.random.default_rng(seed)
    scale, zero = rng.uniform(0.01, 0.1), int(rng.integers(-9, 9))
    x = ((np.arange(-140, 140) + 0.5) * scale).astype("f4")

    def steps(x):
        q = (jnp.round(x * (1 / scale) if seed % 2 else x / scale) + zero).clip(-128, 127).astype("i1")
        return (q.astype("f4") - zero) * scale

    module = from_jax(steps, [x])
    raised = module.transform("hlokit-raise-composites")
    assert names(raised) == {"quantize": 1, "dequantize": 1}
    np.testing.assert_array_equal(raised.run(x), module.run(x))
