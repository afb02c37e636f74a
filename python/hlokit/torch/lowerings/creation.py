"""New tensors, copies and random numbers."""

import torch

from hlokit.torch import ops
from hlokit.torch.dtypes import is_inexact, widened
from hlokit.torch.lowerings.registry import aten, register_lowering
from hlokit.torch.ops import Operand, Shape, TensorType, Value


@register_lowering(aten._to_copy, aten.clone, aten.detach, aten.alias_copy, aten.lift_fresh, aten.lift_fresh_copy)
@register_lowering(torch.ops.prims.convert_element_type)
def same_elements(out: TensorType, x: Value, *_: object) -> Value:
    return x


@register_lowering(aten.copy.default, aten.fill.Scalar, aten.fill.Tensor, aten.full.default, aten.full_like.default)
def fill(out: TensorType, shape_or_model: Shape | Value, source: Operand, *_: object) -> Value:
    return ops.full(out.shape, source, out.dtype)


@register_lowering(aten.scalar_tensor)
def scalar(out: TensorType, number: Operand, *_: object) -> Value:
    return ops.full((), number, out.dtype)


@register_lowering(aten.empty, aten.empty_strided, aten.empty_permuted, aten.empty_like, aten.new_empty_strided)
def empty(out: TensorType, *_: object) -> Value:
    return ops.full(out.shape, 0, out.dtype)


@register_lowering(aten.arange.start_step)
def arange(out: TensorType, start: Operand, end: Operand, step: Operand, *_: object) -> Value:
    is_whole = all(isinstance(number, int) or getattr(number, "is_integer", None) is True for number in (start, step))
    dtype = torch.int64 if is_whole or not is_inexact(out.dtype) else torch.float64
    if start == 0 and step == 1 and out.dtype.itemsize >= 4:
        dtype = out.dtype
    steps = ops.scaled(ops.iota(out.shape, 0, dtype), step)
    return steps if start == 0 else steps + start


@register_lowering(aten.rand.default, aten.rand_like.default)
def uniform(out: TensorType, *_: object) -> Value:
    return ops.random(out.shape, "UNIFORM", out.dtype)


@register_lowering(aten.randn.default, aten.randn_like.default)
def normal(out: TensorType, *_: object) -> Value:
    return ops.random(out.shape, "NORMAL", widened(out.dtype))


@register_lowering(aten.uniform.default)
def uniform_between(out: TensorType, x: Value, low: float, high: float, *_: object) -> Value:
    return uniform(out) * (high - low) + low


@register_lowering(aten.normal_functional.default)
def normal_around(out: TensorType, x: Value, mean: float, deviation: float, *_: object) -> Value:
    return normal(out) * deviation + mean


@register_lowering(aten.randint.low)
def integers_between(out: TensorType, low: Operand, high: Operand, *_: object) -> Value:
    return ops.convert(ops.random(out.shape, "UNIFORM", torch.float64) * (high - low), torch.int64) + low


@register_lowering(aten.randint.default)
def integers_below(out: TensorType, high: Operand, *_: object) -> Value:
    return integers_between(out, 0, high)


@register_lowering(aten.bernoulli.p)
def bernoulli(out: TensorType, x: Value, probability: Operand, *_: object) -> Value:
    return ops.random(out.shape, "UNIFORM", torch.float32) < probability


@register_lowering(aten.randperm.default)
def permutation(out: TensorType, *_: object) -> Value:
    return ops.sort(ops.random(out.shape, "UNIFORM", torch.float64), 0)[1]


@register_lowering(aten.native_dropout)
def dropout(out: list[TensorType], x: Value, rate: float, is_training: bool | None) -> list[Value]:
    if is_training is False or rate == 0:
        return [x, ops.full(x.shape, True, torch.bool)]
    kept = bernoulli(x, x, 1 - rate)
    return [ops.select(kept, ops.widen(x) * (0 if rate == 1 else 1 / (1 - rate)), 0), kept]
