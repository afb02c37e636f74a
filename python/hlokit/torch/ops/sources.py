"""Tensors that come from nothing: constants and counting."""

import numpy as np
import sympy
import torch

from hlokit.torch.dtypes import NUMPY_TYPES, to_numpy
from hlokit.torch.ops import arithmetic, shaping, sizes
from hlokit.torch.ops.graph import Operand, Shape, TensorType, Value, emit, is_static, simplified, tensor_type


def _dense(result: TensorType, elements: np.ndarray) -> Value:
    raw = np.ascontiguousarray(elements).reshape(-1).view(np.uint8)
    return emit("stablehlo.constant", result=result, value=(result.mlir, raw[:0] if 0 in result.shape else raw))


def constant(tensor: torch.Tensor) -> Value:
    return _dense(tensor_type(tensor.shape, tensor.dtype), to_numpy(tensor))


def rounded(number: complex, dtype: torch.dtype) -> np.ndarray:
    """The number in this type; like PyTorch's kernels, it wraps around or overflows to infinity."""
    with np.errstate(all="ignore"):
        return np.array(number).astype(NUMPY_TYPES[dtype])


def full(shape: Shape, fill: Operand, dtype: torch.dtype) -> Value:
    """`fill`, which may be a tensor, in this shape and type."""
    fill = simplified(fill)
    if isinstance(fill, sympy.Basic):
        fill = sizes.evaluate(fill)
    if isinstance(fill, Value):
        return shaping.broadcast_to(arithmetic.convert(fill, dtype), shape)
    result = tensor_type(shape, dtype)
    if is_static(*result.shape):
        return _dense(result, rounded(fill, dtype))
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
