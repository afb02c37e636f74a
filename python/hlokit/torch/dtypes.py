"""Element types in PyTorch, NumPy and MLIR, and tensors as arrays that share their memory."""

import ml_dtypes
import numpy as np
import torch

MLIR_NAMES = {
    torch.bool: "i1",
    torch.int8: "i8",
    torch.int16: "i16",
    torch.int32: "i32",
    torch.int64: "i64",
    torch.uint8: "ui8",
    torch.uint16: "ui16",
    torch.uint32: "ui32",
    torch.uint64: "ui64",
    torch.float8_e4m3fn: "f8E4M3FN",
    torch.float8_e4m3fnuz: "f8E4M3FNUZ",
    torch.float8_e5m2: "f8E5M2",
    torch.float8_e5m2fnuz: "f8E5M2FNUZ",
    torch.bfloat16: "bf16",
    torch.float16: "f16",
    torch.float32: "f32",
    torch.float64: "f64",
    torch.complex64: "complex<f32>",
    torch.complex128: "complex<f64>",
}
FROM_MLIR = {name: dtype for dtype, name in MLIR_NAMES.items()}


def name_of(dtype: torch.dtype) -> str:
    return str(dtype).removeprefix("torch.")


FROM_NAME = {name_of(dtype): dtype for dtype in MLIR_NAMES}
NUMPY_TYPES = {dtype: np.dtype(getattr(ml_dtypes, name, name)) for name, dtype in FROM_NAME.items()}
_INTEGER_OF_SIZE = {1: torch.int8, 2: torch.int16}


def is_inexact(dtype: torch.dtype) -> bool:
    return dtype.is_floating_point or dtype.is_complex


def widened(dtype: torch.dtype) -> torch.dtype:
    """The type that PyTorch computes in: `float32` for the narrower floats."""
    return torch.float32 if dtype.is_floating_point and dtype.itemsize < 4 else dtype


def lowest(dtype: torch.dtype) -> float:
    if dtype == torch.bool:
        return False
    return -np.inf if dtype.is_floating_point else torch.iinfo(dtype).min


def highest(dtype: torch.dtype) -> float:
    if dtype == torch.bool:
        return True
    return np.inf if dtype.is_floating_point else torch.iinfo(dtype).max


def to_numpy(tensor: torch.Tensor) -> np.ndarray:
    tensor = tensor.detach().cpu().resolve_conj().resolve_neg()
    if widened(tensor.dtype) == tensor.dtype:
        return tensor.numpy()
    return tensor.view(_INTEGER_OF_SIZE[tensor.dtype.itemsize]).numpy().view(NUMPY_TYPES[tensor.dtype])


def to_torch(array: np.ndarray) -> torch.Tensor:
    array = np.require(array, requirements="W")
    dtype = FROM_NAME[array.dtype.name]
    if widened(dtype) == dtype:
        return torch.from_numpy(array)
    return torch.from_numpy(array.view(NUMPY_TYPES[_INTEGER_OF_SIZE[dtype.itemsize]])).view(dtype)
