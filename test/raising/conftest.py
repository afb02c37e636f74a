"""Raises a program, and holds each composite that comes out to the definition of its name."""

import re
from collections import Counter

import ml_dtypes
import numpy as np
import pytest
from definitions import STRUCTURAL, define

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
            values = rng.integers(0, 2, shape) if "int" in port.dtype else rng.normal(size=shape)
            inputs.append(np.asarray(values).astype(port.dtype))
    return inputs


def assert_close(actual, expected, arrays):
    """Within a few units in the last place of the coarsest floats among `arrays`."""
    units = [ml_dtypes.finfo(array.dtype).eps for array in arrays if "float" in array.dtype.name]
    tolerance = max([5e-5, *(2 * float(unit) for unit in units)])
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
    # The operands of a structural operation cannot be random, so its definition gets the program's own.
    for kernels in ({}, STRUCTURAL):
        for actual, expected in zip(raised.run(*inputs, composites=kernels), module.run(*inputs), strict=True):
            assert_close(actual, expected, [actual, *inputs])
    found = [each for outer in raised.composites() for each in outer.walk() if each.name.startswith("hlokit.")]
    for composite in {each.decomposition: each for each in found if each.name not in STRUCTURAL}.values():
        check_definition(text, composite)
    return raised, Counter(each.name.removeprefix("hlokit.") for each in found)


@pytest.fixture(name="raise_and_check")
def raise_and_check_fixture():
    return raise_and_check
