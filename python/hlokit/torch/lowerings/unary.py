"""Elementwise functions of one tensor."""

import math
from collections.abc import Callable
from functools import partial

import torch

from hlokit.torch import ops
from hlokit.torch.dtypes import is_inexact, widened
from hlokit.torch.lowerings.registry import aten, register_lowering, register_variants
from hlokit.torch.ops import TensorType, Value


def _direct(name: str, out: TensorType, x: Value) -> Value:
    return ops.unary(name, ops.convert(x, out.dtype))


def _rounding(name: str, out: TensorType, x: Value) -> Value:
    return ops.unary(name, x) if x.dtype.is_floating_point else x


def _widening(formula: Callable[[Value], Value], out: TensorType, x: Value) -> Value:
    return formula(ops.convert(x, widened(out.dtype)))


register_variants(
    _direct,
    {
        aten.cos: "cosine",
        aten.exp: "exponential",
        aten.expm1: "exponential_minus_one",
        aten.log: "log",
        aten.log1p: "log_plus_one",
        aten.neg: "negate",
        aten.bitwise_not: "not",
        aten.rsqrt: "rsqrt",
        aten.sigmoid: "logistic",
        aten.sin: "sine",
        aten.sqrt: "sqrt",
        aten.tanh: "tanh",
    },
)

register_variants(_rounding, {aten.ceil: "ceil", aten.floor: "floor", aten.round.default: "round_nearest_even"})

for _name in ("acos", "acosh", "asin", "asinh", "atan", "atanh", "cosh", "erf", "erfc", "lgamma", "sinh"):
    register_lowering(getattr(aten, _name).default)(partial(_widening, partial(ops.unary, f"chlo.{_name}")))

register_variants(
    _widening,
    {
        aten.erfinv: partial(ops.unary, "chlo.erf_inv"),
        aten.exp2: lambda x: ops.binary("power", 2, x),
        aten.log2: lambda x: ops.unary("log", x) / math.log(2),
        aten.log10: lambda x: ops.unary("log", x) / math.log(10),
        aten.reciprocal: lambda x: 1 / x,
        # stablehlo.tan is newer than 1.0.0.
        aten.tan: lambda x: ops.unary("sine", x) / ops.unary("cosine", x),
    },
)


@register_lowering(aten.digamma.default)
def digamma(out: TensorType, x: Value) -> Value:
    x = ops.convert(x, widened(out.dtype))
    return ops.select(ops.equal(x, 0), -1 / x, ops.unary("chlo.digamma", x))


@register_lowering(aten.polygamma.default)
def polygamma(out: TensorType, order: int, x: Value) -> Value:
    return ops.binary("chlo.polygamma", order, ops.convert(x, widened(out.dtype)))


@register_lowering(aten.abs.default)
def absolute(out: TensorType, x: Value) -> Value:
    return ops.absolute(x)


@register_lowering(aten.trunc.default)
def truncate(out: TensorType, x: Value) -> Value:
    return ops.select(x < 0, ops.unary("ceil", x), ops.unary("floor", x)) if x.dtype.is_floating_point else x


@register_lowering(aten.round.decimals)
def round_to_decimals(out: TensorType, x: Value, decimals: int) -> Value:
    x, scale = ops.widen(x), 10.0 ** abs(decimals)
    if decimals < 0:
        return ops.unary("round_nearest_even", x / scale) * scale
    return ops.unary("round_nearest_even", x * scale) / scale


@register_lowering(aten.sign.default)
def sign(out: TensorType, x: Value) -> Value:
    if x.dtype.is_floating_point:
        return ops.select(ops.is_nan(x), 0, ops.unary("sign", x))
    return ops.unary("sign", x) if x.dtype.is_signed else ops.not_equal(x, 0)


@register_lowering(aten.signbit.default)
def sign_bit(out: TensorType, x: Value) -> Value:
    if x.dtype.is_floating_point:
        x = ops.emit(
            "stablehlo.bitcast_convert", x, result=TensorType(x.shape, getattr(torch, f"int{x.dtype.itemsize * 8}"))
        )
    return x < 0


@register_lowering(aten.logical_not.default)
def logical_not(out: TensorType, x: Value) -> Value:
    return ~ops.convert(x, torch.bool)


@register_lowering(aten.isnan.default)
def is_nan(out: TensorType, x: Value) -> Value:
    return ops.is_nan(x)


@register_lowering(aten.isinf.default)
def is_infinite(out: TensorType, x: Value) -> Value:
    if x.dtype.is_complex:
        return is_infinite(out, ops.unary("real", x)) | is_infinite(out, ops.unary("imag", x))
    return ops.equal(ops.absolute(ops.widen(x)), math.inf) if is_inexact(x.dtype) else ops.full(x.shape, 0, torch.bool)


@register_lowering(aten._conj.default, aten._conj_physical.default, aten.conj_physical.default)
def conjugate(out: TensorType, x: Value) -> Value:
    return ops.binary("complex", ops.unary("real", x), -ops.unary("imag", x)) if x.dtype.is_complex else x


@register_lowering(aten._neg_view.default)
def negated_view(out: TensorType, x: Value) -> Value:
    return -x


@register_lowering(aten.angle.default)
def angle(out: TensorType, x: Value) -> Value:
    if x.dtype.is_complex:
        return ops.binary("atan2", ops.unary("imag", x), ops.unary("real", x))
    x = ops.convert(x, out.dtype)
    return ops.select(ops.is_nan(x), x, ops.select(x < 0, math.pi, 0, x.dtype))
