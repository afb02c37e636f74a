"""One exported function, and the calling convention that makes it look like the model's `forward`."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from torch.utils import _pytree as pytree

from hlokit._core import Error
from hlokit.module import Module, parse
from hlokit.torch.signature import FunctionExtras, FunctionMeta


def dump_structure(structure: pytree.TreeSpec) -> str | None:
    """None for a class that has no serialized name, such as most named tuples."""
    try:
        return pytree.treespec_dumps(structure)
    except NotImplementedError:
        return None


def load_structure(text: str | None) -> pytree.TreeSpec | None:
    try:
        return pytree.treespec_loads(text) if text else None
    except NotImplementedError as reason:
        warnings.warn(f"tensors are passed as a flat sequence until their class is imported: {reason}", stacklevel=2)
        return None


def _flatten_like(tree: Any, structure: pytree.TreeSpec) -> list[Any]:
    """Dicts may have their keys in any order."""
    try:
        return structure.flatten_up_to(tree)
    except (ValueError, KeyError) as reason:
        raise Error(f"the arguments are not arranged as they were on export: {reason}") from None


@dataclass
class Function:
    meta: FunctionMeta
    extras: FunctionExtras
    bytecode: bytes = field(repr=False)
    text: str | None = field(repr=False)
    input_structure: pytree.TreeSpec | None
    output_structure: pytree.TreeSpec | None

    @cached_property
    def module(self) -> Module:
        return parse(self.bytecode)

    def flatten_arguments(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> list[Any]:
        tree = tuple(args), dict(kwargs)
        leaves = _flatten_like(tree, self.input_structure) if self.input_structure else pytree.tree_leaves(tree)
        positions = [at.position for at in self.meta.input_locations if at.type_ == "input_arg"]
        if max(positions, default=-1) >= len(leaves):
            raise Error(f"expected at least {max(positions) + 1} arguments, got {len(leaves)}")
        for position, value in self.extras.fixed_inputs:
            if position < len(leaves) and leaves[position] != value:
                raise Error(f"argument {position} was fixed as {value!r} on export, and is {leaves[position]!r} now")
        return leaves

    def arrange_results(self, tensors: Sequence[Any]) -> Any:
        leaves = list(tensors)
        for position, value in self.extras.fixed_outputs:
            leaves.insert(position, value)
        return pytree.tree_unflatten(leaves, self.output_structure) if self.output_structure else tuple(leaves)
