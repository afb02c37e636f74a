"""The ops that PT2E quantization inserts and fake quantization, as arithmetic on plain integers."""

import torch

from hlokit.torch import ops
from hlokit.torch.dtypes import highest, widened
from hlokit.torch.lowerings.registry import aten, register_lowering
from hlokit.torch.ops import Operand, TensorType, Value, sizes


def _per_tensor(name: str) -> list[str]:
    return [f"quantized_decomposed.{name}_per_tensor.{overload}" for overload in ("default", "tensor", "tensor2")]


def _by_channel(x: Value, axis: int, *parameters: Value | None) -> list[Operand]:
    return [0 if p is None else ops.broadcast_in_dim(p, x.shape, [ops.axis(axis, x.rank)]) for p in parameters]


@register_lowering(*_per_tensor("quantize"))
def quantize(
    out: TensorType, x: Value, scale: Operand, zero: Operand, low: Operand, high: Operand, *_: object
) -> Value:
    steps = ops.unary("round_nearest_even", ops.widen(x) * (1 / scale)) + zero
    return ops.reshape(ops.minimum(ops.maximum(steps, low), high), out.shape)


@register_lowering(*_per_tensor("dequantize"))
def dequantize(out: TensorType, x: Value, scale: Operand, zero: Operand, *_: object) -> Value:
    return ops.reshape((ops.widen(ops.convert(x, out.dtype)) - zero) * scale, out.shape)


@register_lowering("quantized_decomposed.quantize_per_channel.default")
def quantize_channels(out: TensorType, x: Value, scales: Value, zeros: Value, axis: int, *limits: int) -> Value:
    return quantize(out, x, *_by_channel(x, axis, scales, zeros), *limits)


@register_lowering("quantized_decomposed.dequantize_per_channel.default")
def dequantize_channels(out: TensorType, x: Value, scales: Value, zeros: Value | None, axis: int, *_: object) -> Value:
    return dequantize(out, x, *_by_channel(x, axis, scales, zeros))


def dequantize_rows(x: Value, dtype: torch.dtype, scales: Value, zeros: Value | None = None) -> Value:
    """Groups become rows first, since back ends keep a weight quantized only with a scale for each row."""
    parameters = (None if each is None else ops.reshape(each, x.shape[:1]) for each in (scales, zeros))
    return dequantize(TensorType(x.shape, dtype), x, *_by_channel(x, 0, *parameters))


@register_lowering("quantized_decomposed.dequantize_per_channel_group.default")
def dequantize_groups(
    out: TensorType, x: Value, scales: Value, zeros: Value | None, low: int, high: int, *_: object
) -> Value:
    count = sizes.product(scales.shape)
    groups = ops.reshape(x, [count, sizes.floor_div(sizes.product(x.shape), count)])
    # PyTorch subtracts in the integers' own type, where the difference may wrap around.
    if zeros is not None and zeros.dtype == x.dtype and (not x.dtype.is_signed or high - low > highest(x.dtype)):
        groups, zeros = groups - ops.reshape(zeros, [count, 1]), None
    dtype = torch.promote_types(scales.dtype, zeros.dtype if zeros else x.dtype)
    return ops.reshape(ops.convert(dequantize_rows(groups, widened(dtype), scales, zeros), dtype), out.shape)


@register_lowering("quantized_decomposed.quantize_per_channel_group.default")
def quantize_groups(out: TensorType, x: Value, scales: Value, zeros: Value, low: int, high: int, *_: object) -> Value:
    count = sizes.product(scales.shape)
    groups = ops.reshape(x, [count, sizes.floor_div(sizes.product(x.shape), count)])
    scales, zeros = (ops.reshape(parameter, [count, 1]) for parameter in (scales, zeros))
    steps = ops.unary("round_nearest_even", groups * (1 / scales) + zeros)
    return ops.reshape(ops.minimum(ops.maximum(steps, low), high), out.shape)


@register_lowering("quantized_decomposed.convert_element_type.no_fuse")
def to_half_or_back(out: TensorType, x: Value, *_: object) -> Value:
    return x


