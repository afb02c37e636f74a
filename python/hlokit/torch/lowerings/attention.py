"""Attention, lowered whole: PyTorch's decomposition has other strides than its kernel, which breaks later views."""

import math
from collections.abc import Callable, Sequence

import torch

from hlokit.torch import ops
from hlokit.torch.lowerings.activations import softmax
from hlokit.torch.lowerings.contraction import batched_dot
from hlokit.torch.lowerings.creation import dropout
from hlokit.torch.lowerings.registry import aten, register_lowering
from hlokit.torch.ops import Operand, Size, TensorType, Value, sizes

_CAUSAL_FROM_THE_END = 2


def _repeat_heads(x: Value, heads: Size) -> Value:
    *batch, groups, length, width = x.shape
    if groups == heads:
        return x
    shape = [*batch, groups, sizes.floor_div(heads, groups), length, width]
    repeated = ops.broadcast_in_dim(x, shape, ops.without(range(x.rank + 1), [x.rank - 2]))
    return ops.reshape(repeated, [*batch, heads, length, width])


def _scores(query: Value, key: Value, mask: Value | None, is_causal: bool, scale: Operand) -> Value:
    if scale is None:
        width = query.shape[-1]
        scale = max(width, 1) ** -0.5 if ops.is_static(width) else ops.unary("rsqrt", ops.full((), width, query.dtype))
    scores = ops.scaled(batched_dot(query, key, -1), scale)
    if is_causal:
        scores = ops.select(ops.iota(scores.shape[-2:], 0) >= ops.iota(scores.shape[-2:], 1), scores, -math.inf)
    if mask is not None:
        scores = ops.select(mask, scores, -math.inf) if mask.dtype == torch.bool else scores + mask
    return scores


@register_lowering(aten.scaled_dot_product_attention)
def attention(
    out: TensorType,
    query: Value,
    key: Value,
    value: Value,
    mask: Value | None,
    dropout_rate: float,
    is_causal: bool,
    scale: Operand,
    has_groups: bool,
) -> Value:
    query, key, value = map(ops.widen, (query, key, value))
    if has_groups:
        key, value = (_repeat_heads(x, query.shape[-3]) for x in (key, value))
    scores = _scores(query, key, mask, is_causal, scale)
    weights = softmax(scores, scores, -1)
    if dropout_rate:
        weights = dropout([weights], weights, dropout_rate, True)[0]
    result = batched_dot(weights, value, -2)
    if mask is None:
        return result
    # A query that may see nothing gives zeros in PyTorch, where the softmax gives NaN.
    visible = mask if mask.dtype == torch.bool else ops.not_equal(mask, -math.inf)
    sees_any = ops.reduce("maximum", visible, range(mask.rank)[-1:])
    return ops.select(ops.broadcast_in_dim(sees_any, out.shape, range(out.rank - mask.rank, out.rank - 1)), result, 0)


@register_lowering(aten._scaled_dot_product_flash_attention_for_cpu.default)
def cpu_attention(
    out: list[TensorType],
    query: Value,
    key: Value,
    value: Value,
    dropout_rate: float,
    is_causal: bool,
    mask: Value | None,
    scale: Operand,
) -> list[Value]:
    """The second result is each query's log-sum-exp, where PyTorch's decomposition gives the weights."""
    scores = _scores(ops.widen(query), _repeat_heads(ops.widen(key), query.shape[-3]), mask, is_causal, scale)
    last = [scores.rank - 1]
    largest = ops.reduce("maximum", scores, last)
    total = ops.reduce("add", ops.unary("exponential", scores - ops.spread(largest, scores, last)), last)
    sums = ops.select(ops.equal(largest, -math.inf), 0, largest + ops.unary("log", total))
    return [attention(out[0], query, key, value, mask, dropout_rate, is_causal, scale, True), sums]


# The kernels behind attention on a GPU. Their other results are notes for their own gradients.


@register_lowering(aten._scaled_dot_product_fused_attention_overrideable.default)
def fused_attention(
    out: list[TensorType],
    query: Value,
    key: Value,
    value: Value,
    bias: Value | None,
    dropout_rate: float,
    is_causal: bool,
    *flags_then_scale: Operand,
) -> list[Value | None]:
    result = attention(out[0], query, key, value, bias, dropout_rate, is_causal, flags_then_scale[-1], True)
    return [result, *[None] * (len(out) - 1)]


@register_lowering(
    aten._scaled_dot_product_efficient_attention.default, aten._scaled_dot_product_cudnn_attention.default
)
def efficient_attention(
    out: list[TensorType], query: Value, key: Value, value: Value, bias: Value | None, with_sums: bool, *rest: Operand
) -> list[Value | None]:
    return fused_attention(out, query, key, value, bias, *rest)


@register_lowering(aten._scaled_dot_product_flash_attention.default)
def flash_attention(
    out: list[TensorType], query: Value, key: Value, value: Value, dropout_rate: float, is_causal: bool, *rest: Operand
) -> list[Value | None]:
    if is_causal and query.shape[-2] != key.shape[-2]:
        raise NotImplementedError("a causal mask needs as many queries as keys, since kernels align it differently")
    return fused_attention(out, query, key, value, None, dropout_rate, is_causal, *rest)


def _length_first(
    kernel: Callable[..., list[Value | None]], out: list[TensorType], tensors: Sequence[Value], *rest: Operand
) -> list[Value | None]:
    """For kernels whose tensors are `[batch, length, heads, width]`."""
    order = [0, 2, 1, 3]
    swapped = TensorType(tuple(out[0].shape[dim] for dim in order), out[0].dtype)
    result, *notes = kernel([swapped, *out[1:]], *(ops.transpose(each, order) for each in tensors), *rest)
    return [result and ops.transpose(result, order), *notes]


def _refuse_extras(*extras: object) -> None:
    if any(extra is not None for extra in extras):
        raise NotImplementedError("sequences of several lengths, windows and slopes are not supported")


@register_lowering(aten._efficient_attention_forward.default)
def efficient_kernel(
    out: list[TensorType], query: Value, key: Value, value: Value, *rest: Operand
) -> list[Value | None]:
    bias, query_starts, key_starts, _, _, dropout_rate, mask_kind, _, scale, *extras = rest
    _refuse_extras(query_starts, key_starts, *extras)
    if mask_kind == _CAUSAL_FROM_THE_END and query.shape[1] != key.shape[1]:
        raise NotImplementedError("a mask that is aligned at the end needs as many queries as keys")
    return _length_first(fused_attention, out, (query, key, value), bias, dropout_rate, bool(mask_kind), scale)


@register_lowering(aten._flash_attention_forward.default)
def flash_kernel(out: list[TensorType], query: Value, key: Value, value: Value, *rest: Operand) -> list[Value | None]:
    query_starts, key_starts, _, _, dropout_rate, is_causal, _, scale, *extras = rest
    _refuse_extras(query_starts, key_starts, *extras)
    return _length_first(flash_attention, out, (query, key, value), dropout_rate, is_causal, scale)
