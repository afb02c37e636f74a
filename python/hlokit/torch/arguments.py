"""Checks of a call that the program cannot make itself, since it never sees these arguments or their memory."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import torch

from hlokit._core import Error
from hlokit.torch.dtypes import FROM_NAME, name_of, to_numpy
from hlokit.torch.signature import FunctionExtras, FunctionMeta, Layout, VariableSignature


def check_arguments(meta: FunctionMeta, extras: FunctionExtras, leaves: Sequence[Any]) -> None:
    fixed = dict(extras.fixed_inputs)
    for position, value in fixed.items():
        if _spelling(leaves[position]) != _spelling(value):
            raise Error(f"argument {position} was fixed as {value!r} on export, and is {leaves[position]!r} now")
    for at in meta.input_locations:
        if at.type_ == "input_arg" and leaves[at.position] is None:
            raise Error(f"argument {at.position} is None, but had a value on export")
    for at, signature in meta.unused_inputs:
        if at.position not in fixed and signature.dtype in FROM_NAME:
            _check_unread(at.position, leaves[at.position], signature)
    for layout in extras.layouts:
        _check_layout(layout, leaves[layout.position])
    for first, second in extras.same_inputs:
        is_updated = any(at.type_ == "input_arg" and at.position in (first, second) for at in extras.mutations)
        a, b = leaves[first], leaves[second]
        if a is not b and (is_updated or _bytes_of(a) != _bytes_of(b)):
            raise Error(
                f"arguments {first} and {second} were one tensor on export, so PyTorch traced only one of them;"
                " export with a separate tensor for each"
            )


def check_updates(extras: FunctionExtras, leaves: Sequence[Any], state: Mapping[str, Any]) -> None:
    """In eager mode, an update in place shows at once in every tensor that shares its memory."""
    for at in extras.mutations:
        updated = leaves[at.position] if at.type_ == "input_arg" else state.get(at.name)
        others = {f"argument {position}": leaf for position, leaf in enumerate(leaves)}
        if at.type_ == "input_arg":
            for position in _same_as(at.position, extras.same_inputs):
                del others[f"argument {position}"]
            others |= {f"the weight {name}": array for name, array in state.items()}
        memory = _memory_of(updated)
        for name, other in others.items():
            if memory is not None and (theirs := _memory_of(other)) is not None and np.shares_memory(memory, theirs):
                what = f"argument {at.position}" if at.type_ == "input_arg" else at.name
                raise Error(f"the model updates {what} in place, which must not share memory with {name}; pass a clone")


def _same_as(position: int, pairs: Iterable[tuple[int, int]]) -> set[int]:
    return {position, *(each for pair in pairs if position in pair for each in pair)}


def _memory_of(value: Any) -> np.ndarray | None:
    if isinstance(value, torch.Tensor):
        return to_numpy(value)
    return value if isinstance(value, np.ndarray) else None


def _bytes_of(value: Any) -> tuple[tuple[int, ...], bytes]:
    array = to_numpy(value) if isinstance(value, torch.Tensor) else np.asarray(value)
    return array.shape, array.tobytes()


def _spelling(value: Any) -> Any:
    """Tells 1 from 1.0 and True, and 0.0 from -0.0, as a model can; NaN equals itself."""
    value = value.item() if isinstance(value, np.generic) else value
    for kind in (bool, int, float):
        if isinstance(value, kind):
            return kind, repr(kind(value))
    return value if value is None or isinstance(value, str) else type(value)


def _check_unread(position: int, value: Any, signature: VariableSignature) -> None:
    """The model may still have looked at its shape or its type."""
    if isinstance(value, torch.Tensor | np.ndarray):
        dtype, shape = name_of(value.dtype) if isinstance(value, torch.Tensor) else value.dtype.name, list(value.shape)
        wanted = [
            shape[dim] if dim in signature.dynamic_dims and dim < len(shape) else size
            for dim, size in enumerate(signature.shape)
        ]
        if (dtype, shape) == (signature.dtype, wanted):
            return
        found = f"{dtype}{shape}"
    else:
        found = "None" if value is None else f"of type {type(value).__name__}"
    raise Error(f"argument {position} is {found}, but was {signature.dtype}{signature.shape} on export")


def _check_layout(layout: Layout, value: Any) -> None:
    if isinstance(value, torch.Tensor):
        strides, offset = list(value.stride()), value.storage_offset()
    elif isinstance(value, np.ndarray):
        strides, offset = [stride // value.itemsize for stride in value.strides], 0
    else:
        return
    shape = list(value.shape)
    if len(shape) != len(layout.shape) or 0 in shape:
        return
    wanted = layout.strides if shape == layout.shape else _packed_like(layout.strides, shape)
    differs = any(size > 1 and a != b for size, a, b in zip(shape, strides, wanted, strict=True))
    if differs or layout.offset not in (None, offset):
        raise Error(
            f"the model may depend on how argument {layout.position} lies in memory, so it needs the strides {wanted}"
            f"{'' if layout.offset is None else f' and the offset {layout.offset}'} as on export,"
            f" but has {strides} and the offset {offset}; pass a copy that is laid out so"
        )


def _packed_like(strides: Sequence[int], shape: Sequence[int]) -> list[int]:
    """The strides of a tensor without gaps whose dimensions lie in the same order."""
    packed, step = [0] * len(shape), 1
    for dim in sorted(range(len(shape)), key=lambda dim: (strides[dim], -dim)):
        packed[dim], step = step, step * shape[dim]
    return packed
