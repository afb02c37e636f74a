"""With a back end's own attention and the ops around it, a program gives what it gave, in empty rows too."""

from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from attention_kernels import attention, odml_attention, tenstorrent_attention
from attention_programs import Program, defined_attention, seeds

import hlokit

INPUTS = Path(__file__).parent / "inputs"
ODML = "odml.scaled_dot_product_attention"
PROFILES = {
    "odml": (ODML, odml_attention),
    "tenstorrent": ("tenstorrent.scaled_dot_product_attention", tenstorrent_attention),
    "odml_version_1.mlir": (ODML, odml_attention),
    "attention_version_1.mlir": ("acme.attention", attention),
    "whole_attention.mlir": ("acme.attention", defined_attention),
}


def renames(module, profile, inputs, assert_same):
    name, kernel = PROFILES[profile]
    path = INPUTS / profile if "." in profile else profile
    raised, expected = module.transform(f"hlokit-raise-composites{{profile={path}}}"), module.run(*inputs)
    for kernels in ({}, {name: lambda *operands, **attributes: [kernel(*operands, **attributes)]}):
        assert_same(raised.run(*inputs, composites=kernels), expected, f"with the kernels {list(kernels)}")
    return next((each for each in raised.composites() if each.name == name), None)


def check(profile, seed):
    program = Program(seed, moderate=True)
    module = hlokit.parse(program.attention())
    return renames(module, profile, program.inputs, program.assert_same) is not None


@pytest.mark.parametrize("profile", PROFILES)
def test_random_attentions(profile):
    assert np.mean([check(profile, seed) for seed in seeds(80)]) > 0.2


def assert_same(actual, expected, message):
    np.testing.assert_allclose(actual, expected, 1e-5, 1e-5, err_msg=message)


def attend(fill):
    def function(q, k, v, mask):
        scores = q @ k.mT
        return jax.nn.softmax(scores, where=mask) if fill is None else jax.nn.softmax(jnp.where(mask, scores, fill))

    return lambda q, k, v, mask: function(q, k, v, mask) @ v


def example(function, batch=2, key_heads=2, mask_keys=5, is_dynamic=False):
    shapes = [(batch, heads, 5, 4) for heads in (2, key_heads, key_heads)]
    inputs = [np.random.default_rng(seed).normal(size=shape).astype("f4") for seed, shape in enumerate(shapes)]
    inputs.append(np.tri(5, mask_keys, -2, dtype=bool))
    specs = inputs
    if is_dynamic:
        specs = jax.export.symbolic_args_specs(inputs, ["b, _, t, _"] * 3 + ["t, t" if mask_keys > 1 else "t, 1"])
    return hlokit.parse(jax.export.export(jax.jit(function, keep_unused=True))(*specs).mlir_module()), inputs


@pytest.mark.parametrize("fill", [None, -np.inf, -1e9, -1e38])
@pytest.mark.parametrize(("mask_keys", "is_dynamic"), [(5, False), (5, True), (1, True)])
def test_empty_rows(fill, mask_keys, is_dynamic):
    module, inputs = example(attend(fill), mask_keys=mask_keys, is_dynamic=is_dynamic)
    assert renames(module, "odml", inputs, assert_same)


def test_causal_mask_is_dropped():
    module, inputs = example(lambda q, k, v, _: attend(-1e9)(q, k, v, jnp.tri(5, dtype=bool)))
    assert renames(module, "tenstorrent", inputs, assert_same).attributes["is_causal"]


@pytest.mark.parametrize(
    ("fill", "sizes", "reason"),
    [
        (-1e4, {}, "its masked_score is so high that hidden keys can get weight"),
        (-1e9, {"key_heads": 1}, "it may have one key head and a batch over 1"),
    ],
)
def test_what_the_kernel_would_get_wrong_is_left(fill, sizes, reason, capfd):
    module, _ = example(attend(fill), **sizes)
    raised = module.transform("hlokit-raise-composites{profile=odml explain}")
    assert [each.name for each in raised.composites()] == ["hlokit.attention"]
    assert f"is not made {ODML}: {reason}" in capfd.readouterr().err


def test_one_key_head_with_no_batch_is_renamed():
    module, inputs = example(attend(-1e9), batch=1, key_heads=1)
    assert renames(module, "odml", inputs, assert_same)
