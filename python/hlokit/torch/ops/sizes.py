"""Computes symbolic sizes, and other scalars known only at run time, from the tensors in scope.

Nothing is cached: a size computed in one composite must not leak into another, and CSE merges the repeats afterwards.
"""

import functools
import math
import operator
from collections.abc import Callable, Iterable
from typing import Any

import sympy
import torch
from torch.utils._sympy.functions import FloorDiv, Max, Min

from hlokit.torch.ops.elements import constant, convert, splat
from hlokit.torch.ops.graph import (
    Operand,
    Shape,
    Size,
    TensorType,
    Value,
    current_graph,
    emit,
    is_static,
    simplified,
)


def _is_symbolic(*numbers: Size) -> bool:
    return any(isinstance(number, sympy.Basic) for number in numbers)


def product(sizes: Iterable[Size]) -> Size:
    return simplified(math.prod(sizes))


def floor_div(a: Size, b: Size) -> Size:
    return a // b if is_static(a, b) else simplified(FloorDiv(a, b))


def larger(a: Size, b: Size) -> Size:
    return simplified(Max(a, b)) if _is_symbolic(a, b) else max(a, b)


def smaller(a: Size, b: Size) -> Size:
    return simplified(Min(a, b)) if _is_symbolic(a, b) else min(a, b)


def from_end_if_negative(index: Size, size: Size) -> Size:
    if is_static(index):
        return simplified(index + size) if index < 0 else index
    if index.is_nonnegative:
        return index
    return simplified(index + size if index.is_negative else sympy.Piecewise((index + size, index < 0), (index, True)))


def is_known(size: Size) -> bool:
    """Whether the tensors in scope tell this size."""
    scopes = current_graph().size_scopes
    return is_static(size) or all(any(symbol in scope for scope in scopes) for symbol in size.free_symbols)


def can_evaluate(size: Size) -> bool:
    return is_known(size) or any(size in scope for scope in current_graph().size_scopes)


def bind_sizes(value: Value, even_if_known: bool = False) -> None:
    """Lets `value` supply its sizes in the innermost scope."""
    for dim, size in enumerate(value.shape):
        if not is_static(size) and (even_if_known or not is_known(size)):
            bind(size, functools.partial(dimension, value, dim))


def bind_scalar(expression: Any, value: Value) -> None:
    """Says that the rank-0 `value` holds `expression`."""
    # An unknown boolean is an integer symbol that is compared with 1.
    if isinstance(expression, sympy.Eq):
        expression = expression.lhs
    if isinstance(expression, sympy.Expr) and not is_known(expression):
        dtype = torch.int64 if expression.is_integer else torch.float64
        bind(expression, lambda: convert(value, dtype))


def fresh_size(value: Value) -> Size:
    """A size that the rank-0 `value` decides."""
    symbol = sympy.Dummy(integer=True, nonnegative=True)
    bind_scalar(symbol, value)
    return symbol


def linear_parts(expression: sympy.Expr) -> tuple[int, int, sympy.Expr] | None:
    """The offset, the factor and the symbol of an expression such as `2*n + 1`."""
    offset, term = expression.as_coeff_Add()
    factor, symbol = term.as_coeff_Mul()
    return (int(offset), int(factor), symbol) if symbol.is_Symbol and symbol.is_integer and factor.is_Integer else None


def bind(expression: sympy.Expr, source: Callable[[], Value]) -> None:
    """Says how to get `expression` in the innermost scope."""
    scope = current_graph().size_scopes[-1]
    if expression in scope:
        return
    scope[expression] = source
    if parts := linear_parts(expression):
        offset, factor, symbol = parts
        scope.setdefault(symbol, lambda: (source() - offset) / factor)


def dimension(value: Value, dim: int) -> Value:
    return convert(emit("stablehlo.get_dimension_size", value, dimension=dim), torch.int64)


def scalar(operand: Operand, dtype: torch.dtype = torch.int64) -> Value:
    """A number, an expression or a rank-0 tensor, as a rank-0 tensor of this type."""
    operand = simplified(operand)
    if isinstance(operand, sympy.Basic):
        operand = evaluate(operand)
    return convert(operand, dtype) if isinstance(operand, Value) else splat(TensorType((), dtype), operand)


