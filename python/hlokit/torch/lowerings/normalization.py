"""Layer, group and batch normalization."""

from collections.abc import Sequence

from hlokit.torch import ops
from hlokit.torch.lowerings.reduction import average
from hlokit.torch.lowerings.registry import aten, register_lowering
from hlokit.torch.ops import Shape, Size, TensorType, Value, sizes


def _standardize(x: Value, dims: Sequence[int], epsilon: float) -> tuple[Value, Value, Value, Value]:
    """The standardized tensor, its mean, its variance and the inverse of its deviation."""
    x = ops.widen(x)
    mean = average(x, dims)
    centered = x - ops.spread(mean, x, dims)
    variance = average(centered * centered, dims)
    inverse = ops.unary("rsqrt", variance + epsilon)
    return centered * ops.spread(inverse, x, dims), mean, variance, inverse


def _affine(x: Value, weight: Value | None, bias: Value | None, dims: Sequence[int]) -> Value:
    for name, factor in (("multiply", weight), ("add", bias)):
        if factor is not None:
            x = ops.binary(name, x, ops.broadcast_in_dim(ops.convert(factor, x.dtype), x.shape, dims))
    return x


@register_lowering(aten.native_layer_norm)
def layer_norm(
    out: list[TensorType], x: Value, shape: Shape, weight: Value | None, bias: Value | None, epsilon: float
) -> list[Value]:
    dims = range(x.rank - len(shape), x.rank)
    x, mean, _, inverse = _standardize(x, dims, epsilon)
    return [_affine(x, weight, bias, dims), ops.reshape(mean, out[1].shape), ops.reshape(inverse, out[2].shape)]


@register_lowering(aten.native_group_norm)
def group_norm(
    out: list[TensorType],
    x: Value,
    weight: Value | None,
    bias: Value | None,
    batch: Size,
    channels: Size,
    area: Size,
    groups: int,
    epsilon: float,
) -> list[Value]:
    grouped = ops.reshape(x, [batch, groups, sizes.floor_div(channels, groups) * area])
    grouped, mean, _, inverse = _standardize(grouped, [2], epsilon)
    return [_affine(ops.reshape(grouped, x.shape), weight, bias, [1]), mean, inverse]


@register_lowering(aten._native_batch_norm_legit_no_training)
def batch_norm_inference(
    out: list[TensorType],
    x: Value,
    weight: Value | None,
    bias: Value | None,
    mean: Value,
    variance: Value,
    momentum: float,
    epsilon: float,
) -> list[Value]:
    x = ops.widen(x)
    features = 1 if weight is None else weight, 0 if bias is None else bias, mean, variance
    result = ops.emit(
        "stablehlo.batch_norm_inference",
        x,
        *(ops.full(mean.shape, feature, x.dtype) for feature in features),
        epsilon=f"{epsilon:.9e} : f32",
        feature_index=1,
    )
    return [result, *(ops.full(unused.shape, 0, unused.dtype) for unused in out[1:3])]


@register_lowering(aten._native_batch_norm_legit.no_stats)
def batch_norm_by_batch(
    out: list[TensorType],
    x: Value,
    weight: Value | None,
    bias: Value | None,
    training: bool,
    momentum: float,
    epsilon: float,
) -> list[Value]:
    x, mean, _, inverse = _standardize(x, ops.without(range(x.rank), [1]), epsilon)
    return [_affine(x, weight, bias, [1]), mean, inverse]


@register_lowering(aten._native_batch_norm_legit_functional)
def batch_norm(
    out: list[TensorType],
    x: Value,
    weight: Value | None,
    bias: Value | None,
    running_mean: Value,
    running_variance: Value,
    training: bool,
    momentum: float,
    epsilon: float,
) -> list[Value]:
    running = running_mean, running_variance
    if not training:
        return [*batch_norm_inference(out, x, weight, bias, *running, momentum, epsilon), *running]
    count = sizes.product(ops.without(x.shape, [1]))
    x, mean, variance, inverse = _standardize(x, ops.without(range(x.rank), [1]), epsilon)
    observed = mean, variance * count / (count - 1)
    updated = [new * momentum + ops.widen(old) * (1 - momentum) for new, old in zip(observed, running, strict=True)]
    return [_affine(x, weight, bias, [1]), mean, inverse, *updated]
