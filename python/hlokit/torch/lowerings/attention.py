"""Attention, lowered whole: PyTorch's decomposition has other strides than its kernel, which breaks later views."""

import math

import torch

from hlokit.torch import ops
from hlokit.torch.lowerings.activations import softmax
from hlokit.torch.lowerings.contraction import batched_dot
from hlokit.torch.lowerings.creation import dropout
from hlokit.torch.lowerings.registry import aten, register_lowering
from hlokit.torch.ops import Operand, Size, TensorType, Value, sizes


def _repeat_heads(x: Value, heads: Size) -> Value:
    *batch, groups, length, width = x.shape
    if groups == heads:
        return x
    shape = [*batch, groups, sizes.floor_div(heads, groups), length, width]
    repeated = ops.broadcast_in_dim(x, shape, ops.without(range(x.rank + 1), [x.rank - 2]))
    return ops.reshape(repeated, [*batch, heads, length, width])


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
    if scale is None:
        width = query.shape[-1]
        scale = max(width, 1) ** -0.5 if ops.is_static(width) else ops.unary("rsqrt", ops.full((), width, query.dtype))
    scores = ops.scaled(batched_dot(query, key, -1), scale)
    if is_causal:
        scores = ops.select(ops.iota(scores.shape[-2:], 0) >= ops.iota(scores.shape[-2:], 1), scores, -math.inf)
    if mask is not None:
        scores = ops.select(mask, scores, -math.inf) if mask.dtype == torch.bool else scores + mask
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
