"""Ops that combine many elements: reductions, windows, sorts and products."""

from collections.abc import Iterable, Sequence
from functools import partial

import torch

from hlokit.torch.dtypes import highest, lowest
from hlokit.torch.ops import arithmetic, shaping, sources
from hlokit.torch.ops.graph import Operand, Shape, TensorType, Value, emit, emit_many, is_static, region, tensor_type


def neutral(name: str, dtype: torch.dtype) -> float:
    """The number that `add`, `multiply`, `maximum` or `minimum` ignores."""
    if name in ("add", "multiply"):
        return int(name == "multiply")
    return lowest(dtype) if name == "maximum" else highest(dtype)


def combiner(name: str, dtype: torch.dtype) -> int:
    return region([TensorType((), dtype)] * 2, partial(arithmetic.binary, name))


def reduce(name: str, x: Value, dims: Iterable[int]) -> Value:
    dims = sorted(dims)
    if not dims:
        return x
    start, body = sources.full((), neutral(name, x.dtype), x.dtype), combiner(name, x.dtype)
    return emit("stablehlo.reduce", x, start, shape=shaping.without(x.shape, dims), regions=[body], dimensions=dims)


def spread(reduced: Value, like: TensorType, dims: Sequence[int]) -> Value:
    """Broadcasts the result of a reduction over `dims` back to the shape that was reduced."""
    return shaping.broadcast_in_dim(reduced, like.shape, shaping.without(range(like.rank), dims))


def padding_attribute(pairs: Sequence[Sequence[int]]) -> str:
    return f"dense<{[list(pair) for pair in pairs]}> : tensor<{len(pairs)}x2xi64>"


def reduce_windows(
    inputs: Sequence[Value],
    starts: Sequence[Operand],
    body: int,
    size: Sequence[int],
    strides: Sequence[int],
    padding: Sequence[Sequence[int]],
    dilations: Sequence[int],
    shape: Shape,
) -> list[Value]:
    """`size`, `strides`, `padding` and `dilations` describe the last dimensions; `shape` is the results'."""
    if not is_static(*size, *strides, *dilations, *(amount for pair in padding for amount in pair)):
        raise NotImplementedError("a window's size, stride and padding cannot be dynamic")
    ones = [1] * (inputs[0].rank - len(size))
    return emit_many(
        "stablehlo.reduce_window",
        *inputs,
        *(sources.full((), start, x.dtype) for start, x in zip(starts, inputs, strict=True)),
        shape=shape,
        regions=[body],
        window_dimensions=[*ones, *size],
        window_strides=[*ones, *strides],
        window_dilations=[*ones, *dilations],
        padding=padding_attribute([*[(0, 0)] * len(ones), *padding]),
    )


def sort(keys: Value, dim: int, descending: bool = False) -> list[Value]:
    """The sorted keys and where each came from. It is stable, and NaN is the largest value."""
    if keys.rank == 0:
        return [keys, sources.index(0)]

    def comes_first(a: Value, b: Value, *_: Value) -> Value:
        a, b = (b, a) if descending else (a, b)
        return (a < b) | (arithmetic.is_nan(b) & arithmetic.equal(a, a)) if a.dtype.is_floating_point else a < b

    comparator = region([TensorType((), keys.dtype)] * 2 + [TensorType((), torch.int64)] * 2, comes_first)
    positions = sources.iota(keys.shape, dim)
    return emit_many("stablehlo.sort", keys, positions, regions=[comparator], dimension=dim, is_stable=True)


def dot(a: Value, b: Value, a_dim: int, b_dim: int, batch_rank: int = 0) -> Value:
    """Contracts one dimension of each. The result has the leading batch, then the rest of `a`, then of `b`."""
    batch = list(range(batch_rank))
    shape = shaping.without(a.shape, [a_dim]) + shaping.without(b.shape, [*batch, b_dim])
    numbers = f"lhs_contracting_dimensions = [{a_dim}], rhs_contracting_dimensions = [{b_dim}]"
    if batch:
        numbers = f"lhs_batching_dimensions = {batch}, rhs_batching_dimensions = {batch}, {numbers}"
    result = tensor_type(shape, a.dtype)
    return emit("stablehlo.dot_general", a, b, result=result, dot_dimension_numbers=f"#stablehlo.dot<{numbers}>")
