"""What attention's attributes say of programs from JAX and PyTorch, and the results of rows at the edges."""

from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import torch
from definitions import KERNELS
from hlokit.torch import exported_program_to_stablehlo
from jax import nn

import hlokit

Q, K, V = np.random.default_rng(0).normal(size=(3, 2, 2, 6, 4)).astype("f4")
TRIANGLE = np.tri(6, dtype=bool)
LEFT_PADDED = TRIANGLE & (np.arange(6) >= 2)
BIAS = np.linspace(-1, 1, 36, dtype="f4").reshape(6, 6)


def raise_soundly(text, *inputs, tolerance=1e-5):
    """Gives the result, and the attention if there is one."""
    module = hlokit.parse(text)
    raised, (expected,) = module.transform("hlokit-raise-composites"), module.run(*inputs)
    for kernels in ({}, KERNELS):
        (actual,) = raised.run(*inputs, composites=kernels)
        np.testing.assert_allclose(actual.astype(float), expected.astype(float), tolerance, tolerance)
    return actual, next((each for each in raised.composites() if each.name == "hlokit.attention"), None)


def from_jax(function, *inputs, **options):
    return raise_soundly(jax.jit(function, keep_unused=True).lower(*inputs).as_text(), *inputs, **options)


def exported(function, *tensors):
    module = type("Function", (torch.nn.Module,), {"forward": lambda _, *xs: function(*xs)})()
    return exported_program_to_stablehlo(torch.export.export(module, tensors)).get_stablehlo_text()


def attend(change):
    return lambda q, k, v, *more: nn.softmax(change(q @ k.mT, *more)) @ v


MEAN = V.mean(2)
EMPTY_ROWS = {
    "infinite_fill": (attend(lambda s, m: jnp.where(m, s, -jnp.inf)), {}, np.nan),
    "finite_fill": (attend(lambda s, m: jnp.where(m, s, -1e4)), {"masked_score": -1e4}, MEAN),
    "scaled_fill": (attend(lambda s, m: jnp.where(m, s, -1e4) / 2), {"masked_score": -5e3, "scale": 0.5}, MEAN),
    "capped_fill": (attend(lambda s, m: jnp.tanh(jnp.where(m, s, -jnp.inf))), {"masked_score": -1, "softcap": 1}, MEAN),
    "fill_on_bias": (attend(lambda s, m: jnp.where(m, s + BIAS, -1e4)), {"masked_score": -1e4}, MEAN),
    "where": (lambda q, k, v, m: nn.softmax(q @ k.mT, where=m) @ v, {"zero_empty_rows": True}, 0),
    "where_and_bias": (lambda q, k, v, m: nn.softmax(q @ k.mT + BIAS, where=m) @ v, {}, 0),
}


@pytest.mark.parametrize("name", EMPTY_ROWS)
def test_row_that_sees_no_key(name):
    function, attributes, row = EMPTY_ROWS[name]
    result, attention = from_jax(function, Q, K, V, LEFT_PADDED)
    assert attention.attributes == {"scale": 1} | attributes
    np.testing.assert_allclose(result[:, :, 0], row, atol=1e-6)


def test_pytorch_with_repeated_heads_in_bf16_gives_zeros():
    def function(q, k, v, mask):
        k, v = (x[:, :1, None].expand(2, 1, 2, 6, 4).reshape(q.shape) for x in (k, v))
        return torch.nn.functional.scaled_dot_product_attention(q, k, v, mask)

    text = exported(function, *(torch.tensor(x).bfloat16() for x in (Q, K, V)), torch.tensor(LEFT_PADDED))
    result, attention = raise_soundly(text, *(x.astype(jnp.bfloat16) for x in (Q, K, V)), LEFT_PADDED, tolerance=1e-2)
    assert attention.attributes == {"scale": 0.5, "zero_empty_rows": True}
    assert not result[:, :, :2].any()


def test_hidden_nan_stays_hidden():
    keys = np.where(np.arange(6)[:, None] == 0, np.float32(np.nan), K)
    result, attention = from_jax(EMPTY_ROWS["fill_on_bias"][0], Q, keys, V, LEFT_PADDED)
    assert attention and np.isfinite(result).all()


