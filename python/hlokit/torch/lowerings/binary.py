"""Elementwise functions of several operands, with PyTorch's type promotion."""

from collections.abc import Callable
from functools import partial

import sympy
import torch

from hlokit.torch import ops
from hlokit.torch.dtypes import is_inexact, widened
from hlokit.torch.lowerings import unary
from hlokit.torch.lowerings.registry import aten, register_lowering, register_variants
from hlokit.torch.ops import Operand, TensorType, Value, elements, sizes


def _operands(out: TensorType, dtype: torch.dtype, *operands: Operand) -> list[Value]:
    return [ops.full(out.shape, operand, dtype) for operand in operands]


def _arithmetic_type(out: TensorType, *operands: Operand) -> torch.dtype:
    """One op on narrow floats rounds once either way, so only an operand that they cannot hold calls for more."""

    def fits(operand: Operand) -> bool:
        if isinstance(operand, Value):
            return operand.dtype == out.dtype
        return isinstance(operand, int | float) and float(elements.rounded(operand, out.dtype)) == operand

    wide = widened(out.dtype)
    return out.dtype if wide == out.dtype or all(map(fits, operands)) else wide


def _combine(name: str, out: TensorType, a: Operand, b: Operand) -> Value:
    return ops.binary(name, *_operands(out, out.dtype, a, b))


def _arithmetic(name: str, out: TensorType, a: Operand, b: Operand, alpha: Operand = 1) -> Value:
    if alpha == 1:
        return ops.binary(name, *_operands(out, _arithmetic_type(out, a, b), a, b))
    a, b = _operands(out, widened(out.dtype), a, b)
    return ops.binary(name, a, b * alpha)


def _widening(formula: Callable[[Value, Value], Value], out: TensorType, a: Operand, b: Operand) -> Value:
    return formula(*_operands(out, widened(out.dtype), a, b))


def _logical(name: str, out: TensorType, a: Value, b: Value) -> Value:
    return ops.binary(name, *_operands(out, torch.bool, a, b))


def _example(operand: Operand) -> Operand:
    """Something that promotes as the operand does."""
    if isinstance(operand, Value):
        return torch.empty([1] * min(operand.rank, 1), dtype=operand.dtype, device="meta")
    if isinstance(operand, sympy.Basic):
        return {torch.bool: True, torch.int64: 1, torch.float64: 1.0}[sizes.dtype_of(operand)]
    return operand


def _compare(direction: str, out: TensorType, a: Value, b: Operand) -> Value:
    return ops.binary(direction, *_operands(out, torch.result_type(_example(a), _example(b)), a, b))


def _hypotenuse(a: Value, b: Value) -> Value:
    return ops.unary("abs", ops.binary("complex", a, b))


def _copy_sign(magnitude: Value, sign: Value) -> Value:
    return ops.select(unary.sign_bit(sign, sign), -ops.absolute(magnitude), ops.absolute(magnitude))


def _ignoring_nan(name: str, a: Value, b: Value) -> Value:
    return ops.select(ops.is_nan(a), b, ops.select(ops.is_nan(b), a, ops.binary(name, a, b)))


for _op, _name in {aten.add: "add", aten.sub: "subtract", aten.mul: "multiply", aten.div: "divide"}.items():
    register_lowering(_op.Tensor, _op.Scalar)(partial(_arithmetic, _name))

for _name in ("and", "or", "xor"):
    register_lowering(getattr(aten, f"bitwise_{_name}"))(partial(_combine, _name))
    register_lowering(getattr(aten, f"logical_{_name}"))(partial(_logical, _name))

for _name in ("eq", "ne", "lt", "le", "gt", "ge"):
    register_lowering(getattr(aten, _name))(partial(_compare, _name.upper()))

register_variants(
    _combine,
    {
        aten.maximum: "maximum",
        aten.minimum: "minimum",
        aten.bitwise_left_shift: "shift_left",
        aten.__lshift__: "shift_left",
        aten.nextafter: "chlo.next_after",
    },
)

register_variants(
    _widening,
    {
        aten.atan2: partial(ops.binary, "atan2"),
        aten.copysign: _copy_sign,
        aten.fmax: partial(_ignoring_nan, "maximum"),
        aten.fmin: partial(_ignoring_nan, "minimum"),
        aten.hypot: _hypotenuse,
    },
)


def _require_divisor(out: TensorType, divisor: Operand) -> None:
    if not is_inexact(out.dtype) and not (isinstance(divisor, int) and divisor):
        divisor = ops.full(ops.common_shape(divisor), divisor, out.dtype)
        ops.require(ops.not_equal(divisor, 0), "an integer is divided by zero")


def _dividing(formula: Callable[[Value, Value], Value], out: TensorType, a: Operand, b: Operand) -> Value:
    _require_divisor(out, b)
    return _widening(formula, out, a, b)


register_variants(
    _dividing,
    {aten.floor_divide: ops.floor_divide, aten.fmod: partial(ops.binary, "remainder"), aten.remainder: ops.modulo},
)


@register_lowering(aten.bitwise_right_shift, aten.__rshift__)
def shift_right(out: TensorType, a: Operand, b: Operand) -> Value:
    return _combine("shift_right_arithmetic" if out.dtype.is_signed else "shift_right_logical", out, a, b)


@register_lowering(aten.div.Tensor_mode, aten.div.Scalar_mode)
def divide_and_round(out: TensorType, a: Operand, b: Operand, mode: str | None) -> Value:
    if mode == "floor":
        return _dividing(ops.floor_divide, out, a, b)
    _require_divisor(out, b)
    quotient = ops.convert(_arithmetic("divide", out, a, b), out.dtype)
    return unary.truncate(out, quotient) if mode == "trunc" else quotient


_POWERS: dict[float, Callable[[Value], Value]] = {
    1: lambda x: x,
    2: lambda x: x * x,
    3: lambda x: x * x * x,
    -1: lambda x: 1 / x,
    -2: lambda x: 1 / (x * x),
    0.5: partial(ops.unary, "sqrt"),
    -0.5: partial(ops.unary, "rsqrt"),
}


@register_lowering(aten.pow)
def power(out: TensorType, base: Operand, exponent: Operand) -> Value:
    base = ops.full(out.shape, base, widened(out.dtype))
    if isinstance(exponent, int | float) and exponent in _POWERS:
        return _POWERS[exponent](base)
    return ops.binary("power", base, exponent)


@register_lowering(aten.where.self)
def where(out: TensorType, condition: Value, a: Operand, b: Operand) -> Value:
    return ops.select(condition, a, b, out.dtype)


@register_lowering(aten.masked_fill.Scalar, aten.masked_fill.Tensor)
def masked_fill(out: TensorType, x: Value, mask: Value, fill: Operand) -> Value:
    return ops.select(mask, fill, x, out.dtype)


@register_lowering(aten.clamp, aten.hardtanh)
def clamp(out: TensorType, x: Value, low: Operand, high: Operand) -> Value:
    x = ops.convert(x, out.dtype)
    x = x if low is None else ops.maximum(x, low)
    return x if high is None else ops.minimum(x, high)


@register_lowering(aten.complex)
def make_complex(out: TensorType, real: Value, imaginary: Value) -> Value:
    return ops.binary("complex", real, imaginary)


@register_lowering(aten.polar)
def polar(out: TensorType, radius: Value, angle: Value) -> Value:
    return ops.binary("complex", radius * ops.unary("cosine", angle), radius * ops.unary("sine", angle))
