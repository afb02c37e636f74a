"""The ops that PT2E quantization inserts, as arithmetic on plain integers."""

from hlokit.torch import ops
from hlokit.torch.lowerings.registry import register_lowering
from hlokit.torch.ops import Operand, TensorType, Value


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
