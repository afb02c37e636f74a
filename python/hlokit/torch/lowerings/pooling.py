"""Pooling over the last two or three dimensions, and its gradients."""

from collections.abc import Sequence

import torch

from hlokit.torch import ops
from hlokit.torch.lowerings.convolution import Numbers, per_dimension
from hlokit.torch.lowerings.reduction import average
from hlokit.torch.lowerings.registry import aten, register_lowering, register_variants
from hlokit.torch.ops import Operand, Shape, Size, TensorType, Value, sizes


class _Windows:
    def __init__(
        self, rank: int, size: Numbers, stride: Numbers, padding: Numbers, dilation: Numbers, ceil: bool
    ) -> None:
        self.rank = rank
        self.size, self.stride, self.padding, self.dilation = (
            per_dimension(numbers, rank) for numbers in (size, stride or size, padding, dilation)
        )
        self.overhang = [step - 1 if ceil else 0 for step in self.stride]

    def reduce(self, inputs: Sequence[Value], starts: Sequence[Operand], body: int, shape: Shape) -> list[Value]:
        edges = [(pad, pad + extra) for pad, extra in zip(self.padding, self.overhang, strict=True)]
        counts = [
            sizes.floor_div(length + sum(edge) - (size - 1) * spacing - 1, step) + 1
            for length, edge, size, spacing, step in zip(
                inputs[0].shape[-self.rank :], edges, self.size, self.dilation, self.stride, strict=True
            )
        ]
        every = [*shape[: -self.rank], *counts] if any(self.overhang) else shape
        results = ops.reduce_windows(inputs, starts, body, self.size, self.stride, edges, self.dilation, every)
        # Rounding up may add a window that lies wholly in the padding, which PyTorch leaves out.
        return [ops.crop(result, shape) for result in results]

    def combine(self, name: str, x: Value, shape: Shape) -> Value:
        return self.reduce([x], [ops.neutral(name, x.dtype)], ops.combiner(name, x.dtype), shape)[0]

    def divisor(self, x: TensorType, pooled: TensorType, counts_padding: bool, override: int | None) -> Operand:
        if override or not (any(self.overhang) or (any(self.padding) and not counts_padding)):
            return override or sizes.product(self.size)
        shape = pooled.shape[-self.rank :]
        count: Operand = 1
        for dim, (length, size, step, pad) in enumerate(
            zip(x.shape[-self.rank :], self.size, self.stride, self.padding, strict=True)
        ):
            start, margin = ops.iota(shape, dim) * step - pad, pad if counts_padding else 0
            count = ops.scaled(ops.minimum(start + size, length + margin) - ops.maximum(start, -margin), count)
        return count


def _better(a: Value, a_position: Value, b: Value, b_position: Value) -> list[Value]:
    """PyTorch reports the first maximum of a window, but its last NaN."""
    nan_wins = ops.is_nan(b) & (~ops.is_nan(a) | (b_position > a_position))
    wins = nan_wins | (b > a) | (ops.equal(a, b) & (b_position < a_position))
    return [ops.select(wins, b, a), ops.select(wins, b_position, a_position)]


def _positions(x: Value, rank: int) -> Value:
    area = x.shape[-rank:]
    return ops.broadcast_to(ops.reshape(ops.iota([sizes.product(area)]), area), x.shape)


def _contest(dtype: torch.dtype) -> tuple[list[float], int]:
    """The starting values and the body of a reduction to a maximum and its position."""
    body = ops.region([TensorType((), dtype), TensorType((), torch.int64)] * 2, _better)
    return [ops.neutral("maximum", dtype), ops.neutral("minimum", torch.int64)], body


def max_pool(rank: int, out: list[TensorType], x: Value, *window: Operand) -> list[Value]:
    windows = _Windows(rank, *window)
    _, positions = windows.reduce([x, _positions(x, rank)], *_contest(x.dtype), out[0].shape)
    # The positions are seldom used, and then go as dead code and leave a plain maximum.
    return [windows.combine("maximum", x, out[0].shape), positions]


def average_pool(
    rank: int, out: TensorType, x: Value, size: Numbers, stride: Numbers, padding: Numbers, ceil: bool, *count: Operand
) -> Value:
    windows = _Windows(rank, size, stride, padding, [1], ceil)
    return windows.combine("add", ops.widen(x), out.shape) / windows.divisor(x, out, *count)