REFUSED = {
    "constant_before_cap": lambda s, m: 5 * jnp.tanh((s + 0.5) / 5),
    "bias_on_finite_fill": lambda s, m: jnp.where(m, s, -1e4) + BIAS,
    "two_fills": lambda s, m: jnp.where(m, jnp.where(TRIANGLE.T, s, -jnp.inf), -1e9),
    "clip_between_masks": lambda s, m: jnp.maximum(jnp.where(m, s, -jnp.inf), -6e4) + BIAS,
}


@pytest.mark.parametrize("name", REFUSED)
def test_what_the_definition_lacks_is_refused(name):
    assert from_jax(attend(REFUSED[name]), Q, K, V, LEFT_PADDED)[1] is None


def test_variable_scale_does_not_overflow_f16_queries():
    inputs = (x.astype("f2") for x in (Q * 500, K / 5000, V, np.asarray(100)))
    assert np.isfinite(from_jax(attend(jnp.multiply), *inputs, tolerance=2e-2)[0]).all()


# A mask for n queries and keys, and whether it is the lower triangle.
MASKS = {
    "tril": (lambda n: jnp.tril(jnp.ones((n, n), bool)), True),
    "positions": (lambda n: jnp.arange(n)[:, None] + 1 > jnp.arange(n), True),
    "difference": (lambda n: jnp.arange(n) - jnp.arange(n)[:, None] <= 0, True),
    "not_upper": (lambda n: ~jnp.triu(jnp.ones((n, n)), 1).astype(bool), True),
    "zeros_of_a_bias": (lambda n: jnp.triu(jnp.full((n, n), -jnp.inf), 1) == 0, True),
    "below_or_on": (lambda n: jnp.tri(n, k=-1, dtype=bool) | jnp.eye(n, dtype=bool), True),
    "part_of_a_table": (lambda n: jnp.asarray(np.tri(9, dtype=bool))[:n, :n], True),
    "shifted_part_of_a_table": (lambda n: jnp.asarray(np.tri(9, dtype=bool))[1 : n + 1, :n], False),
    "strict": (lambda n: jnp.tri(n, k=-1, dtype=bool), False),
    "one_ahead": (lambda n: jnp.tri(n, k=1, dtype=bool), False),
    "upper": (lambda n: jnp.tri(n, dtype=bool).T, False),
    "window": (lambda n: jnp.tri(n, dtype=bool) & ~jnp.tri(n, k=-3, dtype=bool), False),
    "padded": (lambda n: jnp.tri(n, dtype=bool) & (jnp.arange(n) > 0), False),
}
STATIC_MASKS = {
    "running_sum": (lambda n: jnp.eye(n).cumsum(0) > 0, True),
    "wide_window": (lambda n: jnp.tri(n, dtype=bool) & ~jnp.tri(n, k=-n, dtype=bool), True),
    "wrapping_positions": (lambda n: (at := jnp.arange(n, dtype="i1") + 125)[:, None] >= at, False),
    "one_head_differs": (lambda n: np.stack([TRIANGLE, LEFT_PADDED]), False),
    "one_hole": (lambda n: TRIANGLE & (np.arange(36).reshape(6, 6) != 13), False),
}


@pytest.mark.parametrize(
    ("name", "sizes"),
    [(name, "2, 2, 6, 4") for name in MASKS | STATIC_MASKS] + [(name, "b, 2, t, 4") for name in MASKS],
)
def test_causal_mark(name, sizes):
    mask, is_causal = (MASKS | STATIC_MASKS)[name]
    shape = jax.export.symbolic_shape(sizes, constraints=["t <= 8"] * ("t" in sizes))
    function = jax.jit(attend(lambda s: jnp.where(mask(s.shape[-1]), s, -1e9)))
    text = jax.export.export(function)(*[jax.ShapeDtypeStruct(shape, "f4")] * 3).mlir_module()
    assert raise_soundly(text, Q, K, V)[1].attributes.get("causal", False) == is_causal


@pytest.mark.parametrize(("window", "is_causal"), [(None, True), (5, True), (4, False)])
def test_causal_mark_of_jax(window, is_causal):
    function = partial(nn.dot_product_attention, is_causal=True, local_window_size=window)
    _, attention = from_jax(function, *(x.swapaxes(1, 2) for x in (Q, K, V)))
    assert attention.attributes.get("causal", False) == is_causal


def test_mask_that_hides_nothing_is_left_out():
    _, attention = from_jax(attend(lambda s: jnp.where(jnp.arange(6)[:, None] >= 0, s, -1e4)), Q, K, V)
    assert attention.attributes == {"scale": 1}
