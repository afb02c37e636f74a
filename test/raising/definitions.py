"""What each `hlokit.*` name means, written with NumPy and SciPy and apart from the catalogue."""

from fractions import Fraction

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


def embedding(table, indices):
    assert ((indices >= 0) & (indices < len(table))).all()
    return [table.take(indices, 0)]


def cache_update(cache, update, positions, axis):
    assert len(set(positions)) == len(positions) and set(positions) <= set(range(cache.shape[axis]))
    slices = list(np.moveaxis(cache, axis, 0))
    for number, position in enumerate(positions):
        slices[position] = update.take(number, axis)
    return [np.stack(slices, axis)]


def _weights(old, new, mode, sampling):
    """The matrix that resizes one axis."""
    step = Fraction(old - 1, max(new - 1, 1)) if sampling == "align_corners" else Fraction(old, new)
    first = (step - 1) / 2 if sampling == "half_pixel" else 0
    places = [min(max(first + number * step, 0), old - 1) for number in range(new)]
    if mode == "nearest":
        places = [int(place + Fraction(sampling != "origin", 2)) for place in places]
    return np.maximum(1 - abs(np.array(places, float)[:, None] - np.arange(old)), 0)


def resize(x, axes, sizes, mode, sampling):
    result = x.astype(float)
    for axis, size in zip(axes, sizes, strict=True):
        result = np.moveaxis(
            np.tensordot(_weights(x.shape[axis], int(size), mode, sampling), result, (1, axis)), 0, axis
        )
    return [result.astype(x.dtype)]


def avg_pool(x, window, strides, low, high, count_padding):
    result = x.astype(float)
    for axis, (old, size, step, before, after) in enumerate(zip(x.shape, window, strides, low, high, strict=True)):
        offsets = np.arange(old) - np.arange(-before, old + after - size + 1, step)[:, None]
        inside = (offsets >= 0) & (offsets < size)
        shares = inside / (size if count_padding else inside.sum(1, keepdims=True))
        result = np.moveaxis(np.tensordot(shares, result, (1, axis)), 0, axis)
    return [result.astype(x.dtype)]


def top_k(x, k):
    order = np.lexsort([np.broadcast_to(np.arange(x.shape[-1]), x.shape), -x.astype(float)])[..., :k]
    return [np.take_along_axis(x, order, -1), order.astype("i4")]


def argmax(x, axis):
    return [top_k(np.moveaxis(x, axis, -1), 1)[1][..., 0]]


def _at_least_f32(x):
    return x.astype("f8" if x.itemsize == 8 else "f4")


def quantize(x, scale, zero_point, **limits):
    assert x.ndim == scale.ndim == zero_point.ndim
    steps = np.round(_at_least_f32(x) / _at_least_f32(scale)) + zero_point.astype(float)
    return [np.asarray(steps.clip(limits["min"], limits["max"]), zero_point.dtype)]


def dequantize(q, scale, zero_point):
    assert q.ndim == scale.ndim == zero_point.ndim
    return [np.asarray(scale.astype(float) * (q.astype(float) - zero_point.astype(float)), scale.dtype)]


STRUCTURAL = {
    f"hlokit.{each.__name__}": each
    for each in (embedding, cache_update, resize, avg_pool, top_k, argmax, quantize, dequantize)
}
"""Kernels too, which take and give their own types."""
