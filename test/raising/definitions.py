"""What each `hlokit.*` name means, written with NumPy and SciPy and apart from the catalogue."""

import numpy as np
from scipy import special


def gelu(x, approximate):
    if approximate == "none":
        return x * special.ndtr(x)
    return x * special.expit(2 * np.sqrt(2 / np.pi) * (x + 0.044715 * x**3))


def swish(x, beta=1):
    return special.expit(x * beta) * x


def hardswish(x):
    return np.select([x < -3, x > 3], [0, x], x * x / 6 + x / 2)


def leaky_relu(x, slope):
    return np.maximum(x, 0) + np.minimum(x, 0) * slope


def log_softmax(x, axis):
    # SciPy's own would make numbers of a row that is all -infinity.
    below = x - np.max(x, axis, keepdims=True)
    return below - np.logaddexp.reduce(below, axis, keepdims=True)


def softmax(x, axis):
    return np.exp(log_softmax(x, axis))


def l2_norm(x, axis, epsilon):
    return x / np.linalg.norm(x, axis=axis, keepdims=True).clip(epsilon**0.5)


def rms_norm(x, scale, axes, epsilon):
    others = tuple(set(range(x.ndim)) - set(axes))
    return x * (np.mean(x**2, tuple(axes), keepdims=True) + epsilon) ** -0.5 * np.expand_dims(scale, others)


def layer_norm(x, scale, bias, axes, epsilon):
    others = tuple(set(range(x.ndim)) - set(axes))
    return rms_norm(x - np.mean(x, tuple(axes), keepdims=True), scale, axes, epsilon) + np.expand_dims(bias, others)


def group_norm(x, scale, bias, groups, channel_axis, epsilon):
    parts = np.split(np.swapaxes(x, channel_axis, -1), groups, -1)
    normal = [
        layer_norm(part, np.ones(part.shape[1:]), np.zeros(part.shape[1:]), range(1, x.ndim), epsilon) for part in parts
    ]
    return np.swapaxes(np.concatenate(normal, -1) * scale + bias, channel_axis, -1)


def rope(x, cos, sin, interleaved):
    assert cos.ndim == sin.ndim == x.ndim
    half = x.shape[-1] // 2
    a, b = (np.s_[..., ::2], np.s_[..., 1::2]) if interleaved else (np.s_[..., :half], np.s_[..., half:])
    turned = np.empty_like(x)
    turned[a], turned[b] = -x[b], x[a]
    return x * cos + turned * sin


def attention(q, k, v, *masks, scale, softcap=None, masked_score=-np.inf, zero_empty_rows=False, causal=False):
    heads = np.arange(q.shape[1]) * k.shape[1] // q.shape[1]
    scores = scale * np.einsum("bntd,bnsd->bnts", q, k[:, heads])
    if softcap:
        scores = softcap * np.tanh(scores / softcap)
    for mask in reversed(masks):
        assert mask.ndim == 4
        if mask.dtype == bool:
            scores[~np.broadcast_to(mask, scores.shape)] = masked_score
        else:
            scores += mask
    weights = softmax(scores, -1)
    if zero_empty_rows:
        weights[scores.max(-1) == -np.inf] = 0
    return np.einsum("bnts,bnse->bnte", weights, v[:, heads])


FUNCTIONS = gelu, swish, hardswish, leaky_relu, softmax, log_softmax, l2_norm, rms_norm, layer_norm, group_norm
DEFINITIONS = {f"hlokit.{each.__name__}": each for each in (*FUNCTIONS, rope, attention)} | {"hlokit.silu": swish}


def define(name, *operands, **attributes):
    """The result in f64, whatever the floats of the operands."""
    exact = [x if x.dtype == bool else x.astype(float) for x in operands]
    with np.errstate(all="ignore"):
        return DEFINITIONS[name](*exact, **attributes)


def _kernel(name):
    def run(*operands, **attributes):
        with np.errstate(all="ignore"):
            return [define(name, *operands, **attributes).astype(operands[0].dtype)]

    return run


KERNELS = {name: _kernel(name) for name in DEFINITIONS}
"""For `Module.run(composites=...)`, where each result has the type of the first operand."""
