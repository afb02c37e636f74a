"""Ops that move elements. Each picks the static or the dynamic op, and adds nothing where nothing would change."""

from collections.abc import Iterable, Sequence

from hlokit.torch.ops import sizes
from hlokit.torch.ops.graph import Operand, Shape, Size, Value, emit, is_static, simplified, tensor_type


def axis(dim: int, rank: int) -> int:
    """A dimension counted from the front; PyTorch lets a scalar have dimension 0."""
    return dim % max(rank, 1)


def replaced(items: Iterable[Size], position: int, item: Size) -> list[Size]:
    return [item if index == position else old for index, old in enumerate(items)]


def without(items: Iterable[Size], positions: Sequence[int]) -> list[Size]:
    return [item for index, item in enumerate(items) if index not in positions]


def broadcast_shapes(*shapes: Shape) -> tuple[Size, ...]:
    result: list[Size] = [1] * max(map(len, shapes), default=0)
    for shape in shapes:
        for dim, size in enumerate(shape, len(result) - len(shape)):
            if size != 1 and (result[dim] == 1 or is_static(size)):
                result[dim] = size
    return tuple(result)


def common_shape(*operands: Operand) -> tuple[Size, ...]:
    return broadcast_shapes(*(operand.shape for operand in operands if isinstance(operand, Value)))


def broadcast_in_dim(x: Value, shape: Shape, dims: Iterable[int]) -> Value:
    result, dims = tensor_type(shape, x.dtype), list(dims)
    if result.shape == x.shape and dims == sorted(dims):
        return x
    if is_static(*result.shape):
        return emit("stablehlo.broadcast_in_dim", x, result=result, broadcast_dimensions=dims)
    target = sizes.size_vector(shape)
    return emit("stablehlo.dynamic_broadcast_in_dim", x, target, result=result, broadcast_dimensions=dims)


def broadcast_to(x: Value, shape: Shape) -> Value:
    return broadcast_in_dim(x, shape, range(len(shape) - x.rank, len(shape)))


def reshape(x: Value, shape: Shape) -> Value:
    result = tensor_type(shape, x.dtype)
    if result.shape == x.shape:
        return x
    if is_static(*result.shape):
        return emit("stablehlo.reshape", x, result=result)
    return emit("stablehlo.dynamic_reshape", x, sizes.size_vector(shape), result=result)


def flatten(x: Value) -> Value:
    return reshape(x, [sizes.product(x.shape)])


def transpose(x: Value, order: Iterable[int]) -> Value:
    order = list(order)
    if order == sorted(order):
        return x
    return emit("stablehlo.transpose", x, shape=[x.shape[dim] for dim in order], permutation=order)


def reverse(x: Value, dims: Iterable[int]) -> Value:
    dims = sorted(dims)
    return emit("stablehlo.reverse", x, dimensions=dims) if dims else x


def window(x: Value, starts: Shape, shape: Shape, steps: Shape | None = None) -> Value:
    """The part of `x` of this shape that begins at `starts`."""
    result, steps = tensor_type(shape, x.dtype), list(steps or [1] * x.rank)
    if result.shape == x.shape:
        return x
    starts = list(map(simplified, starts))
    limits = [
        simplified(start + size if step == 1 else start + sizes.larger((size - 1) * step + 1, 0))
        for start, size, step in zip(starts, result.shape, steps, strict=True)
    ]
    if is_static(*starts, *limits, *steps):
        return emit("stablehlo.slice", x, shape=shape, start_indices=starts, limit_indices=limits, strides=steps)
    if is_static(*result.shape) and all(step == 1 for step in steps):
        offsets = [sizes.scalar(start) for start in starts]
        return emit("stablehlo.dynamic_slice", x, *offsets, slice_sizes=list(result.shape))
    return emit("stablehlo.real_dynamic_slice", x, *map(sizes.size_vector, (starts, limits, steps)), result=result)


def crop(x: Value, shape: Shape) -> Value:
    return window(x, [0] * x.rank, shape)


def narrow(x: Value, dim: int, start: Size, length: Size, step: Size = 1) -> Value:
    starts, steps = replaced([0] * x.rank, dim, start), replaced([1] * x.rank, dim, step)
    return window(x, starts, replaced(x.shape, dim, length), steps)


def overwrite(x: Value, part: Value, dim: int, start: Operand) -> Value:
    """`x` with `part` in it from `start` along `dim`."""
    if part.shape == x.shape:
        return part
    offsets = [sizes.scalar(offset) for offset in replaced([0] * x.rank, dim, start)]
    return emit("stablehlo.dynamic_update_slice", x, part, *offsets)


def concatenate(parts: Sequence[Value], dim: int) -> Value:
    if len(parts) == 1:
        return parts[0]
    shape = replaced(parts[0].shape, dim, sum(part.shape[dim] for part in parts))
    return emit("stablehlo.concatenate", *parts, shape=shape, dimension=dim)


def pad(x: Value, fill: Operand, low: Shape, high: Shape, between: Shape | None = None) -> Value:
    """A negative amount at an edge removes elements."""
    amounts = [list(map(simplified, side)) for side in (low, high, between or [0] * x.rank)]
    if all(amount == 0 for side in amounts for amount in side):
        return x
    shape = [
        size + before + after + sizes.larger(size - 1, 0) * gap
        for size, before, after, gap in zip(x.shape, *amounts, strict=True)
    ]
    fill = sizes.scalar(fill, x.dtype)
    if all(is_static(*side) for side in amounts):
        names = "edge_padding_low", "edge_padding_high", "interior_padding"
        return emit(
            "stablehlo.pad", x, fill, result=tensor_type(shape, x.dtype), **dict(zip(names, amounts, strict=True))
        )
    return emit("stablehlo.dynamic_pad", x, fill, *map(sizes.size_vector, amounts), result=tensor_type(shape, x.dtype))
