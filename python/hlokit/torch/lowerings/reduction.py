"""Reductions, running totals and sorts."""

import math
from collections.abc import Sequence

import torch

from hlokit.torch import ops
from hlokit.torch.dtypes import widened
from hlokit.torch.lowerings.binary import power
from hlokit.torch.lowerings.registry import aten, register_lowering, register_variants
from hlokit.torch.ops import Operand, Size, TensorType, Value, sizes

Dims = Sequence[int] | int | None


def _axes(x: Value, dims: Dims) -> list[int]:
    """No dimensions means all of them."""
    chosen = [dims] if isinstance(dims, int) else dims or range(x.rank)
    return sorted(ops.axis(dim, x.rank) for dim in chosen if x.rank)


def _count(x: Value, dims: Sequence[int]) -> Size:
    return sizes.product(x.shape[dim] for dim in dims)


def average(x: Value, dims: Sequence[int]) -> Value:
    return ops.reduce("add", x, dims) / _count(x, dims)


def norm(x: Value, order: float, dims: Sequence[int]) -> Value:
    if order == 0:
        return ops.reduce("add", ops.convert(ops.not_equal(x, 0), x.dtype), dims)
    if math.isinf(order):
        return ops.reduce("maximum" if order > 0 else "minimum", ops.absolute(x), dims)
    if order != 2 or x.dtype.is_complex:
        x = ops.absolute(x)
    total = ops.reduce("add", power(x, x, order), dims)
    return power(total, total, 1 / order)


def _require_elements(x: Value, dims: Sequence[int]) -> None:
    if not ops.is_static(count := _count(x, dims)):
        ops.require(ops.index(count) > 0, "an empty dimension has no maximum or minimum")


def _reduce(name: str, out: TensorType, x: Value, dims: Dims = None, *_: object) -> Value:
    if name in ("maximum", "minimum"):
        _require_elements(x, _axes(x, dims))
    x = ops.convert(x, out.dtype)
    return ops.reshape(ops.reduce(name, ops.widen(x) if name in ("add", "multiply") else x, _axes(x, dims)), out.shape)


def _reduce_all(name: str, out: TensorType, x: Value, *_: object) -> Value:
    return _reduce(name, out, x)


def _logical(name: str, out: TensorType, x: Value, dims: Dims = None, *_: object) -> Value:
    # Unlike other reductions, these take an empty list at its word.
    return ops.reshape(ops.reduce(name, ops.convert(x, torch.bool), [] if dims == [] else _axes(x, dims)), out.shape)


def _is_extreme(x: Value, extreme: Value) -> Value:
    return ops.equal(x, extreme) | ops.is_nan(x) if x.dtype.is_floating_point else ops.equal(x, extreme)


def _extreme_and_position(name: str, out: list[TensorType], x: Value, dim: int, *_: object) -> list[Value]:
    if x.rank == 0:
        return [x, ops.index(0)]
    (dim,) = dims = _axes(x, dim)
    _require_elements(x, dims)
    extreme = ops.reduce(name, x, dims)
    candidates = ops.select(_is_extreme(x, ops.spread(extreme, x, dims)), ops.iota(x.shape, dim), x.shape[dim])
    return [ops.reshape(result, out[0].shape) for result in (extreme, ops.reduce("minimum", candidates, dims))]


def _position(name: str, out: TensorType, x: Value, dim: int | None, *_: object) -> Value:
    return _extreme_and_position(name, [out], ops.flatten(x) if dim is None else x, dim or 0)[1]


def _running(name: str, out: TensorType, x: Value, dim: int, *_: object) -> Value:
    return ops.running(name, ops.widen(ops.convert(x, out.dtype)), ops.axis(dim, x.rank))


def _running_extreme(name: str, out: list[TensorType], x: Value, dim: int) -> list[Value]:
    if x.rank == 0:
        return [x, ops.index(0)]
    dim = ops.axis(dim, x.rank)
    extreme = ops.running(name, x, dim)
    return [extreme, ops.running("maximum", ops.select(_is_extreme(x, extreme), ops.iota(x.shape, dim), 0), dim)]


