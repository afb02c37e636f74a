"""Raises a program, and holds each composite that comes out to the definition of its name."""

import re
from collections import Counter

import ml_dtypes  # noqa: F401 (gives NumPy the name bfloat16)
import numpy as np
import pytest
from scipy import special

import hlokit

RAISE = "hlokit-raise-composites"


def gelu(x, approximate):
    if approximate == "none":
        return x * special.ndtr(x)
    return x * special.expit(2 * np.sqrt(2 / np.pi) * (x + 0.044715 * x**3))


def rms_norm(x, scale, axes, epsilon):
    others = tuple(set(range(x.ndim)) - set(axes))
    return x * (np.mean(x**2, tuple(axes), keepdims=True) + epsilon) ** -0.5 * np.expand_dims(scale, others)


def layer_norm(x, scale, bias, axes, epsilon):
    others = tuple(set(range(x.ndim)) - set(axes))
    return rms_norm(x - np.mean(x, tuple(axes), keepdims=True), scale, axes, epsilon) + np.expand_dims(bias, others)


def rope(x, cos, sin, interleaved):
    assert cos.ndim == sin.ndim == x.ndim
    half = x.shape[-1] // 2
    a, b = (np.s_[..., ::2], np.s_[..., 1::2]) if interleaved else (np.s_[..., :half], np.s_[..., half:])
    turned = np.empty_like(x)
    turned[a], turned[b] = -x[b], x[a]
    return x * cos + turned * sin


def attention(q, k, v, mask=None, *, scale, softcap=None):
    heads = np.arange(q.shape[1]) * k.shape[1] // q.shape[1]
    scores = scale * np.einsum("bntd,bnsd->bnts", q, k[:, heads])
    if softcap:
        scores = softcap * np.tanh(scores / softcap)
    if mask is not None:
        assert mask.ndim == 4
        scores = scores + (np.where(mask, 0, -np.inf) if mask.dtype == bool else mask)
    return np.einsum("bnts,bnse->bnte", special.softmax(scores, -1), v[:, heads])


DEFINITIONS = {
    "hlokit.gelu": gelu,
    "hlokit.silu": lambda x: x * special.expit(x),
    "hlokit.softmax": special.softmax,
    "hlokit.rms_norm": rms_norm,
    "hlokit.layer_norm": layer_norm,
    "hlokit.rope": rope,
    "hlokit.attention": attention,
}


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
    exact = [x if x.dtype == bool else x.astype(float) for x in inputs]
    assert_close(actual, DEFINITIONS[composite.name](*exact, **composite.attributes), [actual, inputs[0]])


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
