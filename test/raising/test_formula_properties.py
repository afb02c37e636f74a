"""Whatever is raised from a random norm or activation gives its results, by decomposition and by definition.

HLOKIT_PROGRAM_COUNT sets the number of programs.
"""

import ml_dtypes
import numpy as np
from attention_programs import DTYPES, seeds
from definitions import KERNELS
from formula_programs import ELEMENTWISE, FormulaProgram

import hlokit


def run(module, program, kernels=None):
    return module.run(*program.inputs, composites=kernels)[0].astype(float)


def is_as_good(actual, original, exact, program):
    """As near to the exact results as the original is, give or take rounding, and finite wherever it is."""

    def of_row(sizes):
        return sizes if program.name in ELEMENTWISE else sizes.max(program.axes.index("s"), keepdims=True)

    # Raising allows for constants that are written with five digits.
    roundoff = max(float(ml_dtypes.finfo(DTYPES[program.element]).eps), 2**-19)
    finite = np.nan_to_num(exact, nan=0, posinf=0, neginf=0)
    slack = 4 * roundoff * (1 + of_row(abs(finite))) + 4 * of_row(np.where(original == exact, 0, abs(original - exact)))
    is_same = (actual == original) | (np.isnan(actual) & np.isnan(original))
    has_overflowed = of_row(~np.isfinite(original) & (np.isfinite(exact) | np.isnan(original)))
    is_near = (abs(actual - exact) <= slack) | (has_overflowed & (np.isfinite(actual) | ~np.isfinite(original)))
    return (is_same | is_near).all()


def check(seed):
    program, twin = FormulaProgram(seed), FormulaProgram(seed, exact=True)
    module = hlokit.parse(program.source)
    raised = module.transform("hlokit-raise-composites")
    original, exact = run(module, program), run(hlokit.parse(twin.source), twin)
    assert is_as_good(run(raised, program), original, exact, program), f"seed {seed}, by decomposition"
    assert is_as_good(run(raised, program, KERNELS), original, exact, program), f"seed {seed}, by definition"
    names = {each.name for each in raised.composites()}
    assert names <= KERNELS.keys()
    assert f"hlokit.{program.name}" in names or not program.must_be_found, f"seed {seed} is missed"
    return f"hlokit.{program.name}" in names


def test_random_formulas():
    with np.errstate(all="ignore"):
        found = [check(seed) for seed in seeds(300)]
    print(f"{sum(found)} of {len(found)} were raised")
    assert 0.5 < np.mean(found) < 0.9


def test_a_clip_within_a_composite_would_be_noticed():
    program = next(each for each in map(FormulaProgram, range(300)) if each.name == "rms_norm" and each.must_be_found)
    original = run(hlokit.parse(program.source), program)
    assert not is_as_good(original.clip(-1, 1), original, original, program)
