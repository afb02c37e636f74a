"""Runs a functional graph under autograd, so that tracing it gives its backward pass with markers in it.

Each region is one `autograd.Function`. Its backward takes the region's inputs and the gradients of its outputs, and
computes the inner values again, since the forward composite does not return them. For `y = acme.swish(x)`, that gives

    y  = composite "acme.swish"(x)
    dx = composite "acme.swish.backward"(x, dy)
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import fx

from hlokit._core import Error
from hlokit.torch.locations import op_name, origin_of
from hlokit.torch.lowerings.registry import aten, bound_arguments
from hlokit.torch.markers import MARK, mark
from hlokit.torch.training.regions import Region

Values = dict[fx.Node, Any]


class Replay(fx.Interpreter):
    def run_nodes(self, nodes: Sequence[fx.Node], regions: Sequence[Region], values: Values, marks: bool) -> None:
        """Adds to `values`. Without `marks`, only the backward passes of the regions become composites."""
        starts = {region.nodes[0]: region for region in regions}
        done: set[fx.Node] = set()
        for node in nodes:
            if node in done:
                continue
            if region := starts.get(node):
                sources = [*region.inputs, *region.captured()]
                with self._set_current_node(node):
                    results = _RegionFunction.apply(self, region, marks, *(values[source] for source in sources))
                values.update(zip(region.outputs, results, strict=True))
                self.run_nodes(region.leaked(), [], values, False)
                done.update(region.nodes)
            elif node.target is not MARK:
                self.env = values
                values[node] = self.run_node(node)

    def call_function(self, target: Any, args: Any, kwargs: Any) -> Any:
        if target is aten.copy.default:  # Only its form in place has a derivative.
            return args[0].clone().copy_(args[1])
        # Attention has other strides here than the kernel for which the graph's views were chosen.
        return super().call_function(aten.reshape.default if target is aten.view.default else target, args, kwargs)

    def run_region(self, region: Region, sources: Sequence[Any], marks: bool) -> list[torch.Tensor]:
        values = dict(zip([*region.inputs, *region.captured()], sources, strict=True))
        self.run_nodes(region.nodes, region.children, values, marks)
        return [values[node] for node in region.outputs]


def _is_random(node: Any) -> bool:
    if torch.Tag.nondeterministic_seeded not in getattr(node.target, "tags", ()):
        return False
    names = [parameter.name for parameter in node.target._schema.arguments]
    given = dict(zip(names, bound_arguments(node.target, node.args, node.kwargs), strict=True))
    is_off = any(given.get(name) is False for name in ("train", "training"))
    return not is_off and all(given.get(name) != 0 for name in ("p", "dropout_p"))


class _RegionFunction(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, replay: Replay, region: Region, marks: bool, *sources: Any) -> tuple[torch.Tensor, ...]:
        ctx.replay, ctx.region, ctx.sources = replay, region, sources
        if not marks:
            return tuple(replay.run_region(region, sources, False))
        count = len(region.inputs)
        inputs = mark(sources[:count], region.name, "training", True)
        outputs = replay.run_region(region, [*inputs, *sources[count:]], True)
        return tuple(mark(outputs, region.name, "training", False, region.attr, region.version))

    @staticmethod
    def backward(ctx: Any, *cotangents: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        region, needs = ctx.region, ctx.needs_input_grad[3:]
        for node in filter(_is_random, region.nodes):
            raise Error(
                f"composite {region.name!r} holds {op_name(node)} {origin_of(node)}, which its backward pass cannot"
                " draw again; keep a part of it that has no random op"
            )
        name, count = f"{region.name}.backward", len(region.inputs)
        flowing = [
            position for position, each in enumerate(cotangents) if each.is_floating_point() or each.is_complex()
        ]
        with ctx.replay._set_current_node(region.nodes[0]):
            marked = mark(
                [*ctx.sources[:count], *(cotangents[position] for position in flowing)], name, "training", True
            )
            with torch.enable_grad():
                sources = [
                    source.detach().requires_grad_(need) if isinstance(source, torch.Tensor) else source
                    for source, need in zip([*marked[:count], *ctx.sources[count:]], needs, strict=True)
                ]
                outputs = ctx.replay.run_region(region, sources, False)
            pairs = [
                (outputs[at], each)
                for at, each in zip(flowing, marked[count:], strict=True)
                if outputs[at].requires_grad
            ]
            wanted = [position for position, need in enumerate(needs) if need]
            found = (
                torch.autograd.grad(
                    [output for output, _ in pairs],
                    [sources[at] for at in wanted],
                    [each for _, each in pairs],
                    allow_unused=True,
                )
                if pairs
                else [None] * len(wanted)
            )
            gradients = {at: gradient for at, gradient in zip(wanted, found, strict=True) if gradient is not None}
            # A composite needs a result, even if nothing flows back.
            results = list(gradients.values()) or [torch.zeros_like(sources[wanted[0]])]
            gradients = dict(
                zip(gradients, mark(results, name, "training", False, region.attr, region.version), strict=False)
            )
        return None, None, None, *map(gradients.get, range(len(needs)))
