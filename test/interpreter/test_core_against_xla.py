"""Seeded random programs of elementwise, data-movement and reduce ops, with XLA as the judge."""

import random

import jax
import jax.numpy as jnp
import ml_dtypes
import numpy as np
import pytest
from jax import lax

import hlokit


def all_pairs(values):
    return np.repeat(values, len(values)), np.tile(values, len(values))


COMPARISONS = [lax.eq, lax.ne, lax.lt, lax.le, lax.gt, lax.ge, lax.max, lax.min]


@pytest.mark.parametrize("dtype", ["int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64"])
def test_integer_ops_at_their_edges(compare_with_xla, dtype):
    info = np.iinfo(dtype)
    edges = [0, 1, 2, 7, info.bits - 1, info.bits, info.max, info.max - 1, info.min, max(info.min, -1)]
    values = np.append(np.array(edges, dtype), np.random.default_rng(0).integers(info.min, info.max, 20, dtype))
    binary = [lax.add, lax.sub, lax.mul, lax.div, lax.rem, lax.bitwise_and, lax.bitwise_or, lax.bitwise_xor]
    binary += [lax.shift_left, lax.shift_right_arithmetic, lax.shift_right_logical, *COMPARISONS]
    unary = [lax.neg, lax.bitwise_not, lax.clz, lax.population_count, jnp.abs, lax.sign]
    compare_with_xla(lambda a, b: [f(a, b) for f in binary] + [f(a) for f in unary], *all_pairs(values))


@pytest.mark.parametrize(
    ("dtype", "tolerance"), [(ml_dtypes.bfloat16, 1e-2), (np.float16, 2e-3), (np.float32, 2e-6), (np.float64, 1e-14)]
)
def test_float_ops_at_their_edges(compare_with_xla, dtype, tolerance):
    edges = [0.0, -0.0, 1, -1, 0.5, -1.5, 2.5, 3, np.inf, -np.inf, np.nan]
    values = np.append(edges, np.random.default_rng(0).normal(0, 3, 20)).astype(dtype)
    binary = [lax.add, lax.sub, lax.mul, lax.div, lax.rem, lax.pow, lax.atan2, *COMPARISONS]
    unary = [lax.neg, lax.abs, lax.sign, lax.floor, lax.ceil, lax.round, jnp.rint, lax.is_finite, lax.sqrt, lax.rsqrt]
    unary += [lax.cbrt, lax.exp, lax.expm1, lax.log, lax.log1p, lax.tanh, lax.sin, lax.cos, lax.tan]
    unary += [lambda x: lax.reduce_precision(x, 3, 2), lambda x: x**2.0, lambda x: x**3.0]
    compare_with_xla(
        lambda a, b: [f(a, b) for f in binary] + [f(a) for f in unary], *all_pairs(values), tolerance=tolerance
    )


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.complex64, 1e-5), (np.complex128, 1e-13)])
def test_complex_ops(compare_with_xla, dtype, tolerance):
    values = np.random.default_rng(0).normal(size=24).view(complex).astype(dtype)
    binary = [lax.add, lax.sub, lax.mul, lax.div, lax.pow, lax.eq]
    unary = [lax.abs, lax.sign, lax.real, lax.imag, lax.sqrt, lax.rsqrt, lax.exp, lax.expm1, lax.log, lax.log1p]
    unary += [lax.tanh, lax.sin, lax.cos]
    compare_with_xla(
        lambda a, b: [f(a, b) for f in binary] + [f(a) for f in unary], *all_pairs(values), tolerance=tolerance
    )


def test_conversions_round_and_saturate(compare_with_xla):
    values = np.array([0, -0.0, 0.3, -2.5, 3.5, 127.9, 200, -200, 449, 7e4, 3e9, -3e9, 1e19, 1e30, np.inf, np.nan])
    names = "bool int4 uint4 int8 uint8 int16 int32 uint32 int64 uint64 bfloat16 float16 float64 float8_e4m3fn"
    names += " float8_e5m2 float8_e4m3fnuz float8_e5m2fnuz float8_e4m3b11fnuz float8_e4m3 float8_e3m4"
    types = [getattr(ml_dtypes, name, name) for name in names.split()]
    compare_with_xla(lambda x: [lax.convert_element_type(x, t) for t in types], values.astype(np.float32))


def fit(x, shape):
    """`x` in another shape, by a broadcast where that is possible."""
    if x.ndim <= len(shape) and all(a in (1, b) for a, b in zip(x.shape[::-1], shape[::-1], strict=False)):
        return jnp.broadcast_to(x, shape)
    return jnp.resize(x, shape)


