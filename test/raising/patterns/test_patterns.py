"""Patterns exported from JAX at one shape, sought in programs of other shapes."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import export

RNG = np.random.default_rng(0)


def arrays(shapes, dtype=np.float32):
    return [RNG.uniform(0.5, 2, shape).astype(dtype) for shape in shapes]


@pytest.fixture
def count(opt, xla, tmp_path):
    """How often the example is raised in the model, whose results must stay as they are."""

    def run(example, example_shapes, model, shapes, dtype=np.float32):
        path = tmp_path / "acme.op.mlirbc"
        path.write_bytes(export.export(jax.jit(example))(*arrays(example_shapes)).mlir_module_serialized)
        inputs = arrays(shapes, dtype)
        text = jax.jit(model, keep_unused=True).lower(*inputs).as_text()
        flag = f"--hlokit-raise-composites=patterns={path} only=acme.op"
        raised = opt(text, flag)
        if "acme.op" in raised:
            assert opt(raised, flag) == raised
            for actual, expected in zip(xla(raised, *inputs), xla(text, *inputs), strict=True):
                np.testing.assert_allclose(actual.astype(float), expected.astype(float), rtol=1e-6)
        return raised.count('stablehlo.composite "acme.op"')

    return run


def mish(x):
    return x * jnp.tanh(jax.nn.softplus(x))


def swiglu(x, gate, up):
    return jax.nn.silu(x @ gate) * (x @ up)


def scaled_norm(x, weight):
    return x / jnp.sqrt(jnp.mean(x * x, -1, keepdims=True) + 1e-3) * (1 + weight)


def glu(x):
    first, second = jnp.split(x, 2, -1)
    return first * jnp.tanh(second)


def scores(q, k):
    return jnp.tanh(q @ k.swapaxes(-1, -2) / np.sqrt(q.shape[-1]))


def standardize(x):
    return (x - x.mean(-1, keepdims=True)) / x.std(-1, keepdims=True)


def pool(x):
    return x.reshape(*x.shape[:-1], -1, 2).max(-1)


def moments(x):
    return x.mean(-1), (x * x).mean(-1)


FOUND = {
    "elementwise through calls": (mish, [(3,)], lambda x: mish(mish(x) + 1), [(2, 4, 5)], 2),
    "commuted": (mish, [(3, 5)], lambda x: jnp.tanh(jax.nn.softplus(x)) * x, [(7,)], 1),
    "contractions": (swiglu, [(3, 5), (5, 7), (5, 7)], swiglu, [(2, 4, 4), (4, 4), (4, 4)], 1),
    "mean of another size": (scaled_norm, [(3, 5), (5,)], scaled_norm, [(2, 4, 8), (8,)], 1),
    "batch of one": (scaled_norm, [(3, 5), (5,)], scaled_norm, [(1, 4, 8), (8,)], 1),
    "example with a batch of one": (scaled_norm, [(1, 3, 5), (5,)], scaled_norm, [(2, 4, 8), (8,)], 1),
    "lower rank": (scaled_norm, [(2, 3, 5), (5,)], scaled_norm, [(4, 8), (8,)], 1),
    "halves": (glu, [(3, 10)], glu, [(2, 3, 16)], 1),
    "scale from a size": (scores, [(3, 5), (7, 5)], scores, [(2, 3, 4, 16), (2, 3, 6, 16)], 1),
    "variance": (standardize, [(3, 5)], standardize, [(2, 4, 9)], 1),
    "reshape": (pool, [(3, 10)], pool, [(2, 4, 8)], 1),
    "two results": (moments, [(3, 5)], lambda x: sum(moments(x)[::-1]), [(2, 4, 8)], 1),
    "shared intermediate": (mish, [(3,)], lambda x: (lambda t: x * t + t)(jnp.tanh(jax.nn.softplus(x))), [(4,)], 1),
    "in a loop": (mish, [(3,)], lambda x: jax.lax.fori_loop(0, 3, lambda _, y: mish(y), x), [(4,)], 1),
    "whole function": (jax.nn.silu, [(3,)], lambda x: jax.nn.silu(jax.nn.silu(x)), [(4, 2)], 1),
    "top_k": (lambda x: jax.lax.top_k(x, 2)[0] * 2, [(3, 5)], lambda x: 2 * jax.lax.top_k(x, 2)[0], [(4, 6)], 1),
    "erf": (lambda x: x * jax.lax.erf(x), [(3,)], lambda x: jax.lax.erf(x) * x, [(4, 2)], 1),
}  # fmt: skip


@pytest.mark.parametrize("case", FOUND)
def test_found(count, case):
    *arguments, expected = FOUND[case]
    assert count(*arguments) == expected


def test_found_in_another_float_type(count):
    def example(x):
        return jnp.tanh(x * 0.1) + x

    assert count(example, [(3,)], example, [(4, 2)], jnp.bfloat16) == 1


def centre(x, axis=-1):
    return x - x.max(axis, keepdims=True)


NORM = (scaled_norm, [(3, 5), (5,)])
REFUSED = {
    "another constant": (lambda x: x * 0.5 + 1, [(3,)], lambda x: x * 0.51 + 1, [(3,)]),
    "operands that do not commute": (lambda x: jnp.exp(x) - x, [(3,)], lambda x: x - jnp.exp(x), [(3,)]),
    "two values for one argument": (mish, [(3,)], lambda x, y: x * jnp.tanh(jax.nn.softplus(y)), [(3,), (3,)]),
    "another axis": (centre, [(3, 5)], lambda x: centre(x, 0), [(4, 4)]),
    "another axis, of size one": (centre, [(3, 5)], lambda x: centre(x, 0), [(1, 4)]),
    "an extra axis": (centre, [(3, 5)], lambda x: centre(x, 0), [(4, 4, 4)]),
    "more axes": (centre, [(3, 5)], lambda x: centre(x, (1, 2)), [(4, 4, 4)]),
    "another reducer": (centre, [(3, 5)], lambda x: x - x.min(-1, keepdims=True), [(3, 5)]),
    "broadcast the other way": (centre, [(3, 5)], lambda x: x - x.max(-1), [(4, 4)]),
    "not a mean": (lambda x: x.mean(-1), [(3, 5)], lambda x: x.sum(-1) / 5, [(3, 8)]),
    "weights along rows": (*NORM, lambda x, w: scaled_norm(x, w[:, None]), [(4, 4), (4,)]),
    "transposed within": (lambda x: jnp.exp(x) * x, [(3, 5)], lambda x: jnp.exp(x).T * x, [(4, 4)]),
    "extra axes swapped": (lambda x: jnp.exp(x) * x, [(3,)], lambda x: jnp.exp(x).swapaxes(0, 1) * x, [(4, 4, 3)]),
    "halves swapped": (glu, [(3, 10)], lambda x: x[:, 4:] * jnp.tanh(x[:, :4]), [(3, 8)]),
    "another k": (lambda x: jax.lax.top_k(x, 2)[0] * 2, [(3, 5)], lambda x: jax.lax.top_k(x, 3)[0] * 2, [(3, 5)]),
    "another comparison": (lambda x: jnp.where(x > 1, x, 0), [(3,)], lambda x: jnp.where(x < 1, x, 0), [(3,)]),
}  # fmt: skip


@pytest.mark.parametrize("case", REFUSED)
def test_refused(count, case):
    assert count(*REFUSED[case]) == 0


@pytest.mark.parametrize("seed", range(5))
def test_each_place_is_judged_by_itself(count, seed):
    """All have the same types and ops, and differ only in their attributes."""
    right, wrong = [centre], [lambda x: centre(x, 0), lambda x: x - x.max(-1), lambda x: x - x.T.max(-1, keepdims=True)]
    layers = np.random.default_rng(seed).choice(right * 3 + wrong, 12)

    def model(x):
        for layer in layers:
            x = jnp.sin(layer(x))
        return x

    assert count(centre, [(3, 5)], model, [(4, 4)]) == list(layers).count(centre)


@pytest.mark.parametrize("seed", range(5))
def test_any_order_of_commutative_operands(count, seed):
    def formula(shuffle):
        def function(*values):
            shape, values = np.random.default_rng(seed), list(values)
            for _ in range(10):
                pair = [values[-1], values[shape.integers(len(values))]]
                combine = [jnp.add, jnp.multiply, jnp.minimum][shape.integers(3)]
                values.append(jnp.sin(combine(*(pair[::-1] if shuffle() else pair))))
            return values[-1] - values[0] - values[1]

        return function

    assert count(formula(lambda: False), [(3,)] * 2, formula(lambda: RNG.random() < 0.5), [(2, 4)] * 2) == 1


def test_found_with_dynamic_sizes(opt, tmp_path):
    path = tmp_path / "norm.mlir"
    path.write_text(jax.jit(scaled_norm).lower(*arrays(NORM[1])).as_text())
    shapes = [jax.ShapeDtypeStruct(shape, np.float32) for shape in (export.symbolic_shape("b, t, 8"), (8,))]
    text = export.export(jax.jit(scaled_norm))(*shapes).mlir_module()
    assert '"user.norm"' in opt(text, f"--hlokit-raise-composites=patterns={path}")


def test_pattern_and_model_from_pytorch(tmp_path):
    import torch
    from exporting import export as export_torch

    def response_norm(x, gain):
        size = x.square().sum(-2, keepdim=True).sqrt()
        return x * (size / (size.mean(-1, keepdim=True) + 1e-6)) * gain

    def model(x, gain):
        return response_norm(torch.nn.functional.mish(response_norm(x, gain)), gain * 2)

    path = tmp_path / "acme.grn.mlirbc"
    path.write_bytes(export_torch(response_norm, torch.ones(3, 5), torch.ones(5)).get_stablehlo_bytecode())
    inputs = arrays([(2, 4, 8), (8,)])
    module = export_torch(model, *map(torch.tensor, inputs)).get_module()
    raised = module.transform(f"hlokit-raise-composites{{patterns={path}}}")
    assert [composite.name for composite in raised.composites()] == ["acme.grn"] * 2
    np.testing.assert_allclose(raised.run(*inputs), module.run(*inputs), rtol=1e-6)


def test_composite_that_is_named_like_an_op_is_not_that_op(opt, tmp_path):
    path, x = tmp_path / "positive.mlir", np.float32([1, 2, 3])
    path.write_text(jax.jit(lambda x: jnp.exp(x) > x).lower(x).as_text())
    wrap = "--stablehlo-wrap-in-composite=op-names=stablehlo.compare"
    text = jax.jit(lambda x: jnp.exp(x) < x).lower(x).as_text()
    assert "user.positive" not in opt(text, wrap, f"--hlokit-raise-composites=patterns={path}")
