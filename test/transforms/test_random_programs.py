"""Every pass keeps the results of random programs."""

import re

import numpy as np
import pytest
from random_programs import RandomProgram

import hlokit

SIMPLIFYING = [
    "stablehlo-aggressive-folder",
    "stablehlo-aggressive-simplification",
    "stablehlo-target-independent-optimization",
]
EXACT = "stablehlo-target-independent-optimization{optimize-float=false}"
OTHERS = [
    "stablehlo-target-independent-optimization{fold-op-element-limit=3}",
    "func.func(stablehlo-target-independent-optimization)",
    "canonicalize",
    "cse,canonicalize,stablehlo-target-independent-optimization",
    "stablehlo-refine-shapes,stablehlo-canonicalize-dynamism",
    "hlokit-inline-composites",
]


@pytest.fixture(scope="module")
def cases():
    """A parsed program, its inputs and its results, by seed. Every third has annotations."""
    programs = [RandomProgram(seed, annotated=0.15 * (seed % 3 == 0)) for seed in range(120)]
    modules = [hlokit.parse(program.text) for program in programs]
    return [(module, each.inputs, module.run(*each.inputs)) for module, each in zip(modules, programs, strict=True)]


@pytest.mark.parametrize("pipeline", SIMPLIFYING + OTHERS)
def test_results_stay(cases, pipeline):
    for seed, (module, inputs, results) in enumerate(cases):
        for actual, expected in zip(module.transform(pipeline).run(*inputs), results, strict=True):
            assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
            rounding = {"float32": 1e-5, "float64": 1e-12}.get(expected.dtype.name, 0)
            np.testing.assert_allclose(
                actual.astype(float), expected.astype(float), rounding, rounding, err_msg=f"seed {seed}"
            )


def test_without_optimize_float_zeros_keep_their_signs(cases):
    for seed, (module, inputs, results) in enumerate(cases):
        for actual, expected in zip(module.transform(EXACT).run(*inputs), results, strict=True):
            zeros = expected == 0
            assert actual[zeros].tobytes() == expected[zeros].tobytes(), f"seed {seed}"


@pytest.mark.parametrize("pipeline", SIMPLIFYING)
def test_a_second_run_changes_nothing(cases, pipeline):
    for seed, (module, _, _) in enumerate(cases):
        once = module.transform(pipeline)
        assert once.transform(pipeline).text() == once.text(), f"seed {seed}"


@pytest.mark.parametrize("pipeline", SIMPLIFYING)
def test_every_op_keeps_a_location(cases, pipeline):
    for seed, (module, _, _) in enumerate(cases):
        assert "loc(unknown)" not in module.transform(pipeline).text(locations=True), f"seed {seed}"


def said_of_results(module):
    """For each result of @main, the annotations on the op that gives it."""
    main = module.text(generic=True).split('"func.func"')[1]
    # Without the ops in regions, which are indented further, each op is one line.
    flat = re.sub(r"\n    [}^]", " ", re.sub(r"\n      .*", "", main))
    lines = dict(re.findall(r"^    (%\w+) = (.*)", flat, re.MULTILINE))
    returned = re.findall(r"%\w+", flat.rsplit('"func.return"', 1)[1])
    return [set(re.findall(r'device=\d+|tag = "\d+"', lines.get(name, ""))) for name in returned]


@pytest.mark.parametrize("pipeline", [*SIMPLIFYING, "canonicalize", "cse"])
def test_results_keep_their_annotations(cases, pipeline):
    checked = 0
    for seed, (module, _, _) in list(enumerate(cases))[::3]:
        for before, after in zip(said_of_results(module), said_of_results(module.transform(pipeline)), strict=True):
            assert before <= after, f"seed {seed}"
            checked += len(before)
    assert checked > 10
