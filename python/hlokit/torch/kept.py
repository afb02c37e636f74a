"""Finds the modules and ops that `StableHLOExportOptions.composites` asks to keep."""

import itertools
import math
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import fx
from torch._ops import OpOverload, OpOverloadPacket
from torch.utils import _pytree as pytree

from hlokit.torch import markers
from hlokit.torch.dtypes import name_of
from hlokit.torch.lowerings.registry import bound_arguments, overloads


def _with_subclasses(module_class: type[torch.nn.Module]) -> Iterator[type]:
    yield module_class
    for subclass in module_class.__subclasses__():
        yield from _with_subclasses(subclass)


class Selection:
    """Composite names for ops, and for module classes as `torch.export` spells them."""

    def __init__(self, wanted: Collection[Any] | Mapping[Any, str]) -> None:
        self.ops: dict[OpOverload, str] = {}
        self.classes: dict[str, str] = {}
        self.requests: dict[Any, set[str]] = {}
        self.made: set[str] = set()
        """The names of the composites that the export has made so far."""
        for item in wanted:
            name = wanted[item] if isinstance(wanted, Mapping) else None
            if name is not None:
                markers.check_name(name)
            if isinstance(item, OpOverload | OpOverloadPacket):
                names = {op: name or str(op) for op in overloads(item)}
                self.ops |= names
                self.requests[item] = set(names.values())
            elif isinstance(item, type) and issubclass(item, torch.nn.Module):
                name = name or f"{item.__module__.partition('.')[0].strip('_')}.{item.__name__}"
                own, *inherited = (f"{kind.__module__}.{kind.__qualname__}" for kind in _with_subclasses(item))
                self.classes = dict.fromkeys(inherited, name) | self.classes | {own: name}
                self.requests[item] = {name}
            else:
                raise TypeError(f"composites takes nn.Module classes and ops such as torch.ops.aten.gelu, not {item!r}")


def _fits_attribute(leaf: Any) -> bool:
    return isinstance(leaf, int | str | torch.dtype) or (isinstance(leaf, float) and not math.isnan(leaf))


def _plain(argument: Any) -> Any:
    return name_of(argument) if isinstance(argument, torch.dtype) else argument


def attributes_of(op: OpOverload, args: Sequence[Any], kwargs: Mapping[str, Any], name: str) -> str:
    """A kept op's arguments that are no tensors, as a marker holds them."""
    scalars = {
        parameter.name: _plain(argument)
        for parameter, argument in zip(op._schema.arguments, bound_arguments(op, args, kwargs), strict=True)
        if all(map(_fits_attribute, pytree.tree_leaves(argument)))
    }
    return markers.to_json(scalars, name)


def marking_decomposition(
    op: OpOverload, name: str, decomposition: Callable[..., Any] | None, inside: set[OpOverloadPacket]
) -> Callable[..., Any]:
    """A decomposition that puts markers around `op`, which then decomposes, or not, as it otherwise would.

    `inside` holds the ops that are being marked, so that one overload that leads to another gives one composite.
    """

    def decompose(*args: Any, **kwargs: Any) -> Any:
        if op.overloadpacket in inside:
            return decomposition(*args, **kwargs) if decomposition else NotImplemented
        attr = attributes_of(op, args, kwargs, name)
        args, kwargs = _mark_tensors((args, kwargs), name, True, "{}")
        inside.add(op.overloadpacket)
        try:
            results = op(*args, **kwargs)
        finally:
            inside.remove(op.overloadpacket)
        return _mark_tensors(results, name, False, attr)

    return decompose


def _mark_tensors(tree: Any, name: str, is_input: bool, attr: str) -> Any:
    tensors = [leaf for leaf in pytree.tree_leaves(tree) if isinstance(leaf, torch.Tensor)]
    marked = iter(markers.mark(tensors, name, "op", is_input, attr))
    return pytree.tree_map_only(torch.Tensor, lambda _: next(marked), tree)


@dataclass
class ModuleCall:
    """The run of nodes that one call of a kept module made."""

    name: str
    nodes: list[fx.Node] = field(default_factory=list)

    def inputs(self, weights: Mapping[fx.Node, int]) -> list[fx.Node]:
        """Activations in order of first use, then weights in the order of the model's state."""
        inside = set(self.nodes)
        used = (source for node in self.nodes for source in node.all_input_nodes)
        outside = dict.fromkeys(source for source in used if source not in inside and _is_tensor(source))
        return sorted(outside, key=lambda source: weights.get(source, -1))

    def outputs(self) -> list[fx.Node]:
        inside = set(self.nodes)
        return [node for node in self.nodes if _is_tensor(node) and not inside.issuperset(node.users)]


def _is_tensor(node: fx.Node) -> bool:
    return isinstance(node.meta.get("val"), torch.Tensor)


def module_calls(
    graph: fx.Graph, classes: Mapping[str, str], enclosing: Collection[str]
) -> dict[fx.Node, list[ModuleCall]]:
    """The calls that start at each node, outermost first. Those with a key in `enclosing` hold the whole graph."""
    starts: dict[fx.Node, list[ModuleCall]] = defaultdict(list)
    active: dict[tuple[str, str], ModuleCall] = {}
    for node in graph.nodes if classes else ():
        # Sizes are computed where they are needed, so their nodes, which torch.export moves about, belong nowhere.
        if node.op != "call_function" or isinstance(
            node.meta.get("val"), torch.SymInt | torch.SymBool | torch.SymFloat
        ):
            continue
        if node.target is not markers.MARK and node.meta.get("val") is None:
            continue
        stack = node.meta.get("nn_module_stack") or {}
        kept = {
            (key, path): classes[kind]
            for key, (path, kind) in stack.items()
            if kind in classes and key not in enclosing
        }
        active = {key: active[key] for key in itertools.takewhile(active.__contains__, kept)}
        for key, name in kept.items():
            if key not in active:
                active[key] = ModuleCall(name)
                starts[node].append(active[key])
            active[key].nodes.append(node)
    return starts
