"""One exported function, and the calling convention that makes it look like the model's `forward`."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from torch.utils import _pytree as pytree

from hlokit._core import Error
from hlokit.module import Module, Port, parse
from hlokit.torch.signature import FunctionExtras, FunctionMeta, VariableSignature


def version_of(artifact: bytes) -> str:
    return artifact[:64].partition(b"StableHLO_v")[2].partition(b"\0")[0].decode()


def _refined(signature: VariableSignature, port: Port) -> VariableSignature:
    if port.shape is None or port.dtype != signature.dtype or len(port.shape) != len(signature.shape):
        raise Error(f"the passes turned a {signature.dtype}{signature.shape} of the signature into {port.type}")
    shape = [example if size is None else size for size, example in zip(port.shape, signature.shape, strict=True)]
    return VariableSignature(shape, signature.dtype, [dim for dim, size in enumerate(port.shape) if size is None])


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


def leaf_keys(structure: pytree.TreeSpec) -> list[tuple[str, ...]]:
    """The keys, fields and indices that lead to each leaf."""
    if structure.is_leaf():
        return [()]
    children, context = structure.children(), structure.context
    keys = getattr(context, "_fields", context)
    if not (
        isinstance(keys, list | tuple) and len(keys) == len(children) and all(isinstance(k, str | int) for k in keys)
    ):
        keys = range(len(children))
    return [(str(key), *rest) for key, child in zip(keys, children, strict=True) for rest in leaf_keys(child)]


def _has_keys_to_order(structure: pytree.TreeSpec) -> bool:
    is_mapping = isinstance(structure.type, type) and issubclass(structure.type, Mapping)
    return (is_mapping and structure.num_children > 1) or any(map(_has_keys_to_order, structure.children()))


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

    @cached_property
    def is_random(self) -> bool:
        return self.module._core.is_random()

    def transform(self, pipeline: str, target: str | None, with_locations: bool) -> "Function":
        module, old = self.module.transform(pipeline), self.meta
        if (len(module.inputs), len(module.outputs)) != (len(old.input_signature), len(old.output_signature)):
            raise Error(f"the passes changed the number of arguments or results of {old.name}, so it cannot be called")
        bytecode = module.serialize(target)
        meta = replace(
            old,
            stablehlo_version=version_of(bytecode),
            input_signature=list(map(_refined, old.input_signature, module.inputs)),
            output_signature=list(map(_refined, old.output_signature, module.outputs)),
        )
        text = None if self.text is None else module.text(locations=with_locations)
        return replace(self, meta=meta, bytecode=bytecode, text=text)

    def bind(self, arrays: Mapping[int | str, Any], target: str | None) -> "Function":
        """With constants for the arguments at these positions. Its text would be twice their size, so it has none."""
        bytecode, old = self.module.bind(arrays).serialize(target), self.meta
        left = [position for position in range(len(old.input_locations)) if position not in arrays]
        meta = replace(
            old,
            stablehlo_version=version_of(bytecode),
            input_signature=[old.input_signature[position] for position in left],
            input_locations=[old.input_locations[position] for position in left],
        )
        return replace(self, meta=meta, bytecode=bytecode, text=None)

    def flatten_arguments(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> list[Any]:
        tree = tuple(args), dict(kwargs)
        leaves = _flatten_like(tree, self.input_structure) if self.input_structure else self._flatten_by_paths(tree)
        locations = [*self.meta.input_locations, *(at for at, _ in self.meta.unused_inputs)]
        count = max((at.position + 1 for at in locations if at.type_ == "input_arg"), default=0)
        if len(leaves) != count:
            raise Error(f"expected {count} arguments, got {len(leaves)}")
        return leaves

    def _flatten_by_paths(self, tree: Any) -> list[Any]:
        """Without the structure, only the paths of the export can put what has a key in its place."""
        leaves, structure = pytree.tree_flatten(tree)
        by_path = dict(zip(map("/".join, leaf_keys(structure)), leaves, strict=True))
        if by_path.keys() == set(self.extras.input_paths):
            return [by_path[path] for path in self.extras.input_paths]
        if _has_keys_to_order(structure):
            raise Error("the arguments are not arranged as they were on export; pass their tensors as a flat sequence")
        return leaves

    def arrange_results(self, tensors: Sequence[Any]) -> Any:
        leaves = list(tensors)
        for position, value in self.extras.fixed_outputs:
            leaves.insert(position, value)
        return pytree.tree_unflatten(leaves, self.output_structure) if self.output_structure else tuple(leaves)