def random_op(draw, x, other):
    axis = draw.randrange(x.ndim)
    axes = tuple(d for d in range(x.ndim) if d == axis or draw.random() < 0.3)
    window = tuple(draw.randint(1, n) for n in x.shape)
    start = [other.ravel()[0] % 7 - 1] * x.ndim
    padding = [(draw.randint(1 - min(n, 3), 2), draw.randint(0, 1), draw.randint(0, 1)) for n in x.shape]
    ops = [
        lambda: x + fit(other, x.shape),
        lambda: x * x - fit(other, x.shape),
        lambda: jnp.where(x > fit(other, x.shape), x, -x),
        lambda: (x.astype(jnp.int8) * 3).astype(x.dtype),
        lambda: x - jnp.max(x, axes, keepdims=True),
        lambda: x ^ lax.broadcasted_iota(x.dtype, x.shape, axis),
        lambda: jnp.transpose(x, draw.sample(range(x.ndim), x.ndim)),
        lambda: jnp.flip(x, axes),
        lambda: x.reshape(draw.sample(x.shape, x.ndim)),
        lambda: jnp.broadcast_to(x, (2, *x.shape)),
        lambda: lax.slice_in_dim(x, x.shape[axis] // 3, None, draw.randint(1, 2), axis),
        lambda: lax.dynamic_slice(x, start, window, allow_negative_indices=False),
        lambda: lax.dynamic_update_slice(x, fit(other, window), start, allow_negative_indices=False),
        lambda: lax.pad(x, other.ravel()[0], padding),
        lambda: jnp.concatenate([x, x + 1], axis),
        lambda: jnp.atleast_1d(jnp.sum(x, axes, x.dtype)),
        lambda: jnp.atleast_1d(jnp.argmax(x, axis).astype(x.dtype)),
        lambda: lax.fori_loop(0, 3, lambda _, y: y * 2 + x, x),
    ]
    return draw.choice(ops)()


@pytest.mark.parametrize("seed", range(12))
def test_random_graphs_of_views_and_loops(compare_with_xla, seed):
    """Integers keep the results exact, so any fault in strides, fusion or the reuse of memory shows."""

    def graph(*arguments):
        draw, values = random.Random(seed), list(arguments)
        for _ in range(25):
            result = random_op(draw, draw.choice(values[-3:]), draw.choice(values))
            if result.size < 200_000 and result.ndim < 6:
                values.append(result)
        return values[::-4]

    rng = np.random.default_rng(seed)
    shapes = [(3, 1, 5), (37, 41), (5, 67, 130) if seed % 2 else (4, 3, 2, 5)]
    compare_with_xla(graph, *(rng.integers(-50, 50, shape, np.int32) for shape in shapes))


@pytest.mark.parametrize("shape", [(0, 3, 2), (3, 1, 20000), (700, 5, 33), (2, 300, 600)])
def test_float_reductions_over_any_dimensions(compare_with_xla, shape):
    x = np.random.default_rng(0).uniform(size=shape).astype(np.float32)
    choices = [0, 1, 2, (0, 2), (1, 2), None]
    compare_with_xla(
        lambda x: [(jnp.sum(y, axes), jnp.max(y, axes, initial=0)) for y in (x, x.T) for axes in choices],
        x,
        tolerance=1e-5,
    )


def test_one_shape_polymorphic_program_on_many_shapes():
    def function(x, y):
        joined = jnp.concatenate([x, y[None] * jnp.arange(x.shape[1], dtype=np.float32)])
        return jnp.pad(jax.nn.softmax(joined)[1:, ::2], ((1, 0), (0, 2))).T.reshape(-1) + jnp.argmax(joined)

    shapes = jax.export.symbolic_args_specs((np.zeros((1, 1), np.float32), np.zeros(1, np.float32)), ["a, b", "b"])
    module = hlokit.parse(jax.export.export(jax.jit(function))(*shapes).mlir_module_serialized)
    rng = np.random.default_rng(0)
    for rows, columns in [(1, 1), (3, 70), (40, 5)]:
        x, y = rng.standard_normal((rows, columns), np.float32), rng.standard_normal(columns, np.float32)
        np.testing.assert_allclose(module.run(x, y)[0], jax.jit(function)(x, y), rtol=1e-5, atol=1e-6)
    with pytest.raises(hlokit.Error, match="do not match the polymorphic shapes"):
        module.run(x, y[1:])
