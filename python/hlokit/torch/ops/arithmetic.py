"""Elementwise ops, with broadcasting and with numbers as operands."""

import torch

from hlokit.torch.dtypes import widened
from hlokit.torch.ops import shaping, sources
from hlokit.torch.ops.elements import convert
from hlokit.torch.ops.graph import Operand, Value, emit

_COMPARISONS = {"EQ", "NE", "LT", "LE", "GT", "GE"}
# Back ends disagree about arithmetic on booleans, and never about logic.
_ON_BOOLEANS = {"add": "or", "maximum": "or", "multiply": "and", "minimum": "and"}


def widen(x: Value) -> Value:
    """`x` in the type that PyTorch computes in."""
    return convert(x, widened(x.dtype))


def unary(name: str, x: Value) -> Value:
    """A StableHLO op by its short name, or a CHLO op by its full one."""
    return emit(name if "." in name else f"stablehlo.{name}", x)


def _dtype_among(*operands: Operand) -> torch.dtype:
    return next(operand.dtype for operand in operands if isinstance(operand, Value))


def binary(name: str, a: Operand, b: Operand) -> Value:
    """An op named as for `unary`, or a comparison such as `LT`, in the type of the first operand that is a tensor."""
    dtype, shape = _dtype_among(a, b), shaping.common_shape(a, b)
    a, b = sources.full(shape, a, dtype), sources.full(shape, b, dtype)
    if name in _COMPARISONS:
        return emit("stablehlo.compare", a, b, comparison_direction=f"#stablehlo<comparison_direction {name}>")
    if dtype == torch.bool:
        name = _ON_BOOLEANS.get(name, name)
    return emit(name if "." in name else f"stablehlo.{name}", a, b)


def select(condition: Value, a: Operand, b: Operand, dtype: torch.dtype | None = None) -> Value:
    dtype, shape = dtype or _dtype_among(a, b), shaping.common_shape(condition, a, b)
    choices = sources.full(shape, a, dtype), sources.full(shape, b, dtype)
    return emit("stablehlo.select", sources.full(shape, condition, torch.bool), *choices)


def equal(a: Operand, b: Operand) -> Value:
    return binary("EQ", a, b)


def not_equal(a: Operand, b: Operand) -> Value:
    return binary("NE", a, b)


def maximum(a: Operand, b: Operand) -> Value:
    return binary("maximum", a, b)


def minimum(a: Operand, b: Operand) -> Value:
    return binary("minimum", a, b)


def is_nan(x: Value) -> Value:
    return not_equal(x, x)


def absolute(x: Value) -> Value:
    return unary("abs", x) if x.dtype.is_signed else x


def _crosses_zero(remainder: Value, divisor: Value) -> Value:
    return not_equal(remainder, 0) & not_equal(remainder < 0, divisor < 0)


def modulo(a: Value, b: Value) -> Value:
    """Python's `%`, whose result has the sign of the divisor."""
    remainder = binary("remainder", a, b)
    return select(_crosses_zero(remainder, b), remainder + b, remainder) if a.dtype.is_signed else remainder


def floor_divide(a: Value, b: Value) -> Value:
    """Python's `//`."""
    if not a.dtype.is_signed:
        return a / b
    remainder = binary("remainder", a, b)
    quotient = (a - remainder) / b
    quotient = select(_crosses_zero(remainder, b), quotient - 1, quotient)
    if not a.dtype.is_floating_point:
        return quotient
    # The division is exact in theory, so rounding only removes its error.
    return select(equal(b, 0), a / b, unary("round_nearest_even", quotient))


def scaled(x: Value, factor: Operand) -> Value:
    return x if factor == 1 else x * factor
