"""Reads and writes through tensors of indices."""

import torch

from hlokit.torch import ops
from hlokit.torch.lowerings.registry import aten, register_lowering
from hlokit.torch.ops import Operand, TensorType, Value, guards, sizes

_REDUCTIONS = {"sum": "add", "add": "add", "mean": "add", "prod": "multiply", "multiply": "multiply"}
_REDUCTIONS |= {"amax": "maximum", "amin": "minimum"}


def _at_least_1d(x: Value) -> Value:
    return ops.reshape(x, x.shape or [1])


def _is_mask(index: Value) -> bool:
    return index.dtype in (torch.bool, torch.uint8)


def _advanced(x: Value, indices: list[Value | None]) -> tuple[dict[int, Value], int]:
    """The indices by dimension, and where their shape goes: in their place if they are adjacent, or else first."""
    by_dim: dict[int, Value] = {}
    dim = 0
    for index in indices:
        if index is None:
            dim += 1
        elif _is_mask(index):
            by_dim |= dict(enumerate(ops.true_positions(index), dim))
            dim += index.rank
        else:
            index = ops.convert(index, torch.int64)
            by_dim[dim] = ops.select(index < 0, index + x.shape[dim], index)
            dim += 1
    return by_dim, min(by_dim) if max(by_dim) - min(by_dim) < len(by_dim) else 0


def _require_along(x: Value, dim: int, indices: Value, from_end: bool = False) -> None:
    dim = ops.axis(dim, x.rank)
    ops.require_in_range(indices, x.shape[dim] if x.rank else 1, f"dimension {dim}", from_end=from_end)


def _require_advanced(x: Value, indices: list[Value | None]) -> None:
    dim = 0
    for index in indices:
        if index is not None and not _is_mask(index):
            _require_along(x, dim, index, from_end=True)
        dim += index.rank if index is not None and _is_mask(index) else 1


@register_lowering(aten._unsafe_index.Tensor)
def unchecked_index(out: TensorType, x: Value, indices: list[Value | None]) -> Value:
    return ops.gather(x, *_advanced(x, indices))


@register_lowering(aten.index.Tensor)
def index(out: TensorType, x: Value, indices: list[Value | None]) -> Value:
    _require_advanced(x, indices)
    return unchecked_index(out, x, indices)


@register_lowering(aten.index_put.default)
def index_put(out: TensorType, x: Value, indices: list[Value | None], values: Value, accumulate: bool) -> Value:
    _require_advanced(x, indices)
    return unchecked_index_put(out, x, indices, values, accumulate)


@register_lowering(aten._unsafe_index_put.default)
def unchecked_index_put(
    out: TensorType, x: Value, indices: list[Value | None], values: Value, accumulate: bool
) -> Value:
    (first, mask), *others = [(dim, index) for dim, index in enumerate(indices) if index is not None]
    trailing = x.rank - first - mask.rank
    if not others and _is_mask(mask) and all(size == 1 for size in values.shape[: max(values.rank - trailing, 0)]):
        # Every chosen place gets the same values, so their number need not be known.
        values = ops.convert(ops.reshape(values, values.shape[max(values.rank - trailing, 0) :]), x.dtype)
        chosen = ops.broadcast_in_dim(mask, x.shape, range(first, first + mask.rank))
        return ops.select(chosen, x + values if accumulate else values, x)
    by_dim, at = _advanced(x, indices)
    rank = len(ops.common_shape(*by_dim.values())) + x.rank - len(by_dim)
    values = ops.reshape(values, values.shape[max(values.rank - rank, 0) :])
    return ops.scatter(x, by_dim, values, "add" if accumulate else None, at)


@register_lowering(aten.take)
def take(out: TensorType, x: Value, indices: Value) -> Value:
    return index(out, ops.flatten(x), [indices])


@register_lowering(aten.embedding)
def embedding(out: TensorType, table: Value, indices: Value, *_: object) -> Value:
    ops.require_in_range(indices, table.shape[0], "an embedding table")
    return ops.gather(table, {0: indices})


@register_lowering(aten.index_select.default)
def index_select(out: TensorType, x: Value, dim: int, indices: Value) -> Value:
    _require_along(x, dim, indices)
    dim = ops.axis(dim, x.rank)
    return ops.reshape(ops.gather(_at_least_1d(x), {dim: _at_least_1d(indices)}, dim), out.shape)


def _write_slices(x: Value, dim: int, indices: Value, source: Value, combine: str | None) -> Value:
    """Unlike their decompositions, these ops refuse a negative index."""
    _require_along(x, dim, indices)
    dim = ops.axis(dim, x.rank)
    by_dim = {dim: ops.convert(_at_least_1d(indices), torch.int64)}
    return ops.reshape(ops.scatter(_at_least_1d(x), by_dim, _at_least_1d(source), combine, dim), x.shape)


