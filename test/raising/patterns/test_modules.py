"""Patterns given as modules: captured constants, chains in another order, and operations of the catalogue."""

from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import nn

import hlokit

X, Y, Z = np.random.default_rng(0).normal(size=(3, 2, 4, 8)).astype("f4")
SMALL, SCALAR = np.ones((3, 5), "f4"), np.float32(1)


def program(function, *inputs):
    return hlokit.parse(jax.jit(function, keep_unused=True).lower(*inputs).as_text())


def found(pattern, function, *inputs):
    module = program(function, *inputs)
    raised = hlokit.raise_composites(module, [pattern])
    np.testing.assert_allclose(raised.run(*inputs), module.run(*inputs), 1e-6, 1e-6)
    return [(each.name, each.attributes) for each in raised.composites()]


def shrink(x, by):
    return x - by * jnp.tanh(x) / (1 + by)


def test_module_is_named_after_its_function():
    assert found(program(shrink, SMALL, SMALL), shrink, X, Y) == [("user.shrink", {})]


def test_an_entry_that_only_calls_the_model_stays_a_call():
    @jax.jit
    def model(x, by):
        for _ in range(30):
            x = shrink(x, by)
        return x

    pattern, by = program(shrink, SMALL, SMALL), abs(Y)
    assert len(found(pattern, lambda x, by: model(x, by), X, by)) == 30
    assert "call @model" in hlokit.raise_composites(program(lambda x, by: model(x, by), X, by), [pattern]).text()


def test_constant_becomes_an_attribute():
    pattern = hlokit.Pattern(program(lambda x, by: x - by * jnp.tanh(x), SMALL, SCALAR), "acme.shrink", {1: "by"})
    twice = found(pattern, lambda x: (y := x - 0.25 * jnp.tanh(x)) - jnp.tanh(y) * -2, X)
    assert twice == [("acme.shrink", {"by": 0.25}), ("acme.shrink", {"by": -2})]
    assert not found(pattern, lambda x, by: x - by * jnp.tanh(x), X, SCALAR)


def test_constant_that_is_read_twice_has_one_value():
    pattern = hlokit.Pattern(program(lambda x, cap: cap * jnp.tanh(x / cap), SMALL, SCALAR), "acme.cap", {1: "cap"})
    assert found(pattern, lambda x: 30 * jnp.tanh(x / 30), X) == [("acme.cap", {"cap": 30})]
    assert not found(pattern, lambda x: 30 * jnp.tanh(x / 20), X)


def test_constant_within_an_operation_of_the_catalogue():
    def gated(x, y, slope):
        return jnp.where(x > 0, x, slope * x) * y

    pattern = hlokit.Pattern(program(gated, SMALL, SMALL, SCALAR), "acme.gate", {2: "slope"})
    assert found(pattern, lambda x, y: gated(x, y, 0.25), X, Y) == [("acme.gate", {"slope": 0.25})]


@pytest.mark.parametrize("combine", [jnp.add, jnp.multiply])
def test_chain_in_another_order(combine):
    example = program(lambda a, b, c: combine(combine(jnp.sin(a), jnp.cos(b)), jnp.tanh(c)), SMALL, SMALL, SMALL)
    pattern = hlokit.Pattern(example, "acme.chain")
    assert found(pattern, lambda a, b, c: combine(jnp.cos(b), combine(jnp.tanh(c), jnp.sin(a))), X, Y, Z)
    assert not found(pattern, lambda a, b, c: combine(jnp.cos(b), jnp.tanh(c) - jnp.sin(a)), X, Y, Z)


SWIGLUS = {
    "quotient": lambda a, b: b * (a / (1 + jnp.exp(-a))),
    "tanh": lambda a, b: 0.5 * a * (1 + jnp.tanh(a / 2)) * b,
    "mixed": lambda a, b: (a * b) * nn.sigmoid(a),
}


@pytest.mark.parametrize("is_raised", [False, True])
@pytest.mark.parametrize("spelling", SWIGLUS)
def test_catalogue_matches_in_any_spelling(spelling, is_raised):
    example = program(lambda gate, up: nn.silu(gate) * up, SMALL, SMALL)
    pattern = hlokit.Pattern(hlokit.raise_composites(example) if is_raised else example, "acme.swiglu")
    assert found(pattern, SWIGLUS[spelling], X, Y) == [("acme.swiglu", {})]


def test_norm_in_a_pattern_keeps_its_axis_and_epsilon():
    def add_and_norm(x, y, scale, axis=-1, epsilon=1e-5):
        total = x + y
        return total / jnp.sqrt((total**2).mean(axis, keepdims=True) + epsilon) * scale

    def by_rsqrt(x, y, scale):
        total = y + x
        return scale * (total * jax.lax.rsqrt((total * total).sum(-1)[..., None] * 0.125 + 1e-5))

    pattern = hlokit.Pattern(program(add_and_norm, SMALL, SMALL, SMALL[0]), "acme.add_norm")
    assert found(pattern, by_rsqrt, X, Y, Z[0, 0]) == [("acme.add_norm", {})]
    for other in ({"axis": 1}, {"epsilon": 1e-3}):
        ((name, _),) = found(pattern, lambda *xs, other=other: add_and_norm(*xs, **other), X, Y, Z[0, 0])
        assert name == "hlokit.rms_norm"


def test_options():
    module = program(lambda x: nn.softmax(nn.gelu(x)), X)

    def names(**options):
        return [each.name for each in hlokit.raise_composites(module, **options).composites()]

    assert names(only="gelu") == names(exclude=["softmax"]) == ["hlokit.gelu"]
    assert names(only=["gelu"], profile="odml") == ["aten.gelu.default"]


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"captures": {2: "by"}}, "has no argument 2"),
        ({"captures": {0: "by"}}, "can only make an attribute of a scalar"),
        ({"name": "acme.no spaces"}, "cannot be the name of a composite"),
    ],
)
def test_bad_pattern_is_an_error(fields, message):
    with pytest.raises(hlokit.Error, match=message):
        found(hlokit.Pattern(program(shrink, SMALL, SCALAR), **fields), jnp.tanh, X)


def test_file_of_version_1_still_works():
    path = Path(__file__).parent / "inputs/version_1.mlir"
    module = program(lambda x, w: (lambda y: y * y)(jnp.maximum(x, 0)) + jnp.tanh(x * nn.sigmoid(x)) * w, X, Y)
    raised = module.transform(f"hlokit-raise-composites{{patterns={path}}}")
    assert [(each.name, each.version, each.attributes) for each in raised.composites()] == [
        ("acme.squared_relu", 3, {"power": 2}),
        ("user.version_1", 0, {}),
    ]
    np.testing.assert_allclose(raised.run(X, Y), module.run(X, Y), 1e-6)
