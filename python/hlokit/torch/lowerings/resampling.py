"""Resizing with antialiasing. PyTorch has decompositions for the other kinds."""

from collections.abc import Callable

from hlokit.torch import ops
from hlokit.torch.lowerings.registry import aten, register_variants
from hlokit.torch.ops import Shape, TensorType, Value


def _triangle(distance: Value) -> Value:
    return ops.maximum(1 - distance, 0)


def _cubic(distance: Value) -> Value:
    """Keys' kernel with a = -1/2."""
    near = (distance * 1.5 - 2.5) * distance * distance + 1
    far = ((distance * -0.5 + 2.5) * distance - 4) * distance + 2
    return ops.select(distance < 1, near, ops.select(distance < 2, far, 0))


def _resize(
    kernel: Callable[[Value], Value],
    out: TensorType,
    x: Value,
    size: Shape,
    align_corners: bool,
    *factors: float | None,
) -> Value:
    x = ops.widen(x)
    if not x.dtype.is_floating_point:
        raise NotImplementedError("only floating-point images are supported")
    # Each product takes dimension 2 and puts its result last, so two of them restore the order.
    for count, factor in zip(size, factors, strict=True):
        length, grid = ops.full((), x.shape[2], x.dtype), (count, x.shape[2])
        if align_corners:
            step = (length - 1) / ops.maximum(ops.full((), count - 1, x.dtype), 1) * (count != 1)
        else:
            step = ops.full((), 1 / factor, x.dtype) if factor else length / count
        offset = ops.iota(grid, 1, x.dtype) + 0.5 - (ops.iota(grid, 0, x.dtype) + 0.5) * step
        weights = kernel(ops.absolute(offset) / ops.maximum(step, 1))
        x = ops.dot(x, weights / ops.spread(ops.reduce("add", weights, [1]), weights, [1]), 2, 1)
    return x


register_variants(
    _resize, {aten._upsample_bilinear2d_aa.default: _triangle, aten._upsample_bicubic2d_aa.default: _cubic}
)