@register_lowering(aten.index_copy.default)
def index_copy(out: TensorType, x: Value, dim: int, indices: Value, source: Value) -> Value:
    return _write_slices(x, dim, indices, source, None)


@register_lowering(aten.index_fill.int_Scalar, aten.index_fill.int_Tensor)
def index_fill(out: TensorType, x: Value, dim: int, indices: Value, fill: Operand) -> Value:
    where: list[Value | None] = [*[None] * ops.axis(dim, x.rank), _at_least_1d(indices)]
    return ops.reshape(index_put(out, _at_least_1d(x), where, ops.full((), fill, x.dtype), False), x.shape)


@register_lowering(aten.index_add.default)
def index_add(out: TensorType, x: Value, dim: int, indices: Value, source: Value, alpha: Operand) -> Value:
    return _write_slices(x, dim, indices, ops.scaled(source, alpha), "add")


@register_lowering(aten.gather.default)
def gather(out: TensorType, x: Value, dim: int, indices: Value, *_: object) -> Value:
    _require_along(x, dim, indices)
    return ops.reshape(ops.gather(_at_least_1d(x), ops.along(_at_least_1d(indices), ops.axis(dim, x.rank))), out.shape)


def _scatter(x: Value, dim: int, indices: Value, source: Operand, combine: str | None) -> Value:
    if 0 in indices.shape:
        return x
    indices = _at_least_1d(indices)
    if isinstance(source, Value):
        source = ops.crop(_at_least_1d(source), indices.shape)
    return ops.reshape(
        ops.scatter(_at_least_1d(x), ops.along(indices, ops.axis(dim, x.rank)), source, combine), x.shape
    )


@register_lowering(aten.scatter.src, aten.scatter.value, aten.scatter.reduce, aten.scatter.value_reduce)
def scatter(out: TensorType, x: Value, dim: int, indices: Value, source: Operand, reduction: str = "") -> Value:
    _require_along(x, dim, indices)
    return _scatter(x, dim, indices, source, _REDUCTIONS.get(reduction))


@register_lowering(aten.scatter_add.default)
def scatter_add(out: TensorType, x: Value, dim: int, indices: Value, source: Value) -> Value:
    _require_along(x, dim, indices)
    return _scatter(ops.widen(x), dim, indices, source, "add")


@register_lowering(aten.scatter_reduce.two)
def scatter_reduce(
    out: TensorType, x: Value, dim: int, indices: Value, source: Value, reduction: str, include_self: bool
) -> Value:
    _require_along(x, dim, indices)
    x, name = ops.widen(x), _REDUCTIONS[reduction]
    if not include_self:
        x = _scatter(x, dim, indices, ops.neutral(name, x.dtype), None)
    result = _scatter(x, dim, indices, source, name)
    if reduction != "mean":
        return result
    counts = ops.maximum(_scatter(ops.full(x.shape, include_self, x.dtype), dim, indices, 1, "add"), 1)
    return result / counts if x.dtype.is_floating_point else ops.floor_divide(result, counts)


@register_lowering(aten.index_reduce)
def index_reduce(out: TensorType, x: Value, dim: int, indices: Value, source: Value, *how: Operand) -> Value:
    spread = ops.broadcast_in_dim(_at_least_1d(indices), source.shape or [1], [ops.axis(dim, x.rank)])
    return scatter_reduce(out, x, dim, spread, source, *how)


@register_lowering(aten.masked_scatter)
def masked_scatter(out: TensorType, x: Value, mask: Value, source: Value) -> Value:
    mask = ops.broadcast_to(mask, out.shape)
    count, available = ops.reduce("add", ops.convert(mask, torch.int64), range(mask.rank)), sizes.product(source.shape)
    ops.require(count <= available, "the mask picks {0} elements, but the source has {1}", count, available)
    if 0 in source.shape:
        return x
    taken = ops.running("add", ops.convert(ops.flatten(mask), torch.int64), 0)
    return ops.select(mask, ops.gather(ops.flatten(source), {0: ops.reshape(taken - 1, out.shape)}), x)


@register_lowering(aten.nonzero)
def nonzero(out: TensorType, x: Value) -> Value:
    if x.rank == 0:
        return ops.full([sizes.fresh_size(ops.convert(x, torch.bool)), 0], 0, out.dtype)
    return ops.concatenate([ops.reshape(column, [*column.shape, 1]) for column in ops.true_positions(x)], 1)


@register_lowering(aten.masked_select)
def masked_select(out: TensorType, x: Value, mask: Value) -> Value:
    shape = ops.common_shape(x, mask) or [1]
    return index(out, ops.broadcast_to(x, shape), [ops.broadcast_to(mask, shape)])


