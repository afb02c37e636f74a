"""Raises a program, and holds each composite that comes out to the definition of its name."""

import re
from collections import Counter

import ml_dtypes  # noqa: F401 (gives NumPy the name bfloat16)
import numpy as np
import pytest
from definitions import DEFINITIONS, define

import hlokit

RAISE = "hlokit-raise-composites"


def random_inputs(module):
    rng = np.random.default_rng(0)
    inputs = []
    for port in module.inputs:
        shape = [3 if size is None else size for size in port.shape]
        if port.dtype == "bool":
            inputs.append(rng.random(shape) < 0.6)
            inputs[-1][..., :1] = True
        else:
            values = rng.integers(1, 3, shape) if "int" in port.dtype else rng.normal(size=shape)
            inputs.append(np.asarray(values).astype(port.dtype))
    return inputs


def assert_close(actual, expected, arrays):
    tolerance = 5e-2 if any(array.itemsize == 2 for array in arrays) else 5e-5
    np.testing.assert_allclose(actual.astype(float), expected.astype(float), tolerance, tolerance)


def check_definition(text, composite):
    renamed = re.sub(r"@main\b", "@former_main", text)
    alone = hlokit.parse(re.sub(rf"@{re.escape(composite.decomposition)}(?![\w.])", "@main", renamed))
    inputs = random_inputs(alone)
    (actual,) = alone.run(*inputs)
    assert_close(actual, define(composite.name, *inputs, **composite.attributes), [actual, inputs[0]])


def raise_and_check(program, options=""):
    """Returns the raised module, and how often each operation is in it."""
    module, pipeline = hlokit.parse(program), f"{RAISE}{{{options}}}"
    raised = module.transform(pipeline)
    text = raised.text()
    assert raised.transform(pipeline).text() == text

    inputs = random_inputs(module)
    for actual, expected in zip(raised.run(*inputs), module.run(*inputs), strict=True):
        assert_close(actual, expected, inputs)
    found = [each for outer in raised.composites() for each in outer.walk() if each.name in DEFINITIONS]
    for composite in {each.decomposition: each for each in found}.values():
        check_definition(text, composite)
    return raised, Counter(each.name.removeprefix("hlokit.") for each in found)


@pytest.fixture(name="raise_and_check")
def raise_and_check_fixture():
    return raise_and_check
