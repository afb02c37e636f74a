"""Activation functions and softmax."""

import math

from hlokit.torch import ops
from hlokit.torch.lowerings.registry import aten, register_lowering
from hlokit.torch.ops import TensorType, Value


@register_lowering(aten.relu)
def relu(out: TensorType, x: Value) -> Value:
    return ops.maximum(x, 0)


@register_lowering(aten.leaky_relu)
def leaky_relu(out: TensorType, x: Value, slope: float) -> Value:
    x = ops.widen(x)
    return ops.select(x > 0, x, x * slope)


@register_lowering(aten.elu)
def elu(out: TensorType, x: Value, alpha: float, scale: float, input_scale: float) -> Value:
    x = ops.widen(x)
    below_zero = ops.scaled(ops.unary("exponential_minus_one", ops.scaled(x, input_scale)), alpha)
    return ops.scaled(ops.select(x > 0, x, below_zero), scale)


@register_lowering(aten.gelu)
def gelu(out: TensorType, x: Value, approximate: str) -> Value:
    x = ops.widen(x)
    if approximate == "tanh":
        step = ops.unary("tanh", (x + x * x * x * 0.044715) * math.sqrt(2 / math.pi))
    else:
        step = ops.unary("chlo.erf", x * math.sqrt(0.5))
    return x * 0.5 * (step + 1)


def _below_peak(x: Value, dim: int) -> tuple[Value, list[int]]:
    x, dims = ops.widen(x), [ops.axis(dim, x.rank)] if x.rank else []
    return x - ops.spread(ops.reduce("maximum", x, dims), x, dims), dims


@register_lowering(aten._softmax)
def softmax(out: TensorType, x: Value, dim: int, *_: object) -> Value:
    x, dims = _below_peak(x, dim)
    weights = ops.unary("exponential", x)
    return weights / ops.spread(ops.reduce("add", weights, dims), x, dims)


@register_lowering(aten._log_softmax)
def log_softmax(out: TensorType, x: Value, dim: int, *_: object) -> Value:
    x, dims = _below_peak(x, dim)
    return x - ops.spread(ops.unary("log", ops.reduce("add", ops.unary("exponential", x), dims)), x, dims)
