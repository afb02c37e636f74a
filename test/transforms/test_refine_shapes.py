"""JAX's shape-polymorphic exports, refined to random sizes, must compute what JAX does for those sizes."""

import re

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import export, lax

STATIC = ("--stablehlo-refine-shapes", "--stablehlo-canonicalize-dynamism", "--stablehlo-check-shape-assertions")
WRAPPED = "add concatenate dot_general dynamic_broadcast_in_dim dynamic_reshape get_dimension_size reduce while"
WRAP = "--stablehlo-wrap-in-composite=op-names=" + ",".join(f"stablehlo.{op}" for op in WRAPPED.split())


@jax.jit
def centred(x):
    return x - x.mean(-1, keepdims=True)


def shapes(x):
    b, n = x.shape
    return (
        x.reshape(-1)[1::2],
        jnp.pad(x, ((1, n), (b // 2, 0))),
        jnp.tile(x, (2, 1)).T @ jnp.ones((2 * b, n % 3 + 1), x.dtype),
        jnp.concatenate([x, x[:, : n - 1]], 1) * jnp.arange(2 * n - 1) / b,
        jnp.tril(x)[::-1],
        lax.bitcast_convert_type(x, jnp.uint8),
    )


def indexing(x):
    order = jnp.argsort(x[:, 0])
    return (
        x[order],
        x.at[order, 0].add(1),
        lax.dynamic_slice_in_dim(x, order[0], x.shape[1] - 1, axis=1),
        *lax.top_k(x, x.shape[1] - 1),
        *lax.approx_max_k(x, x.shape[1] - 1),
        x.argmax(1),
    )


def windows(x):
    image = x[None, :, :, None]
    kernel = jnp.arange(18.0, dtype=x.dtype).reshape(3, 3, 1, 2)
    return (
        lax.conv_general_dilated(image, kernel, (2, 2), "SAME", dimension_numbers=("NHWC", "HWIO", "NHWC")),
        lax.reduce_window(x, -np.inf, lax.max, (2, 2), (1, 2), "VALID"),
        x.cumsum(1),
    )


def control_flow(x):
    def step(carry, row):
        return carry + centred(row), lax.erf(carry) * x.shape[0]

    total, rows = lax.scan(step, jnp.zeros_like(x[0]), x)
    chosen = lax.cond(x[0, 0] > 0, centred, lambda y: centred(y.T).T, x)
    return total, rows, lax.fori_loop(0, x.shape[1], lambda i, y: y.at[0, i].mul(2), chosen)


def random_bits(x):
    return (
        jax.random.bits(jax.random.key(1), x.shape, jnp.uint32),
        jax.random.bits(jax.random.key(1, impl="rbg"), x.shape, jnp.uint32),
    )


def gradient(x):
    return (jax.grad(lambda y: jax.nn.log_softmax(y @ y.T).trace() + y[1:, ::2].sum())(x),)


def exported(function, shape="b, n"):
    dimensions = export.symbolic_shape(shape, constraints=["b >= 2", "n >= 3"])
    return export.export(jax.jit(function))(jax.ShapeDtypeStruct(dimensions, np.float32)).mlir_module()


def refine_to(*sizes):
    return "--stablehlo-refine-arguments=types=tensor<" + "".join(f"{size}x" for size in sizes) + "f32>"


@pytest.mark.parametrize("function", [shapes, indexing, windows, control_flow, random_bits, gradient])
def test_results_match_jax(opt, xla, function):
    rng = np.random.default_rng(len(function.__name__))
    text = exported(function)
    for way in ("at once", "in composites", "in two steps"):
        b, n = rng.integers(3, 9, 2)
        x = rng.normal(size=(b, n)).astype(np.float32)
        program = opt(text, WRAP) if way == "in composites" else text
        if way == "in two steps":
            program = opt(program, refine_to(b, "?"), "--stablehlo-refine-shapes")
        static = opt(program, refine_to(b, n), *STATIC)
        assert not re.search(r"\?x|= stablehlo\.(real_dyn|dynamic_[bcgipr])|custom_call @(stablehlo|shape)", static)
        assert opt(static, *STATIC) == static
        for actual, expected in zip(xla(static, x), jax.jit(function)(x), strict=True):
            assert actual.shape == expected.shape
            np.testing.assert_allclose(actual, expected, rtol=1e-5, atol=1e-5)


def test_sizes_that_break_a_constraint_get_jaxs_message(opt):
    text = exported(lambda x: x.reshape(x.shape[0], 2, -1), "b, 2*n")
    for flags in (STATIC, STATIC[:1]):
        with pytest.raises(ValueError, match="Division had remainder 1"):
            opt(text, refine_to(2, 7), *flags)
    with pytest.raises(ValueError, match="b >= 2"):
        opt(text, refine_to(1, 8), *STATIC)
