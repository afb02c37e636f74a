"""Makes one exported program of a model's forward and backward pass."""

import copy
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from typing import Any

import torch
from torch import fx
from torch._dispatch.python import enable_python_dispatcher
from torch._guards import detect_fake_mode
from torch.export.graph_signature import ConstantArgument, InputKind, OutputKind, OutputSpec, TensorArgument
from torch.fx.experimental.proxy_tensor import make_fx
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils import _pytree as pytree

from hlokit._core import Error
from hlokit.torch.decompositions import decomposition_table, run_decompositions
from hlokit.torch.kept import Selection
from hlokit.torch.memory import identity_of
from hlokit.torch.training.flow import loss_position, with_explicit_stops
from hlokit.torch.training.regions import find_regions
from hlokit.torch.training.replay import Replay
from hlokit.torch.weights import WEIGHTS


def with_gradients(
    original: torch.export.ExportedProgram, selection: Selection, opaque_namespaces: Collection[str]
) -> torch.export.ExportedProgram:
    """Decomposed, with markers for every composite, and returning `(results, {parameter's name: gradient})`."""
    # Gradients follow the ops that the model called, as in eager mode; those of their decompositions may differ.
    functional = run_decompositions(with_explicit_stops(original), {})
    parameters = _trained(functional)
    placeholders = functional.graph.find_nodes(op="placeholder")
    examples = [node.meta["val"] for node in placeholders]
    try:
        with sdpa_kernel(SDPBackend.MATH):
            joint = _trace(_joint_function(functional, parameters, selection), examples, {})
        table = decomposition_table(Selection(()), opaque_namespaces)
        joint = _trace(torch.func.functionalize(fx.Interpreter(joint).run), examples, table)
    except (RuntimeError, AssertionError) as reason:
        raise Error(f"PyTorch cannot trace the backward pass: {reason}") from reason
    for node, old in zip(joint.graph.find_nodes(op="placeholder"), placeholders, strict=True):
        node.name, node.meta["val"] = old.name, old.meta["val"]
    return _with_graph(functional, joint, list(parameters))


def _trained(exported: torch.export.ExportedProgram) -> dict[str, list[int]]:
    """The positions of each parameter that requires grad. A tied one has several, and goes by its first name."""
    signature = exported.graph_signature
    positions = {spec.target: at for at, spec in enumerate(signature.input_specs) if spec.kind == InputKind.PARAMETER}
    names: dict[Any, str] = {}
    parameters: dict[str, list[int]] = {}
    for name, tensor in exported.state_dict.items():
        if name in positions and tensor.requires_grad:
            parameters.setdefault(names.setdefault(identity_of(tensor), name), []).append(positions[name])
    if not parameters:
        raise Error("gradients=True needs a model with a parameter that requires grad")
    return parameters


def _joint_function(
    exported: torch.export.ExportedProgram, parameters: dict[str, list[int]], selection: Selection
) -> Callable[..., list[Any]]:
    graph, specs = exported.graph, exported.graph_signature.input_specs
    placeholders = graph.find_nodes(op="placeholder")
    nodes = [node for node in graph.nodes if node.op not in ("placeholder", "output")]
    weights = {
        node: at for at, (node, spec) in enumerate(zip(placeholders, specs, strict=True)) if spec.kind in WEIGHTS
    }
    regions = find_regions(nodes, selection, weights)

    @torch.enable_grad()
    def run(*arguments: Any) -> list[Any]:
        values = {
            node: argument.detach() if getattr(argument, "requires_grad", False) else argument
            for node, argument in zip(placeholders, arguments, strict=True)
        }
        leaves = [arguments[positions[-1]].detach().requires_grad_() for positions in parameters.values()]
        for leaf, positions in zip(leaves, parameters.values(), strict=True):
            values |= {placeholders[position]: leaf for position in positions}
        Replay(exported.graph_module, garbage_collect_values=False).run_nodes(nodes, regions, values, True)
        results = list(fx.node.map_arg(graph.output_node().args[0], values.__getitem__))
        return [*results, *torch.autograd.grad(results[loss_position(exported)], leaves, allow_unused=True)]

    return run


def _trace(function: Callable[..., Any], examples: Sequence[Any], table: dict[Any, Any]) -> fx.GraphModule:
    mode = detect_fake_mode(examples)
    assert mode is not None
    with mode, enable_python_dispatcher(), fx.traceback.preserve_node_meta():
        return make_fx(lambda *arguments: function(*arguments), table)(*examples)


def _with_graph(
    exported: torch.export.ExportedProgram, joint: fx.GraphModule, names: Sequence[str]
) -> torch.export.ExportedProgram:
    outputs: Any = joint.graph.output_node().args[0]
    gradients = outputs[-len(names) :]
    specs = [
        OutputSpec(
            OutputKind.GRADIENT_TO_PARAMETER, TensorArgument(node.name) if node else ConstantArgument("", None), name
        )
        for name, node in zip(names, gradients, strict=True)
    ]
    root, *others = exported.module_call_graph
    structure = pytree.TreeSpec(tuple, None, [root.signature.out_spec, pytree.tree_structure(dict.fromkeys(names, 0))])
    result = copy.copy(exported)
    result._graph_module = joint
    result._graph_signature = replace(
        exported.graph_signature, output_specs=exported.graph_signature.output_specs + specs
    )
    result._module_call_graph = [replace(root, signature=replace(root.signature, out_spec=structure)), *others]
    return result