def count_up_to(boundaries: Value, x: Value, inclusive: bool) -> Value:
    """For each element of `x`, how many of the last dimension of `boundaries` lie before it."""
    shape = [*x.shape, boundaries.shape[-1]]
    dtype = torch.promote_types(boundaries.dtype, x.dtype)
    edges = ops.broadcast_in_dim(ops.convert(boundaries, dtype), shape, [*range(boundaries.rank - 1), x.rank])
    x = ops.broadcast_in_dim(ops.convert(x, dtype), shape, range(x.rank))
    return ops.reduce("add", ops.convert(~(edges > x if inclusive else edges >= x), torch.int64), [x.rank - 1])


@register_lowering(aten.bucketize.Tensor)
def bucketize(out: TensorType, x: Value, boundaries: Value, as_int32: bool, right: bool) -> Value:
    return count_up_to(boundaries, x, right)


@register_lowering(aten.searchsorted.Tensor)
def search_sorted(
    out: TensorType, boundaries: Value, x: Value, as_int32: bool, right: bool, side: str, *_: object
) -> Value:
    return count_up_to(boundaries, x, right or side == "right")


@register_lowering(aten.repeat_interleave.Tensor)
def repeat_indices(out: TensorType, counts: Value, length: Operand) -> Value:
    counts = ops.flatten(ops.convert(counts, torch.int64))
    ops.require(counts >= 0, "a count of repeats is negative")
    total = ops.reduce("add", counts, [0])
    if length is None:
        length = sizes.fresh_size(total)
    else:
        guards.require_equal(total, length, "the sum of the repeats")
    return count_up_to(ops.running("add", counts, 0), ops.iota([length]), True)


@register_lowering(aten.histc)
def histogram(out: TensorType, x: Value, bins: int, low: Operand, high: Operand) -> Value:
    x = ops.flatten(ops.widen(x) if x.dtype.is_floating_point else ops.convert(x, torch.float64))
    if low == high:
        low, high = ops.reduce("minimum", x, [0]), ops.reduce("maximum", x, [0])
        if 0 not in x.shape:
            ops.require(
                ops.unary("is_finite", low) & ops.unary("is_finite", high), "the histogram's range is not finite"
            )
        margin = ops.convert(ops.equal(low, high), x.dtype)
        low, high = low - margin, high + margin
    position = ops.minimum(ops.convert((x - low) * bins / (high - low), torch.int64), bins - 1)
    return ops.scatter(ops.full([bins], 0, torch.int64), {0: position}, (x >= low) & (x <= high), "add")


@register_lowering(aten.bincount)
def count_values(out: TensorType, x: Value, weights: Value | None, least_length: Operand) -> Value:
    x = ops.convert(x, torch.int64)
    ops.require(x >= 0, "bincount cannot count a negative number")
    length = sizes.fresh_size(ops.maximum(ops.reduce("maximum", x, [0]) + 1, least_length))
    return ops.scatter(ops.full([length], 0, out.dtype), {0: x}, 1 if weights is None else weights, "add")


@register_lowering(aten._embedding_bag, aten._embedding_bag_forward_only)
def embedding_bag(
    out: list[TensorType],
    table: Value,
    indices: Value,
    offsets: Value,
    scale_gradient: bool,
    mode: int,
    sparse: bool,
    weights: Value | None,
    has_last_offset: bool,
    padding_index: int,
) -> list[Value | None]:
    """Only the first result is part of the op's meaning; the others are notes for its gradient."""
    ops.require_in_range(indices, table.shape[0], "an embedding table")
    ops.require(offsets <= indices.shape[0], "a bag starts past the {0} indices", indices.shape[0])
    ops.require((ops.iota(offsets.shape) > 0) | ops.equal(offsets, 0), "the first bag must start at 0")
    count = out[0].shape[0]
    bags = count_up_to(offsets, ops.iota(indices.shape), True) - 1
    bags = ops.select(ops.equal(indices, padding_index), count, bags)
    rows = ops.widen(ops.gather(table, {0: indices}))
    if weights is not None:
        rows *= ops.broadcast_in_dim(weights, rows.shape, [0])
    name = "maximum" if mode == 2 else "add"
    result = ops.scatter(ops.full(out[0].shape, ops.neutral(name, rows.dtype), rows.dtype), {0: bags}, rows, name)
    if mode != 0:
        bag_sizes = ops.spread(ops.scatter(ops.full([count], 0, rows.dtype), {0: bags}, 1, "add"), result, [1])
        result = ops.select(bag_sizes > 0, result / bag_sizes if mode == 1 else result, 0)
    return [result, *[None] * (len(out) - 1)]
