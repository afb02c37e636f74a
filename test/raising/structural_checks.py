"""Raises a program, and holds it to its own results: by the decompositions, and by the definitions."""

from collections import Counter

import jax
import numpy as np
from definitions import STRUCTURAL

import hlokit

RAISE = "hlokit-raise-composites"


def floats(*shape, seed=0):
    return np.random.default_rng([seed, *shape]).normal(size=shape).astype("f4")


def tied(*shape):
    """Quarters, so that values repeat and halves come up. No zero is negative."""
    return np.round(floats(*shape) * 3) / 4 + np.float32(0)


def from_jax(function, inputs, dynamic=()):
    """The first dimension of the inputs with the numbers `dynamic` is one symbol."""
    (batch,) = jax.export.symbolic_shape("b")
    specs = [
        jax.ShapeDtypeStruct((batch, *x.shape[1:]) if number in dynamic else x.shape, x.dtype)
        for number, x in enumerate(inputs)
    ]
    return hlokit.parse(jax.export.export(jax.jit(function, keep_unused=True))(*specs).mlir_module())


def assert_same(actual, expected, tolerance):
    for mine, theirs in zip(actual, expected, strict=True):
        assert mine.dtype == theirs.dtype
        limit = tolerance if "float" in mine.dtype.name else 0
        np.testing.assert_allclose(mine.astype(float), theirs.astype(float), limit, limit, strict=True)


def raised_soundly(module, inputs, options=""):
    raised = module.transform(f"{RAISE}{{{options}}}")
    assert raised.transform(f"{RAISE}{{{options}}}").text() == raised.text()
    expected = module.run(*inputs)
    is_coarse = any("float16" in x.dtype.name for x in (*inputs, *expected))
    assert_same(raised.run(*inputs), expected, 1e-2 if is_coarse else 1e-6)
    defined = raised.transform("hlokit-define-composites")
    for results in raised.run(*inputs, composites=STRUCTURAL), defined.run(*inputs):
        assert_same(results, expected, 4e-2 if is_coarse else 2e-5)
    return raised


def names(module):
    """Of the structural operations."""
    found = (each.name for outer in module.composites() for each in outer.walk())
    return Counter(name.removeprefix("hlokit.") for name in found if name in STRUCTURAL)
