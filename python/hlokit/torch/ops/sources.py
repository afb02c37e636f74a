"""Tensors that come from nothing: fills, counting and random numbers."""

import sympy
import torch

from hlokit.torch.ops import elements, shaping, sizes
from hlokit.torch.ops.graph import Operand, Shape, Value, emit, is_static, simplified, tensor_type


def full(shape: Shape, fill: Operand, dtype: torch.dtype) -> Value:
    """`fill`, which may be a tensor, in this shape and type."""
    fill = simplified(fill)
    if isinstance(fill, sympy.Basic):
        fill = sizes.evaluate(fill)
    if isinstance(fill, Value):
        return shaping.broadcast_to(elements.convert(fill, dtype), shape)
    result = tensor_type(shape, dtype)
    if is_static(*result.shape):
        return elements.splat(result, fill)
    return shaping.broadcast_to(full((), fill, dtype), shape)


def iota(shape: Shape, dim: int = 0, dtype: torch.dtype = torch.int64) -> Value:
    """Each element's index along `dim`."""
    result = tensor_type(shape, dtype)
    if is_static(*result.shape):
        return emit("stablehlo.iota", result=result, iota_dimension=dim)
    return emit("stablehlo.dynamic_iota", sizes.size_vector(shape), result=result, iota_dimension=dim)


def random(shape: Shape, distribution: str, dtype: torch.dtype) -> Value:
    """Samples that are `UNIFORM` in [0, 1) or standard `NORMAL`."""
    return emit(
        "stablehlo.rng",
        full((), 0, dtype),
        full((), 1, dtype),
        sizes.size_vector(shape),
        result=tensor_type(shape, dtype),
        rng_distribution=f"#stablehlo<rng_distribution {distribution}>",
    )


def index(number: Operand) -> Value:
    return full((), number, torch.int64)
