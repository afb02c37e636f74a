"""Whatever is raised from a random attention gives its results, by decomposition and by definition."""

import numpy as np
from attention_programs import Program, defined_attention, seeds
from definitions import KERNELS

import hlokit

ATTENTION = {"hlokit.attention": lambda *operands, **attributes: [defined_attention(*operands, **attributes)]}


def check(seed):
    program = Program(seed)
    name, text = ("softmax", program.lone_softmax()) if seed % 8 == 7 else ("attention", program.attention())
    module = hlokit.parse(text)
    raised, expected = module.transform("hlokit-raise-composites"), module.run(*program.inputs)
    program.assert_same(raised.run(*program.inputs), expected, f"seed {seed}, by decomposition")
    kernels = ATTENTION if name == "attention" else KERNELS
    program.assert_same(raised.run(*program.inputs, composites=kernels), expected, f"seed {seed}, by definition")
    is_found = f"hlokit.{name}" in [each.name for each in raised.composites()]
    assert is_found or not program.must_be_found, f"seed {seed} is missed"
    return is_found


def test_random_attentions_and_masked_softmaxes():
    found = [check(seed) for seed in seeds(400)]
    print(f"{sum(found)} of {len(found)} were raised")
    assert 0.5 < np.mean(found) < 0.95
