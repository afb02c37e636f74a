"""Where gradients do not flow. An exported graph only hints at that, and decomposing it loses the hints."""

import ast
import copy
from typing import Any

import torch
from torch import fx
from torch.export.graph_signature import OutputKind

from hlokit._core import Error
from hlokit.torch.locations import functions_behind, nodes_of, origin_of

_GRAD_MODE = torch.ops.higher_order.wrap_with_set_grad_enabled


def _requires_grad(node: fx.Node) -> bool:
    return bool(getattr(node.meta.get("tensor_meta"), "requires_grad", False))


def loss_position(exported: torch.export.ExportedProgram) -> int:
    """The loss is the first tensor that the model returns."""
    outputs = zip(exported.graph_signature.output_specs, exported.graph.output_node().args[0], strict=True)
    for position, (spec, node) in enumerate(outputs):
        if spec.kind == OutputKind.USER_OUTPUT and isinstance(node, fx.Node):
            loss = node.meta["val"]
            if isinstance(loss, torch.Tensor) and loss.is_floating_point() and all(size == 1 for size in loss.shape):
                return position
            break
    raise Error("gradients=True needs a model whose first result is a loss: one floating-point number")


def _is_custom_forward(function: ast.AST) -> bool:
    if not isinstance(function, ast.FunctionDef) or function.name != "forward":
        return False
    return any(ast.unparse(decorator) == "staticmethod" for decorator in function.decorator_list)


def _refuse_custom_backward(exported: torch.export.ExportedProgram) -> None:
    """`torch.export` keeps the forward of an `autograd.Function` as plain ops, and drops its backward."""
    for node in nodes_of(exported.graph_module):
        sources = node.all_input_nodes
        has_hints = sources and all("tensor_meta" in source.meta for source in sources)
        starts_from_nothing = has_hints and _requires_grad(node) and not any(map(_requires_grad, sources))
        if starts_from_nothing or any(map(_is_custom_forward, functions_behind(node))):
            raise Error(
                f"cannot export the gradient of the torch.autograd.Function {origin_of(node)}, since torch.export drops"
                " its backward; write it with detach(), or as a torch.library.custom_op with register_autograd"
            )


def with_explicit_stops(exported: torch.export.ExportedProgram) -> torch.export.ExportedProgram:
    """A copy in which what was computed under `torch.no_grad` is detached."""
    if not _requires_grad(exported.graph.output_node().args[0][loss_position(exported)]):
        raise Error(
            "gradients=True needs a loss that requires grad; export outside torch.no_grad(), and do not pass the"
            " export through torch.export.save or run_decompositions, which forget where gradients stop"
        )
    _refuse_custom_backward(exported)
    result = copy.copy(exported)
    result._graph_module = copy.deepcopy(exported.graph_module)
    for node in nodes_of(result.graph_module):
        if node.target is _GRAD_MODE and node.args[0] is False:
            for item in list(node.users):
                _detach(item, result.graph.output_node())
    for module in result.graph_module.modules():
        if isinstance(module, fx.GraphModule):
            module.recompile()
    return result


def _detach(node: Any, output: fx.Node) -> None:
    if _requires_grad(node):
        raise Error(f"cannot export the gradient of a tensor that is updated under torch.no_grad {origin_of(node)}")
    if not isinstance(node.meta.get("val"), torch.Tensor):
        return
    with node.graph.inserting_after(node):
        detached = node.graph.call_function(torch.ops.aten.detach.default, (node,))
    detached.meta = dict(node.meta)
    # The signature knows the results by their nodes' names.
    node.replace_all_uses_with(detached, lambda user: user is not detached and user is not output)