def size_vector(sizes: Shape) -> Value:
    """The sizes as the 1-D tensor that dynamic ops take."""
    sizes = list(map(simplified, sizes))
    if is_static(*sizes):
        return constant(torch.tensor(sizes, dtype=torch.int64))
    one = TensorType((1,), torch.int64)
    parts = [
        splat(one, size) if is_static(size) else emit("stablehlo.reshape", scalar(size), result=one) for size in sizes
    ]
    return emit("stablehlo.concatenate", *parts, dimension=0) if len(parts) > 1 else parts[0]


def dtype_of(expression: sympy.Basic) -> torch.dtype:
    if not isinstance(expression, sympy.Expr):
        return torch.bool
    return torch.int64 if expression.is_integer else torch.float64


def evaluate(expression: sympy.Basic) -> Value:
    """The expression as a rank-0 tensor of `int64`, `float64` or `bool`."""
    if not expression.free_symbols:
        dtype = dtype_of(expression)
        number = {torch.bool: bool, torch.int64: int, torch.float64: float}[dtype](expression)
        return scalar(number, dtype)
    for scope in reversed(current_graph().size_scopes):
        if expression in scope:
            return scope[expression]()
        # Its parts may be at hand here, which spares a composite an operand that only carries a size.
        if expression.free_symbols <= scope.keys():
            break
    if isinstance(expression, sympy.Piecewise):
        result = evaluate(expression.args[-1].expr)
        for choice, condition in reversed(expression.args[:-1]):
            result = emit("stablehlo.select", evaluate(condition), scalar(choice, result.dtype), result)
        return result
    rule = _RULES.get(type(expression).__name__)
    if rule is None:
        raise NotImplementedError(f"the size {expression} cannot be computed from the inputs")
    operands = [evaluate(argument) for argument in expression.args]
    common = functools.reduce(torch.promote_types, [operand.dtype for operand in operands])
    return rule(*(convert(operand, common) for operand in operands))


def as_value(operand: Operand) -> Value:
    return operand if isinstance(operand, Value) else evaluate(sympy.sympify(operand))


def type_of(result: Any) -> TensorType:
    return result if isinstance(result, TensorType) else TensorType((), dtype_of(sympy.sympify(result)))


def _folding(name: str) -> Callable[..., Value]:
    return lambda *operands: functools.reduce(functools.partial(current_graph().binary, name), operands)


def _modulo(a: Value, b: Value) -> Value:
    """With the sign of the divisor, as in Python."""
    return emit("stablehlo.remainder", emit("stablehlo.remainder", a, b) + b, b)


def _real(value: Value) -> Value:
    return convert(value, torch.float64)


def _rounding(name: str) -> Callable[[Value], Value]:
    return lambda value: convert(emit(f"stablehlo.{name}", _real(value)), torch.int64)


_RULES: dict[str, Callable[..., Value]] = {
    "Add": _folding("add"),
    "Mul": _folding("multiply"),
    "Max": _folding("maximum"),
    "Min": _folding("minimum"),
    "And": _folding("and"),
    "Or": _folding("or"),
    "BitwiseFn_bitwise_and": _folding("and"),
    "BitwiseFn_bitwise_or": _folding("or"),
    "Not": operator.invert,
    "Equality": _folding("EQ"),
    "Unequality": _folding("NE"),
    "StrictLessThan": operator.lt,
    "LessThan": operator.le,
    "StrictGreaterThan": operator.gt,
    "GreaterThan": operator.ge,
    "Identity": lambda value: value,
    "Abs": lambda value: emit("stablehlo.abs", value),
    "CleanDiv": operator.truediv,
    "FloorDiv": lambda a, b: (a - _modulo(a, b)) / b,
    **dict.fromkeys(["Mod", "PythonMod"], _modulo),
    **dict.fromkeys(["Pow", "PowByNatural", "FloatPow"], _folding("power")),
    **dict.fromkeys(["IntTrueDiv", "FloatTrueDiv"], lambda a, b: _real(a) / _real(b)),
    **dict.fromkeys(["FloorToInt", "floor"], _rounding("floor")),
    **dict.fromkeys(["CeilToInt", "ceiling"], _rounding("ceil")),
    "RoundToInt": _rounding("round_nearest_even"),
    "TruncToInt": lambda value: convert(value, torch.int64),
    "TruncToFloat": lambda value: _real(convert(value, torch.int64)),
    "ToFloat": _real,
    "OpaqueUnaryFn_sqrt": lambda value: emit("stablehlo.sqrt", _real(value)),
    "OpaqueUnaryFn_exp": lambda value: emit("stablehlo.exponential", _real(value)),
    "OpaqueUnaryFn_log": lambda value: emit("stablehlo.log", _real(value)),
}
