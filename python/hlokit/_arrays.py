"""NumPy's side of passing arrays to and from the interpreter."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hlokit._core import LEAST_MAPPED_FILE, Error, map_file

Array = NDArray[Any]


def dtype_named(name: str) -> np.dtype[Any]:
    if name not in np.sctypeDict:
        # This takes longer than importing all the rest, and most programs never need it.
        import ml_dtypes

        return np.dtype(getattr(ml_dtypes, name))
    return np.dtype(name)


def from_bytes(data: Array, dtype: str, shape: Sequence[int], writable: bool) -> Array:
    array = data.view(dtype_named(dtype)).reshape(shape)
    array.flags.writeable = writable
    return array


def to_array(value: Any, dtype: str | None, what: str) -> Array:
    """Copies only what is in the other byte order. Plain numbers and lists become `dtype`."""
    try:
        array = np.asarray(value)
        if dtype and not hasattr(value, "dtype"):
            is_integral = "int" in dtype or dtype == "bool"
            typed = array.astype(dtype_named(dtype)) if array.dtype.kind in "biuf" or "complex" in dtype else array
            if is_integral and not np.array_equal(typed, array):
                raise ValueError(f"{dtype} cannot hold its values")
            array = typed
    except (ValueError, TypeError, RuntimeError) as error:
        raise Error(f"error: {what} cannot be used as an array: {error}") from error
    return array if array.dtype.isnative else array.astype(array.dtype.newbyteorder("="))


def call_kernel(kernel: Callable[..., Any], operands: list[Array], attributes: dict[str, Any]) -> Sequence[Any]:
    results = kernel(*operands, **attributes)
    if results is None:
        return ()
    return results if isinstance(results, tuple | list) else (results,)


def map_npy(path: Path) -> Array:
    """The array of a .npy file. A large one is mapped, not read, and neither sees changes to the other."""
    # This only reads the header: nothing guards NumPy's own mapping against a later write to the file.
    layout = np.lib.format.open_memmap(path, mode="r")
    if layout.nbytes < LEAST_MAPPED_FILE:
        return np.array(layout, order="K")
    with path.open("rb") as file:
        content = map_file(file.fileno(), os.fsencode(path))
    return np.ndarray(layout.shape, layout.dtype, content, layout.offset, layout.strides)
