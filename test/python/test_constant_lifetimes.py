"""A large constant that hlokit made lives as long as anything that holds it, however that was derived."""

import copy
import gc
import pickle

import numpy as np
import pytest

import hlokit

# Above the size from which the allocator hands freed memory back, so that a stale read is a crash.
COUNT = 9 << 20
TYPE = f"tensor<{COUNT}xf32>"
PROGRAM = f"""func.func @main(%x: {TYPE}, %w: {TYPE}) -> {TYPE} {{
  %y = stablehlo.add %x, %w : {TYPE}
  return %y : {TYPE}
}}"""


@pytest.fixture(scope="module")
def weight():
    return np.arange(COUNT, dtype="f4")


def wrapped(module):
    return module.wrap(lambda op: ("acme.add", {}) if op.name == "stablehlo.add" else None)


def as_attribute(module):
    value = module.ops()[0].attributes["value"]
    return hlokit.parse(module.serialize()).wrap(
        lambda op: ("acme.add", {"table": value}) if op.name == "stablehlo.add" else None
    )


def as_replacement(module):
    call = hlokit.parse(f"""func.func @main(%x: {TYPE}) -> {TYPE} {{
      %y = stablehlo.negate %x : {TYPE}
      return %y : {TYPE}
    }}""")
    named = call.wrap(lambda op: ("acme.op", {}) if op.name == "stablehlo.negate" else None)
    return named.replace("acme.op", lambda op: module)


DERIVATIONS = {
    "transform": lambda module: module.transform("cse"),
    "raise_composites": hlokit.raise_composites,
    "wrap": wrapped,
    "an attribute": as_attribute,
    "replace": lambda module: wrapped(module).replace("acme.add", lambda op: None),
    "a replacement": as_replacement,
    "bind": lambda module: module.bind({}),
    "prepare": lambda module: module.prepare("xla").module,
    "copy": copy.deepcopy,
    "pickle": lambda module: pickle.loads(pickle.dumps(module)),
}


@pytest.mark.parametrize("derivation", DERIVATIONS)
def test_a_derived_module_outlives_its_source(weight, derivation):
    derived = DERIVATIONS[derivation](hlokit.parse(PROGRAM).bind({1: weight}))
    gc.collect()
    assert np.array_equal(derived.run(weight)[0], 2 * weight)
    assert np.array_equal(hlokit.parse(derived.serialize()).run(weight)[0], 2 * weight)


def test_an_extracted_case_outlives_its_source(weight):
    (case,) = hlokit.extract(hlokit.parse(PROGRAM).bind({1: weight}), [weight], op="add").values()
    gc.collect()
    assert np.array_equal(case.module.run(*case.inputs)[0], 2 * weight)


def test_a_result_that_is_a_constant_outlives_its_module(weight):
    program = f"func.func @main(%w: {TYPE}) -> {TYPE} {{ return %w : {TYPE} }}"
    (result,) = hlokit.parse(program).bind({0: weight}).run()
    gc.collect()
    assert np.array_equal(result, weight)