def average_pool_backward(
    rank: int,
    out: TensorType,
    grad: Value,
    x: Value,
    size: Numbers,
    stride: Numbers,
    padding: Numbers,
    ceil: bool,
    *count: Operand,
) -> Value:
    windows, leading = _Windows(rank, size, stride, padding, [1], ceil), [0] * (x.rank - rank)
    shares = ops.widen(grad) / windows.divisor(x, grad, *count)
    low = [width - 1 - pad for width, pad in zip(windows.size, windows.padding, strict=True)]
    high = [
        length + pad - (number - 1) * step - 1
        for length, number, step, pad in zip(
            x.shape[-rank:], grad.shape[-rank:], windows.stride, windows.padding, strict=True
        )
    ]
    spaced = ops.pad(shares, 0, leading + low, leading + high, leading + [step - 1 for step in windows.stride])
    return _Windows(rank, windows.size, [1], [0], [1], False).combine("add", spaced, x.shape)


def max_pool_backward(rank: int, out: TensorType, grad: Value, x: Value, *window_then_positions: Value) -> Value:
    def flat(value: Value) -> Value:
        return ops.reshape(value, [*value.shape[:-rank], sizes.product(value.shape[-rank:])])

    grad, positions = ops.widen(flat(grad)), flat(window_then_positions[-1])
    zeros = ops.full([*x.shape[:-rank], sizes.product(x.shape[-rank:])], 0, grad.dtype)
    return ops.reshape(ops.scatter(zeros, ops.along(positions, x.rank - rank), grad, "add"), x.shape)


def _adaptive_bins(count: Size, length: Size) -> tuple[Value, Value]:
    """Which of `length` elements each of `count` bins holds, as a matrix, and how many that is."""
    bins = ops.iota([count])
    start, end = bins * length / count, ((bins + 1) * length + (count - 1)) / count
    element = ops.iota([count, length], 1)
    return (element >= ops.spread(start, element, [1])) & (element < ops.spread(end, element, [1])), end - start


def _members(x: Value, dim: int, members: Value, otherwise: float) -> Value:
    """Replaces dimension `dim` by two: the rows of `members`, and the elements that each chooses."""
    shape = [*x.shape[:dim], *members.shape, *x.shape[dim + 1 :]]
    candidates = ops.broadcast_in_dim(x, shape, ops.without(range(len(shape)), [dim]))
    return ops.select(ops.broadcast_in_dim(members, shape, [dim, dim + 1]), candidates, otherwise)


def _sum_members(x: Value, dim: int, members: Value) -> Value:
    return ops.reduce("add", _members(x, dim, members, 0), [dim + 1])


@register_lowering(aten.adaptive_max_pool2d, aten.adaptive_max_pool3d)
def adaptive_max_pool(out: list[TensorType], x: Value, counts: Shape) -> list[Value]:
    best = [x, _positions(x, len(counts))]
    for dim in range(x.rank - len(counts), x.rank):
        members, _ = _adaptive_bins(out[0].shape[dim], x.shape[dim])
        starts, body = _contest(x.dtype)
        inputs = [_members(value, dim, members, start) for value, start in zip(best, starts, strict=True)]
        initial = [ops.full((), start, value.dtype) for value, start in zip(best, starts, strict=True)]
        shape = ops.without(inputs[0].shape, [dim + 1])
        best = ops.emit_many("stablehlo.reduce", *inputs, *initial, shape=shape, regions=[body], dimensions=[dim + 1])
    return best


@register_lowering(aten._adaptive_avg_pool2d, aten._adaptive_avg_pool3d)
def adaptive_average_pool(out: TensorType, x: Value, counts: Shape) -> Value:
    x = ops.widen(x)
    for dim in range(x.rank - len(counts), x.rank):
        count, length = out.shape[dim], x.shape[dim]
        if length % count == 0:
            binned = ops.reshape(x, [*x.shape[:dim], count, sizes.floor_div(length, count), *x.shape[dim + 1 :]])
            x = average(binned, [dim + 1])
        else:
            members, widths = _adaptive_bins(count, length)
            x = _sum_members(x, dim, members)
            x /= ops.broadcast_in_dim(widths, x.shape, [dim])
    return x


def adaptive_average_pool_backward(rank: int, out: TensorType, grad: Value, x: Value) -> Value:
    grad = ops.widen(grad)
    for dim in range(x.rank - rank, x.rank):
        members, widths = _adaptive_bins(grad.shape[dim], x.shape[dim])
        grad = _sum_members(grad / ops.broadcast_in_dim(widths, grad.shape, [dim]), dim, ops.transpose(members, [1, 0]))
    return grad


register_variants(max_pool, {aten.max_pool2d_with_indices: 2, aten.max_pool3d_with_indices: 3})
register_variants(
    max_pool_backward, {aten.max_pool2d_with_indices_backward: 2, aten.max_pool3d_with_indices_backward: 3}
)
register_variants(average_pool, {aten.avg_pool2d: 2, aten.avg_pool3d: 3})
register_variants(average_pool_backward, {aten.avg_pool2d_backward: 2, aten.avg_pool3d_backward: 3})
register_variants(
    adaptive_average_pool_backward, {aten._adaptive_avg_pool2d_backward: 2, aten._adaptive_avg_pool3d_backward: 3}
)
