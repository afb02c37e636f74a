"""Ops that LiteRT refuses or gets wrong as they are, and every name of its profile, through the real converter."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax

import hlokit

RNG = np.random.default_rng(0)


def floats(*shape):
    return RNG.normal(size=shape).astype(np.float32)


def integers(*shape, dtype=np.int64, limit=9):
    return RNG.integers(-limit, limit, shape).astype(dtype)


def attend(q, k, v, mask):
    scores = 3 * jnp.tanh(jnp.einsum("bnth,bnsh->bnts", q, jnp.repeat(k, 4 // k.shape[1], 1)) / 3)
    return jax.nn.softmax(scores, where=mask) @ jnp.repeat(v, 4 // v.shape[1], 1)


def group_norm(x):
    rows = x.reshape(2, 2, -1)
    return ((rows - rows.mean(-1, keepdims=True)) * lax.rsqrt(rows.var(-1, keepdims=True) + 1e-5)).reshape(x.shape)


def transposed_convolutions(x, kernel):
    settings = [((1, 1), (0, 3), 1), ((1, 1), (1, 2), 2), ((2, 1), (2, 2), 1)]
    return [lax.conv_general_dilated(x, kernel, stride, [pad] * 2, (2, 3), (rate, 1)) for stride, pad, rate in settings]


def stored(steps):
    return lambda x: x @ (jnp.asarray(steps).astype(np.float32) * np.linspace(0.5, 1, 16, dtype=np.float32)[:, None]).T


ODD = integers(4, 6) * 2 + 1
EMPTY_ROWS = np.tri(5, 5, -2, dtype=bool)
CASES = {
    "long_division": (lax.div, integers(4, 6, limit=2**63), ODD * 10 ** np.arange(0, 18, 3)),
    "remainders": (
        lambda a, b, x: [lax.rem(a, b), lax.rem(x, b.astype(x.dtype))],
        integers(4, 6),
        ODD,
        floats(4, 6) * 9,
    ),
    "signs": (lambda a: [abs(a), jnp.sign(a), (a > 0).astype(a.dtype) < 0], integers(9)),
    "masks": (
        lambda a, b: [a & (b > 0), a | (b > 0), (a > 0) ^ (b > 0), lax.max(a > 0, b > 0)],
        integers(9),
        integers(9),
    ),
    "bytes": (
        lambda a: [a * a + a, a.max(), lax.shift_right_logical(a, np.int8(2))],
        integers(9, dtype="i1", limit=128),
    ),
    "reductions": (lambda x: [x.argmax(1), x.argmin(), lax.reduce(x, np.float32(1), lax.max, [0])], floats(4, 5)),
    "cube_root": (lax.cbrt, floats(9)),
    "rounding": (lax.round, np.arange(-3, 3, 0.25, np.float32)),
    "integer_dot": (jnp.matmul, integers(2, 3, 4), integers(2, 4, 5)),
    "vector_dot": (
        lambda a, b: [jnp.tensordot(a, x, 1) for x in (b, ODD.astype("f4"))],
        floats(1, 2, 1, 4),
        floats(4, 4),
    ),
    "high_rank": (lambda x: [x @ x, jnp.pad(x, 1)], floats(*[2] * 6)),
    "permuting_broadcast": (lambda x: lax.broadcast_in_dim(x.T, (2, 3, 3), (1, 2)), floats(3, 3)),
    "sorts": (
        lambda x, a: [*lax.top_k(x, 3), jnp.sort(x, 0), jnp.argsort(a), a.argsort(descending=True)],
        floats(4, 9),
        ODD,
    ),
    "out_of_range": (lambda x, i: [x[i], x[:, i], lax.dynamic_slice(x, (i[0], i[1]), (2, 2))], floats(5, 4), ODD[0]),
    "scatters": (
        lambda x, i, u: [x.at[i].add(u), x.at[i].max(u), x.at[i[:1] % 5].set(u[:1])],
        floats(5, 4),
        ODD[0],
        floats(6, 4),
    ),
    "transposed_convolution": (transposed_convolutions, floats(1, 2, 4, 5), floats(3, 2, 3, 3)),
    "loop": (lambda xs: lax.scan(lambda c, x: (jnp.tanh(c + x), c), xs[0], xs), floats(3, 4)),
    "bfloat16": (lambda x: (x.astype(jnp.bfloat16) * 2).astype(np.float32), integers(4, dtype=np.float32)),
    "grouped_heads": (attend, floats(2, 4, 5, 8), floats(2, 2, 5, 8), floats(2, 2, 5, 8), EMPTY_ROWS),
    "one_key_head": (attend, floats(2, 4, 5, 8), floats(2, 1, 5, 8), floats(2, 1, 5, 8), EMPTY_ROWS),
    "activations": (lambda x: [jax.nn.gelu(x), jax.nn.hard_swish(x), jax.nn.softmax(x)], floats(3, 8) * 3),
    "group_norm": (group_norm, floats(2, 4, 3, 3)),
    "resizes": (
        lambda x: [jax.image.resize(x, (1, 6, 8, 2), way) for way in ("nearest", "linear")],
        floats(1, 3, 4, 2),
    ),
    "pool": (lambda x: lax.reduce_window(x, 0.0, lax.add, (1, 3, 3, 1), (1, 2, 2, 1), "SAME") / 9, floats(1, 5, 5, 2)),
    "eight_bits": (stored(integers(16, 16, dtype="i1", limit=128)), floats(2, 16)),
    "four_bits": (stored(integers(16, 16, dtype="i1", limit=8)), floats(2, 16)),
}


@pytest.fixture(scope="module")
def outcome():
    """One program holds all the cases, since starting the converter takes longer than any of them."""
    arguments = {name: case[1:] for name, case in CASES.items()}
    whole = jax.jit(lambda given: {name: CASES[name][0](*given[name]) for name in CASES}, keep_unused=True)
    with jax.enable_x64():
        lowered = whole.lower(arguments)
    module, inputs = hlokit.parse(lowered.as_text()), jax.tree.leaves(arguments)
    prepared = module.prepare("litert")
    runs = module.run(*inputs), prepared.module.run(*inputs), prepared.module.run(*inputs, engine="litert")
    return prepared, [jax.tree.unflatten(lowered.out_tree, results) for results in runs]


@pytest.mark.parametrize("name", CASES)
def test_results_stay(outcome, name):
    expected, *others = (jax.tree.leaves(results[name]) for results in outcome[1])
    for where, actual in zip(("the interpreter", "LiteRT"), others, strict=True):
        for got, wanted in zip(actual, expected, strict=True):
            if wanted.dtype.kind == "f":
                np.testing.assert_allclose(got, wanted, 1e-4, 1e-4, err_msg=where, strict=True)
            else:
                np.testing.assert_array_equal(got, wanted, where, strict=True)


def test_report(outcome):
    prepared = outcome[0]
    assert prepared.named["odml.scaled_dot_product_attention"] == 1
    assert ("hlokit.attention", "it may have one key head and a batch over 1", 1) in prepared.left
    assert prepared.named.keys() >= {
        "aten.avg_pool2d.default",
        "aten.gelu.default",
        "aten.hardswish.default",
        "odml.embedding_lookup",
        "odml.group_norm",
        "odml.softmax",
        "tfl.resize_nearest_neighbor",
    }
    assert "1  weights stored in 4 bits" in prepared.report
    assert "1  weights stored in 8 bits" in prepared.report
