"""Ops that rearrange elements without looking at them."""

import itertools

import sympy
import torch

from hlokit.torch import ops
from hlokit.torch.lowerings.registry import aten, register_lowering
from hlokit.torch.ops import Operand, Shape, Size, TensorType, Value, guards, sizes


@register_lowering(aten.view.default, aten.view_copy.default, aten._unsafe_view, aten.unsqueeze)
def reshape(out: TensorType, x: Value, *_: object) -> Value:
    return ops.reshape(x, out.shape)


@register_lowering(aten.squeeze)
def squeeze(out: TensorType, x: Value, dims: list[int] | int | None = None) -> Value:
    chosen = range(x.rank) if dims is None else [dims] if isinstance(dims, int) else dims
    for size in (x.shape[dim] for dim in chosen if x.rank):
        if not ops.is_static(size):
            guards.require_of_sizes(sympy.Ne(size, 1), "squeeze keeps this dimension only if")
    return ops.reshape(x, out.shape)


@register_lowering(aten.view.dtype, aten.view_copy.dtype)
def reinterpret(out: TensorType, x: Value, *_: object) -> Value:
    if x.dtype == out.dtype:
        return x
    if x.dtype.is_complex or out.dtype.is_complex:
        raise NotImplementedError("use view_as_real or view_as_complex")
    x = ops.convert(x, torch.uint8) if x.dtype == torch.bool else x
    dtype = torch.uint8 if out.dtype == torch.bool else out.dtype
    shape = list(x.shape)
    if dtype.itemsize > x.dtype.itemsize:
        x, shape = ops.reshape(x, [*out.shape, dtype.itemsize // x.dtype.itemsize]), list(out.shape)
    elif dtype.itemsize < x.dtype.itemsize:
        shape.append(x.dtype.itemsize // dtype.itemsize)
    return ops.reshape(ops.emit("stablehlo.bitcast_convert", x, result=TensorType(tuple(shape), dtype)), out.shape)


@register_lowering(aten.view_as_real)
def as_real(out: TensorType, x: Value) -> Value:
    return ops.concatenate([ops.reshape(ops.unary(part, x), [*x.shape, 1]) for part in ("real", "imag")], x.rank)


@register_lowering(aten.view_as_complex)
def as_complex(out: TensorType, x: Value) -> Value:
    return ops.binary("complex", select(out, x, -1, 0), select(out, x, -1, 1))


@register_lowering(aten.permute, aten.permute_copy)
def permute(out: TensorType, x: Value, dims: list[int]) -> Value:
    return ops.transpose(x, [ops.axis(dim, x.rank) for dim in dims])


@register_lowering(aten.expand)
def expand(out: TensorType, x: Value, *_: object) -> Value:
    return ops.broadcast_to(x, out.shape)


@register_lowering(aten.repeat)
def repeat(out: TensorType, x: Value, counts: Shape) -> Value:
    shape = [size for pair in zip(counts, [1] * (out.rank - x.rank) + list(x.shape), strict=True) for size in pair]
    return ops.reshape(ops.broadcast_in_dim(x, shape, range(2 * (out.rank - x.rank) + 1, len(shape), 2)), out.shape)


@register_lowering(aten.flip)
def flip(out: TensorType, x: Value, dims: list[int]) -> Value:
    return ops.reverse(x, [ops.axis(dim, x.rank) for dim in dims if x.rank])


@register_lowering(aten.cat.default)
def concatenate(out: TensorType, parts: list[Value], dim: int) -> Value:
    return ops.concatenate([ops.convert(x, out.dtype) for x in parts if 0 not in x.shape], ops.axis(dim, out.rank))


def _bound(index: Size, size: Size) -> Size:
    return sizes.smaller(sizes.larger(sizes.from_end_if_negative(index, size), 0), size) if index != 0 else 0


@register_lowering(aten.slice.Tensor, aten.slice_copy.Tensor)
def slice_along(out: TensorType, x: Value, dim: int, start: Size | None, end: Size | None, step: Size) -> Value:
    dim = ops.axis(dim, x.rank)
    start, length = _bound(start or 0, x.shape[dim]), out.shape[dim]
    if not sizes.is_known(length):
        end = x.shape[dim] if end is None else _bound(end, x.shape[dim])
        length = sizes.floor_div(sizes.larger(end - start, 0) + step - 1, step)
    return ops.narrow(x, dim, start, length, step)


def _position(x: Value, dim: int, index: Size) -> Size:
    if not ops.is_static(index, x.shape[dim]):
        ops.require_in_range(ops.index(index), x.shape[dim], f"dimension {dim}", from_end=True)
    return sizes.from_end_if_negative(index, x.shape[dim])


@register_lowering(aten.select.int, aten.select_copy.int)
def select(out: TensorType, x: Value, dim: int, index: Size) -> Value:
    dim = ops.axis(dim, x.rank)
    return ops.reshape(ops.narrow(x, dim, _position(x, dim, index), 1), out.shape)


@register_lowering(aten.split_with_sizes, aten.split_with_sizes_copy)
def split(out: list[TensorType], x: Value, lengths: Shape, dim: int) -> list[Value]:
    starts = itertools.accumulate(lengths, initial=0)
    return [ops.narrow(x, ops.axis(dim, x.rank), start, length) for start, length in zip(starts, lengths, strict=False)]


@register_lowering(aten.slice_scatter)
def slice_scatter(
    out: TensorType, x: Value, part: Value, dim: int, start: Size | None, end: Size | None, step: Size
) -> Value:
    dim, part = ops.axis(dim, x.rank), ops.convert(part, x.dtype)
    start = _bound(start or 0, x.shape[dim])
    if 0 in part.shape:
        return x
    if step == 1:
        return ops.overwrite(x, part, dim, start)
    return ops.scatter(x, {dim: ops.iota([part.shape[dim]]) * step + start}, part, at=dim)


@register_lowering(aten.select_scatter)
def select_scatter(out: TensorType, x: Value, part: Value, dim: int, index: Size) -> Value:
    dim = ops.axis(dim, x.rank)
    row = ops.reshape(ops.convert(part, x.dtype), ops.replaced(x.shape, dim, 1))
    return ops.overwrite(x, row, dim, _position(x, dim, index))


def _diagonal_indices(x: Value, length: Size, offset: int, row_dim: int, column_dim: int) -> dict[int, Value]:
    steps = ops.iota([length])
    rows, columns = (steps, steps + offset) if offset >= 0 else (steps - offset, steps)
    return {ops.axis(row_dim, x.rank): rows, ops.axis(column_dim, x.rank): columns}


@register_lowering(aten.diagonal.default, aten.diagonal_copy)
def diagonal(out: TensorType, x: Value, *where: int) -> Value:
    return ops.gather(x, _diagonal_indices(x, out.shape[-1], *where), x.rank - 2)


@register_lowering(aten.diagonal_scatter)
def diagonal_scatter(out: TensorType, x: Value, part: Value, *where: int) -> Value:
    return ops.scatter(x, _diagonal_indices(x, part.shape[-1], *where), part, at=x.rank - 2)


@register_lowering(aten.unfold, aten.unfold_copy)
def unfold(out: TensorType, x: Value, dim: int, size: Size, step: Size) -> Value:
    if x.rank == 0:
        return ops.reshape(x, out.shape)
    dim = ops.axis(dim, x.rank)
    grid = out.shape[dim], size
    windows = ops.gather(x, {dim: ops.scaled(ops.iota(grid, 0), step) + ops.iota(grid, 1)}, dim)
    return ops.transpose(windows, [*ops.without(range(out.rank), [dim + 1]), dim + 1])


def _addresses(shape: Shape, strides: Shape, offset: Size) -> dict[int, Value]:
    addresses = ops.full(shape, offset, torch.int64)
    for dim, stride in enumerate(strides):
        addresses += ops.scaled(ops.iota(shape, dim), stride)
    return {0: addresses}


@register_lowering(aten.as_strided, aten.as_strided_copy)
def as_strided(out: TensorType, memory: Value, *where: Size) -> Value:
    return ops.gather(ops.flatten(memory), _addresses(*where))


@register_lowering(aten.resize)
def resize(out: TensorType, x: Value, *_: object) -> Value:
    flat = ops.flatten(x)
    return ops.reshape(ops.pad(flat, 0, [0], [sizes.product(out.shape) - flat.shape[0]]), out.shape)


@register_lowering(aten.constant_pad_nd)
def pad(out: TensorType, x: Value, amounts: Shape, fill: Operand) -> Value:
    untouched = [0] * (x.rank - len(amounts) // 2)
    return ops.pad(x, fill, [*untouched, *amounts[-2::-2]], [*untouched, *amounts[::-2]])
