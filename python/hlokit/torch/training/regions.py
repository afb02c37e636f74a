"""The runs of a functional graph's nodes that become composites, as a tree."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import fx

from hlokit._core import Error
from hlokit.torch.kept import Selection, attributes_of, module_calls
from hlokit.torch.locations import origin_of
from hlokit.torch.markers import MARK


@dataclass(eq=False)
class Region:
    name: str
    nodes: Sequence[fx.Node]
    inputs: Sequence[fx.Node]
    """The tensors that are marked. The nodes may read others too."""

    outputs: Sequence[fx.Node]
    attr: str = "{}"
    version: int = 0
    children: list["Region"] = field(default_factory=list)

    def captured(self) -> list[fx.Node]:
        known = {*self.nodes, *self.inputs}
        sources = [*(source for node in self.nodes for source in node.all_input_nodes), *self.outputs]
        return [source for source in dict.fromkeys(sources) if source not in known]

    def leaked(self) -> list[fx.Node]:
        """The nodes that the rest of the graph needs although they are no outputs, so that it must repeat them."""
        inside, needed = set(self.nodes), set()
        for node in reversed(self.nodes):
            if node not in self.outputs and any(user not in inside or user in needed for user in node.users):
                needed.add(node)
        return [node for node in self.nodes if node in needed]


def _tensors(nodes: Any) -> list[fx.Node]:
    return [node for node in nodes if isinstance(node.meta.get("val"), torch.Tensor)]


def _each_region(nodes: Sequence[Any], selection: Selection, weights: Mapping[fx.Node, int]) -> Iterator[Region]:
    """Where two have the same nodes, the outer one comes first."""
    positions = {node: position for position, node in enumerate(nodes)}
    calls = module_calls(nodes[0].graph, selection.classes, ())
    open_marks: dict[tuple[str, str], list[Any]] = {}
    for position, node in enumerate(nodes):
        for call in calls.get(node, ()):
            yield Region(
                call.name, nodes[position : positions[call.nodes[-1]] + 1], call.inputs(weights), call.outputs()
            )
        if node.target is MARK:
            marked, name, identity, is_input, attr, version = node.args
            starts = open_marks.setdefault((name, identity), [])
            if is_input:
                starts.append(node)
            elif starts:
                start = starts.pop()
                yield Region(name, nodes[positions[start] : position + 1], start.args[0], marked, attr, version)
            else:
                raise Error(f"composite {name!r}: mark_outputs {origin_of(node)} has no mark_inputs before it")
        elif node.target in selection.ops:
            parts = [] if _tensors([node]) else list(node.users)
            inputs: list[fx.Node] = []
            fx.node.map_arg((node.args, node.kwargs), inputs.append)
            name, last = selection.ops[node.target], max(positions[each] for each in [node, *parts])
            attr = attributes_of(node.target, node.args, node.kwargs, name)
            yield Region(name, nodes[position : last + 1], _tensors(inputs), _tensors([node, *parts]), attr)
    for node in (start for starts in open_marks.values() for start in starts):
        raise Error(f"composite {node.args[1]!r}: mark_inputs {origin_of(node)} has no mark_outputs after it")


def find_regions(nodes: Sequence[fx.Node], selection: Selection, weights: Mapping[fx.Node, int]) -> list[Region]:
    """The outermost ones."""
    positions = {node: position for position, node in enumerate(nodes)}
    regions = sorted(_each_region(nodes, selection, weights), key=lambda r: (positions[r.nodes[0]], -len(r.nodes)))
    outermost: list[Region] = []
    around: list[Region] = []
    for region in regions:
        while around and positions[around[-1].nodes[-1]] < positions[region.nodes[0]]:
            around.pop()
        if around and positions[around[-1].nodes[-1]] < positions[region.nodes[-1]]:
            raise Error(f"composites {around[-1].name!r} and {region.name!r} overlap, and neither holds the other")
        (around[-1].children if around else outermost).append(region)
        around.append(region)
    return outermost
