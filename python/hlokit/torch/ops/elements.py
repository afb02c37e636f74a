"""Constants and conversions, which need no size to be computed."""

import numpy as np
import torch

from hlokit.torch.dtypes import NUMPY_TYPES, to_numpy
from hlokit.torch.ops.graph import TensorType, Value, emit, tensor_type


def _dense(result: TensorType, elements: np.ndarray) -> Value:
    raw = np.ascontiguousarray(elements).reshape(-1).view(np.uint8)
    return emit("stablehlo.constant", result=result, value=(result.mlir, raw[:0] if 0 in result.shape else raw))


def constant(tensor: torch.Tensor) -> Value:
    return _dense(tensor_type(tensor.shape, tensor.dtype), to_numpy(tensor))


def rounded(number: complex, dtype: torch.dtype) -> np.ndarray:
    """The number in this type; like PyTorch's kernels, it wraps around or overflows to infinity."""
    with np.errstate(all="ignore"):
        return np.array(number).astype(NUMPY_TYPES[dtype])


def splat(result: TensorType, number: complex) -> Value:
    return _dense(result, rounded(number, result.dtype))


def convert(x: Value, dtype: torch.dtype) -> Value:
    if x.dtype == dtype:
        return x
    if x.dtype.is_complex and not dtype.is_complex:
        real = convert(emit("stablehlo.real", x), dtype)
        return real | convert(emit("stablehlo.imag", x), dtype) if dtype == torch.bool else real
    return emit("stablehlo.convert", x, result=TensorType(x.shape, dtype))
