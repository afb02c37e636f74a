"""Whatever is raised from a random attention gives its results, by decomposition and by definition."""

import numpy as np
from attention_programs import Program, seeds
from definitions import KERNELS

import hlokit


def attention_that_checks_its_mark(*operands, **attributes):
    # Python shows an f32 attribute by its shortest digits, and in f64 these would not tie with an equal bias.
    if abs(attributes.get("masked_score", np.inf)) < 1e39:
        attributes["masked_score"] = np.float32(attributes["masked_score"])
    if attributes.get("causal"):
        assert (operands[3] == np.tri(operands[0].shape[2], operands[1].shape[2])).all()
    return KERNELS["hlokit.attention"](*operands, **attributes)


def check(seed):
    program = Program(seed)
    name, text = ("softmax", program.lone_softmax()) if seed % 8 == 7 else ("attention", program.attention())
    module = hlokit.parse(text)
    raised, expected = module.transform("hlokit-raise-composites"), module.run(*program.inputs)
    program.assert_same(raised.run(*program.inputs), expected, f"seed {seed}, by decomposition")
    kernels = {"hlokit.attention": attention_that_checks_its_mark} if name == "attention" else KERNELS
    program.assert_same(raised.run(*program.inputs, composites=kernels), expected, f"seed {seed}, by definition")
    is_found = f"hlokit.{name}" in [each.name for each in raised.composites()]
    assert is_found or not program.must_be_found, f"seed {seed} is missed"
    return is_found


def test_random_attentions_and_masked_softmaxes():
    found = [check(seed) for seed in seeds(400)]
    print(f"{sum(found)} of {len(found)} were raised")
    assert 0.5 < np.mean(found) < 0.95
