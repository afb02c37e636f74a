"""The program under construction, its values, and the one call that adds an op to it."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, TypeAlias

import sympy
import torch

from hlokit import _core
from hlokit.torch.dtypes import FROM_MLIR, MLIR_NAMES

Size: TypeAlias = Any
"""An `int`, or a SymPy expression in the symbols of `torch.export`."""

Shape: TypeAlias = Sequence[Size]

Operand: TypeAlias = Any
"""A `Value`, a Python number or a SymPy expression."""


def is_static(*sizes: Size) -> bool:
    return all(isinstance(size, int) for size in sizes)


def simplified(size: Size) -> Size:
    return int(size) if isinstance(size, sympy.Integer) else size


@dataclass(frozen=True, eq=False)
class TensorType:
    shape: tuple[Size, ...]
    dtype: torch.dtype

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def mlir(self) -> str:
        if self.dtype not in MLIR_NAMES:
            raise NotImplementedError(f"StableHLO has no type for {self.dtype}")
        sizes = "".join(f"{size}x" if is_static(size) else "?x" for size in self.shape)
        return f"tensor<{sizes}{MLIR_NAMES[self.dtype]}>"


def tensor_type(shape: Shape, dtype: torch.dtype) -> TensorType:
    return TensorType(tuple(map(simplified, shape)), dtype)


def _operator(name: str, reflected: bool = False) -> Callable[["Value", Operand], "Value"]:
    def apply(self: "Value", other: Operand) -> "Value":
        binary = current_graph().binary
        return binary(name, other, self) if reflected else binary(name, self, other)

    return apply


@dataclass(frozen=True, eq=False)
class Value(TensorType):
    """A tensor of the program. Its operators broadcast, and give a number the tensor's element type."""

    handle: int

    __add__, __radd__ = _operator("add"), _operator("add", reflected=True)
    __sub__, __rsub__ = _operator("subtract"), _operator("subtract", reflected=True)
    __mul__, __rmul__ = _operator("multiply"), _operator("multiply", reflected=True)
    __truediv__, __rtruediv__ = _operator("divide"), _operator("divide", reflected=True)
    __and__, __or__, __xor__ = _operator("and"), _operator("or"), _operator("xor")
    __lt__, __le__, __gt__, __ge__ = _operator("LT"), _operator("LE"), _operator("GT"), _operator("GE")

    def __neg__(self) -> "Value":
        return emit("stablehlo.negate", self)

    def __invert__(self) -> "Value":
        return emit("stablehlo.not", self)


SizeSources: TypeAlias = dict[sympy.Basic, Callable[[], Value]]


class Graph:
    def __init__(self, binary: Callable[[str, Operand, Operand], Value]) -> None:
        self.builder = _core.Builder()
        self.binary = binary
        """What the operators of a `Value` do. It broadcasts, and so is built on this file."""
        self.size_scopes: list[SizeSources] = []
        """How to get each symbolic size, for every open region and composite from the outermost in."""
        self.size_names: dict[sympy.Basic, str] = {}
        """Such as `x.shape[0]`, for messages."""
        self.checked_scopes: list[set[sympy.Basic]] = []
        """The conditions on sizes that guards have checked, for every open region."""
        self.guard_counts: set[int] = set()
        """How many numbers the messages of guards have."""


_graph: ContextVar[Graph] = ContextVar("graph")
current_graph = _graph.get


@contextmanager
def new_graph(binary: Callable[[str, Operand, Operand], Value]) -> Iterator[Graph]:
    token = _graph.set(Graph(binary))
    try:
        yield current_graph()
    finally:
        _graph.reset(token)


def quoted(text: str) -> str:
    """A string attribute that holds exactly this text."""
    return '"' + re.sub(r'[\x00-\x1f"\\]', lambda match: f"\\{ord(match[0]):02X}", text) + '"'


def _attribute(value: Any) -> Any:
    if isinstance(value, int):
        return str(value).lower()
    if isinstance(value, list):
        return f"array<i64: {', '.join(map(str, value))}>" if value else "array<i64>"
    return value


def emit_many(
    name: str,
    *operands: Value,
    types: Sequence[TensorType] | None = None,
    shape: Shape | None = None,
    regions: Sequence[int] = (),
    **attributes: Any,
) -> list[Value]:
    """Adds an op. An attribute is MLIR text, a `bool`, an `int` or a list of `int`.

    Without `types`, the op's shape function gives them; the sizes that it leaves dynamic are taken from `shape`, which
    is by default the shape of the first operand.
    """
    builder = current_graph().builder
    handles = builder.create(
        name,
        [operand.handle for operand in operands],
        {key: _attribute(value) for key, value in attributes.items()},
        None if types is None else [result.mlir for result in types],
        list(regions),
    )
    if types is None:
        known = operands[0].shape if shape is None else shape
        types = [_filled(*builder.shape_of(handle), known) for handle in handles]
    return [Value(result.shape, result.dtype, handle) for result, handle in zip(types, handles, strict=True)]


def emit(name: str, *operands: Value, result: TensorType | None = None, **details: Any) -> Value:
    """Like `emit_many`, for an op with one result, whose type may be given as `result`."""
    (value,) = emit_many(name, *operands, types=None if result is None else [result], **details)
    return value


def _filled(inferred: list[int | None], element: str, known: Shape) -> TensorType:
    return tensor_type([known[dim] if size is None else size for dim, size in enumerate(inferred)], FROM_MLIR[element])


def region(
    argument_types: Sequence[TensorType],
    body: Callable[..., Value | Sequence[Value]],
    terminator: str = "stablehlo.return",
) -> int:
    """A region for `emit`, whose ops are those that `body` adds when called with the region's arguments."""
    builder, size_scopes = current_graph().builder, current_graph().size_scopes
    handles = builder.begin_region([argument.mlir for argument in argument_types])
    depth = len(size_scopes)
    size_scopes.append({})
    current_graph().checked_scopes.append(set())
    try:
        results = body(*(Value(t.shape, t.dtype, handle) for t, handle in zip(argument_types, handles, strict=True)))
        emit_many(terminator, *([results] if isinstance(results, Value) else results), types=[])
    finally:
        del size_scopes[depth:]
        current_graph().checked_scopes.pop()
        finished = builder.end_region()
    return finished