def _range_with_zero(x: Value) -> tuple[Value, Value]:
    x, dims = ops.reshape(ops.widen(x), [1, *x.shape]), range(1, x.rank + 1)
    return ops.minimum(ops.reduce("minimum", x, dims), 0), ops.maximum(ops.reduce("maximum", x, dims), 0)


@register_lowering("quantized_decomposed.choose_qparams.tensor")
def choose_affine(out: list[TensorType], x: Value, low: int, high: int, least: float, *_: object) -> list[Value]:
    smallest, largest = _range_with_zero(x)
    scale = ops.maximum((largest - smallest) / (high - low), least)
    zero = ops.minimum(ops.maximum(low - ops.unary("round_nearest_even", smallest / scale), low), high)
    return [ops.reshape(scale, out[0].shape), ops.reshape(zero, out[1].shape)]


@register_lowering("quantized_decomposed.choose_qparams_symmetric.tensor")
def choose_symmetric(
    out: list[TensorType], x: Value, low: int, high: int, least: float, dtype: torch.dtype
) -> list[Value]:
    smallest, largest = _range_with_zero(x)
    scale = ops.maximum(ops.maximum(-smallest, largest) / ((high - low) / 2), least)
    return [ops.reshape(scale, out[0].shape), ops.full(out[1].shape, 128 if dtype == torch.uint8 else 0, torch.int64)]


@register_lowering(aten.fake_quantize_per_tensor_affine_cachemask.default)
def fake_quantize(out: list[TensorType], x: Value, scale: Operand, zero: Operand, low: int, high: int) -> list[Value]:
    """The second result says which elements were within the range."""
    x = ops.widen(x)
    scale = ops.full(ops.common_shape(scale), scale, torch.float32)
    if isinstance(zero, Value) and zero.dtype.is_floating_point:
        steps = ops.unary("round_nearest_even", x * (1 / scale) + zero)
    else:
        steps = ops.unary("round_nearest_even", x * (1 / scale)) + zero
    # As in PyTorch's kernel, NaN goes to the low end.
    clamped = ops.minimum(ops.select(steps >= low, steps, low), high)
    results = (clamped - zero) * scale, (steps >= low) & (steps <= high)
    return [ops.reshape(result, x.shape) for result in results]


@register_lowering(aten._fake_quantize_per_tensor_affine_cachemask_tensor_qparams.default)
def fake_quantize_if(
    out: list[TensorType], x: Value, scale: Value, zero: Value, enabled: Value, low: int, high: int
) -> list[Value]:
    is_on = ops.reshape(enabled, ()) >= 1
    result, within = fake_quantize(out, x, scale, ops.convert(zero, torch.int64), low, high)
    return [ops.select(is_on, result, x), within | ~is_on]


@register_lowering(aten.fake_quantize_per_channel_affine_cachemask.default)
def fake_quantize_channels(
    out: list[TensorType], x: Value, scales: Value, zeros: Value, axis: int, low: int, high: int
) -> list[Value]:
    ops.require((zeros >= low) & (zeros <= high), f"a zero point must be from {low} to {high}")
    scale, zero = _by_channel(x, axis, scales, zeros)
    return fake_quantize(out, x, scale, zero, low, high)


def _learned_zero(zero: Value, low: int, high: int) -> Value:
    return ops.convert(ops.minimum(ops.maximum(ops.unary("round_nearest_even", zero), low), high), torch.int32)


@register_lowering(aten._fake_quantize_learnable_per_tensor_affine.default)
def fake_quantize_learned(
    out: TensorType, x: Value, scale: Value, zero: Value, low: int, high: int, *_: object
) -> Value:
    scale, zero = (ops.reshape(ops.narrow(each, 0, 0, 1), ()) for each in (scale, zero))
    return fake_quantize([out], x, scale, _learned_zero(zero, low, high), low, high)[0]


@register_lowering(aten._fake_quantize_learnable_per_channel_affine.default)
def fake_quantize_learned_channels(
    out: TensorType, x: Value, scales: Value, zeros: Value, axis: int, low: int, high: int, *_: object
) -> Value:
    scale, zero = _by_channel(x, axis, scales, _learned_zero(zeros, low, high))
    return fake_quantize([out], x, scale, zero, low, high)[0]
