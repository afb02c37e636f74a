"""Branches and loops, and the checks and scalar reads that steer them. A subgraph arrives as a function of values."""

from collections.abc import Callable, Sequence
from typing import Any

import sympy
import torch

from hlokit.torch import ops
from hlokit.torch.dtypes import is_inexact
from hlokit.torch.lowerings.registry import aten, register_lowering
from hlokit.torch.ops import Operand, TensorType, Value, guards
from hlokit.torch.ops.sizes import as_value, is_known, type_of

higher_order = torch.ops.higher_order
Subgraph = Callable[..., list[Operand]]


def _loosened(result: Operand, expected: TensorType) -> Value:
    """Branches must agree in type, so a size in which they differ becomes dynamic."""
    value = as_value(result)
    return value if value.mlir == expected.mlir else ops.emit("stablehlo.convert", value, result=expected)


def _predicate(operand: Operand) -> Value:
    return ops.convert(ops.reshape(as_value(operand), ()), torch.bool)


@register_lowering(higher_order.cond)
def cond(
    out: list[Any], predicate: Operand, if_true: Subgraph, if_false: Subgraph, operands: list[Operand]
) -> list[Value]:
    types = [type_of(result) for result in out]

    def branch(subgraph: Subgraph) -> int:
        return ops.region([], lambda: list(map(_loosened, subgraph(*operands), types)))

    return ops.emit_many(
        "stablehlo.if", _predicate(predicate), types=types, regions=[branch(if_true), branch(if_false)]
    )


@register_lowering(higher_order.while_loop)
def while_loop(
    out: list[Any], condition: Subgraph, body: Subgraph, carried: list[Operand], extra: list[Operand]
) -> list[Value]:
    return ops.loop(
        [as_value(operand) for operand in carried],
        lambda *state: _predicate(condition(*state, *extra)[0]),
        lambda *state: [as_value(result) for result in body(*state, *extra)],
    )


@register_lowering(higher_order.scan)
def scan(
    out: list[TensorType], body: Subgraph, start: Sequence[Value], rows: list[Value], extra: list[Operand]
) -> list[Value]:
    def step(count: Value, *state: Value) -> list[Value]:
        results = body(*state[: len(start)], *(ops.gather(x, {0: count}) for x in rows), *extra)
        stacks = [
            ops.overwrite(stack, ops.reshape(row, [1, *row.shape]), 0, count)
            for stack, row in zip(state[len(start) :], results[len(start) :], strict=True)
        ]
        return [count + 1, *results[: len(start)], *stacks]

    empty_stacks = [ops.full(stack.shape, 0, stack.dtype) for stack in out[len(start) :]]
    return ops.loop([ops.index(0), *start, *empty_stacks], lambda count, *_: count < rows[0].shape[0], step)[1:]


@register_lowering(higher_order.map_impl)
def map_rows(out: list[TensorType], body: Subgraph, rows: list[Value], extra: list[Operand]) -> list[Value]:
    return scan(out, body, [], rows, extra)


@register_lowering(higher_order.associative_scan)
def associative_scan(out: list[TensorType], combine: Subgraph, rows: list[Value], extra: list[Operand]) -> list[Value]:
    def step(*state: Operand) -> list[Value]:
        return combine(*state) * 2

    length = rows[0].shape[0]
    first = [ops.gather(x, {0: ops.index(0)}) for x in rows]
    rest = [ops.narrow(x, 0, 1, length - 1) for x in rows]
    totals = scan([*first, *rest], step, first, rest, extra)[len(rows) :] if length != 1 else rest
    return [ops.concatenate([ops.narrow(x, 0, 0, 1), total], 0) for x, total in zip(rows, totals, strict=True)]


@register_lowering(aten._local_scalar_dense.default, aten.item.default)
def read_scalar(out: Operand, x: Value) -> Value:
    # After `torch._check(n == 3)`, PyTorch writes 3 for the number, and its assertions say 3 == 3.
    if not is_inexact(x.dtype) and (isinstance(out, int) or (isinstance(out, sympy.Expr) and is_known(out))):
        guards.require_equal(x, int(out) if isinstance(out, int) else out, "the tensor's item")
    return ops.reshape(x, ())


@register_lowering(aten._assert_async.default, aten._assert_async.msg)
def assert_tensor(out: None, condition: Value, message: str = "an assertion of the model does not hold") -> None:
    ops.require(condition, message)


@register_lowering(aten._assert_scalar.default)
def assert_scalar(out: None, condition: Operand, message: str) -> None:
    # PyTorch's own message repeats the condition, in symbols that it has since renamed.
    is_own = not message.startswith("Runtime assertion failed")
    guards.require_of_sizes(condition, "the model checks that", message if is_own else "")


@register_lowering(aten.sym_constrain_range.default, aten.sym_constrain_range_for_size.default)
def assert_range(out: None, number: Operand, low: int | None, high: int | None) -> None:
    if low is not None:
        guards.require_of_sizes(number >= low, "the model checks that")
    if high is not None:
        guards.require_of_sizes(number <= high, "the model checks that")


@register_lowering(aten._linalg_check_errors.default)
def assert_factorized(out: None, info: Value, function: str, *_: object) -> None:
    ops.require(
        ops.equal(info, 0), f"{function} cannot factorize its input, which is singular or not positive definite"
    )


@register_lowering(aten._assert_tensor_metadata.default, aten._print.default)
def drop(*_: object) -> None:
    """Types were checked on export, and standard StableHLO cannot print."""