register_variants(_reduce, {aten.sum.dim_IntList: "add", aten.prod.dim_int: "multiply"})
register_variants(_reduce, {aten.amax: "maximum", aten.amin: "minimum"})
register_variants(_reduce_all, {aten.sum.default: "add", aten.prod.default: "multiply"})
register_variants(_reduce_all, {aten.max.default: "maximum", aten.min.default: "minimum"})
register_variants(_logical, {aten.any: "maximum", aten.all: "minimum"})
register_variants(_extreme_and_position, {aten.max.dim: "maximum", aten.min.dim: "minimum"})
register_variants(_position, {aten.argmax: "maximum", aten.argmin: "minimum"})
register_variants(_running, {aten.cumsum.default: "add", aten.cumprod.default: "multiply"})
register_variants(_running_extreme, {aten.cummax.default: "maximum", aten.cummin.default: "minimum"})


@register_lowering(aten.mean.dim)
def mean(out: TensorType, x: Value, dims: Dims, *_: object) -> Value:
    return ops.reshape(average(ops.convert(x, widened(out.dtype)), _axes(x, dims)), out.shape)


@register_lowering(aten.mean.default)
def mean_of_all(out: TensorType, x: Value, *_: object) -> Value:
    return mean(out, x, None)


@register_lowering(aten.var_mean.correction)
def variance_and_mean(out: list[TensorType], x: Value, dims: Dims, correction: Operand, *_: object) -> list[Value]:
    x, dims = ops.widen(x), _axes(x, dims)
    center = average(x, dims)
    distance = x - ops.spread(center, x, dims)
    distance = ops.absolute(distance) if x.dtype.is_complex else distance
    freedom = sizes.larger(_count(x, dims) - (1 if correction is None else correction), 0)
    variance = ops.reduce("add", distance * distance, dims) / freedom
    return [ops.reshape(result, out[0].shape) for result in (variance, center)]


@register_lowering(aten.var.correction)
def variance(out: TensorType, x: Value, *how: Operand) -> Value:
    return variance_and_mean([out], x, *how)[0]


@register_lowering(aten.std.correction)
def deviation(out: TensorType, x: Value, *how: Operand) -> Value:
    return ops.unary("sqrt", variance(out, x, *how))


@register_lowering(aten.std_mean.correction)
def deviation_and_mean(out: list[TensorType], x: Value, *how: Operand) -> list[Value]:
    squared, center = variance_and_mean(out, x, *how)
    return [ops.unary("sqrt", squared), center]


@register_lowering(aten.linalg_vector_norm)
def vector_norm(out: TensorType, x: Value, order: float, dims: Dims, *_: object) -> Value:
    x = x if x.dtype.is_complex else ops.convert(x, widened(out.dtype))
    return ops.reshape(norm(x, order, _axes(x, dims)), out.shape)


@register_lowering(aten.sort.default)
def sort(out: list[TensorType], x: Value, dim: int, descending: bool) -> list[Value]:
    return ops.sort(x, ops.axis(dim, x.rank), descending)


@register_lowering(aten.sort.stable)
def stable_sort(out: list[TensorType], x: Value, is_stable: bool | None, dim: int, descending: bool) -> list[Value]:
    return sort(out, x, dim, descending)


@register_lowering(aten.topk)
def top_k(out: list[TensorType], x: Value, k: Size, dim: int, largest: bool, *_: object) -> list[Value]:
    return [ops.crop(result, out[0].shape) for result in sort(out, x, dim, largest)]


@register_lowering(aten.kthvalue.default)
def kth_smallest(out: list[TensorType], x: Value, k: Size, dim: int, *_: object) -> list[Value]:
    return [ops.reshape(ops.narrow(r, ops.axis(dim, x.rank), k - 1, 1), out[0].shape) for r in sort(out, x, dim, False)]


@register_lowering(aten.median.dim)
def median(out: list[TensorType], x: Value, dim: int, *_: object) -> list[Value]:
    """The lower of two middle values; but NaN, which sorts last, if there is any."""
    dims = _axes(x, dim)
    count = _count(x, dims)
    middle, last = (kth_smallest(out, x, k, dim) for k in (sizes.floor_div(count + 1, 2), count))
    return [ops.select(ops.is_nan(last[0]), *pair) for pair in zip(last, middle, strict=True)]


@register_lowering(aten.median.default)
def median_of_all(out: TensorType, x: Value) -> Value:
    return median([out], ops.flatten(x), 0)[0]
