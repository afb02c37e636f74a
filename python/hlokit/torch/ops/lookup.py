"""Reads and writes at computed positions.

`indices` maps dimensions of the tensor to integer tensors that broadcast together. The elements that they pick form a
tensor with the other dimensions, and with the indices' own shape inserted at position `at`.
"""

from collections.abc import Mapping

import torch

from hlokit.torch.ops import arithmetic, folding, shaping, sizes, sources
from hlokit.torch.ops.graph import Operand, Size, TensorType, Value, emit, is_static, region, tensor_type

Indices = Mapping[int, Value]


class _Picks:
    def __init__(self, x: Value, indices: Indices, at: int) -> None:
        self.dims = sorted(indices)
        shape, rest = shaping.common_shape(*indices.values()), shaping.without(x.shape, self.dims)
        self.shape: list[Size] = [*rest[:at], *shape, *rest[at:]]
        self.whole_dims = [*range(at), *range(at + len(shape), len(self.shape))]
        self.vector_dim = len(shape)
        if len(indices) == 1:
            self.positions = indices[self.dims[0]]
        else:
            columns = [sources.full(shape, indices[dim], torch.int64) for dim in self.dims]
            self.positions = shaping.concatenate([shaping.reshape(c, [*shape, 1]) for c in columns], len(shape))

    def numbers(self, kind: str, whole: str, collapsed: str, mapped: str) -> str:
        fields = {whole: self.whole_dims, collapsed: self.dims, mapped: self.dims}
        lists = "".join(f"{name} = {dims}, " for name, dims in fields.items() if dims)
        return f"#stablehlo.{kind}<{lists}index_vector_dim = {self.vector_dim}>"


def gather(x: Value, indices: Indices, at: int = 0) -> Value:
    """An index out of range reads the nearest element, so a user's indices need `require_in_range` first."""
    picks = _Picks(x, indices, at)
    numbers = picks.numbers("gather", "offset_dims", "collapsed_slice_dims", "start_index_map")
    part = [1 if dim in indices else size for dim, size in enumerate(x.shape)]
    if is_static(*part):
        return emit(
            "stablehlo.gather", x, picks.positions, shape=picks.shape, dimension_numbers=numbers, slice_sizes=part
        )
    result = tensor_type(picks.shape, x.dtype)
    return emit(
        "stablehlo.dynamic_gather",
        x,
        picks.positions,
        sizes.size_vector(part),
        result=result,
        dimension_numbers=numbers,
    )


def scatter(x: Value, indices: Indices, updates: Operand, combine: str | None = None, at: int = 0) -> Value:
    """Replaces elements, or combines them with an op such as `add`. An index out of range writes nothing."""
    picks = _Picks(x, indices, at)
    if 0 in picks.shape:
        return x
    numbers = picks.numbers("scatter", "update_window_dims", "inserted_window_dims", "scatter_dims_to_operand_dims")
    updates = sources.full(picks.shape, updates, x.dtype)
    body = folding.combiner(combine, x.dtype) if combine else region([TensorType((), x.dtype)] * 2, lambda _, new: new)
    return emit("stablehlo.scatter", x, picks.positions, updates, regions=[body], scatter_dimension_numbers=numbers)


def along(index: Value, dim: int) -> Indices:
    """The indices that keep each element's position, except that `index` gives the one along `dim`."""
    return {d: index if d == dim else sources.iota(index.shape, d) for d in range(index.rank)}


def true_positions(mask: Value) -> list[Value]:
    """For each dimension, the indices of the elements that are not zero. How many there are is a dynamic size."""
    flat = shaping.flatten(arithmetic.convert(mask, torch.bool))
    count = sizes.fresh_size(folding.reduce("add", arithmetic.convert(flat, torch.int64), [0]))
    offsets = shaping.crop(folding.sort(flat, 0, descending=True)[1], [count])
    return [
        arithmetic.binary("remainder", offsets / sizes.product(mask.shape[dim + 1 :]), size)
        for dim, size in enumerate(mask.shape)
    ]
