"""Where gradients do not flow. An exported graph only hints at that, and decomposing it loses the hints."""

import ast
import copy
from collections.abc import Collection, Iterable
from operator import getitem
from typing import Any

import torch
from torch import fx
from torch.export.graph_signature import OutputKind

from hlokit._core import Error
from hlokit.torch.dtypes import is_inexact
from hlokit.torch.locations import functions_behind, methods_called, nodes_of, origin_of

aten = torch.ops.aten
_GRAD_MODE, _AUTOCAST = torch.ops.higher_order.wrap_with_set_grad_enabled, torch.ops.higher_order.wrap_with_autocast
_ADVICE = (
    ", since torch.export drops what it does to gradients;"
    " write it with detach(), or as a torch.library.custom_op with register_autograd"
)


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


def _is_view(node: Any) -> bool:
    """An op that works in place counts too: its result is its first operand's memory."""
    return hasattr(node.target, "_schema") and any(each.alias_info for each in node.target._schema.returns)


def _views_under(node: Any) -> list[fx.Node]:
    """The node, what it is a view of, and so on to the owner of the memory."""
    chain = [node]
    while _is_view(chain[-1]) or (chain[-1].target is getitem and _is_view(chain[-1].args[0])):
        chain.append(chain[-1].args[0])
    return chain


def _writes_with_grad(nodes: Iterable[Any]) -> list[fx.Node]:
    return [node for node in nodes if _is_view(node) and node.target._schema.is_mutable and _requires_grad(node)]


def _is_in_custom_function(node: fx.Node, written: Collection[fx.Node]) -> bool:
    """`written` has the tensors that came to require grad through a write, after their hints were taken."""
    # Autograd views a tensor as itself where a function returns its input, as the one behind a backward hook does.
    if node.target is aten.view_as.default and node.args[0] is node.args[1]:
        return True
    sources = node.all_input_nodes
    has_hints = bool(sources) and all("tensor_meta" in source.meta for source in sources)
    has_source = any(_requires_grad(source) or _views_under(source)[-1] in written for source in sources)
    starts_from_nothing = has_hints and _requires_grad(node) and not has_source
    return starts_from_nothing or any(map(_is_custom_forward, functions_behind(node)))


def _refuse_custom_backward(exported: torch.export.ExportedProgram) -> None:
    """`torch.export` keeps the forward of an `autograd.Function` as plain ops, and drops its backward and all hooks."""
    nodes = nodes_of(exported.graph_module)
    written = {_views_under(node)[-1] for node in _writes_with_grad(nodes)}
    for node in (node for node in nodes if _is_in_custom_function(node, written)):
        raise Error(
            f"cannot export the gradient of the torch.autograd.Function or backward hook {origin_of(node)}{_ADVICE}"
        )
    for name, parameter in exported.named_parameters():
        if parameter._backward_hooks:
            raise Error(f"cannot export the gradient of {name}, which has a hook{_ADVICE}")
    if "register_hook" in methods_called(nodes):
        raise Error(f"cannot export the gradients of a model that calls register_hook{_ADVICE}")


def with_explicit_stops(exported: torch.export.ExportedProgram) -> torch.export.ExportedProgram:
    """A copy in which each op that autograd did not record, as under `torch.no_grad`, has detached operands."""
    if not _requires_grad(exported.graph.output_node().args[0][loss_position(exported)]):
        raise Error(
            "gradients=True needs a loss that requires grad; export outside torch.no_grad(), and do not pass the"
            " export through torch.export.save or run_decompositions, which forget where gradients stop"
        )
    _refuse_custom_backward(exported)
    result = copy.copy(exported)
    result._graph_module = copy.deepcopy(exported.graph_module)
    _add_stops(result.graph_module)
    for node in _writes_with_grad(nodes_of(result.graph_module)):
        if any(each.target is aten.detach.default for each in _views_under(node)):
            raise Error(f"cannot export the gradient of a write into a detached tensor {origin_of(node)}; clone it")
    return result


def _add_stops(module: Any) -> None:
    """Leaves branches and loops alone: they are traced without autograd, so their hints mean nothing."""
    for node in list(module.graph.nodes):
        results = [node] if "tensor_meta" in node.meta else [user for user in node.users if user.target is getitem]
        is_recorded = any(map(_requires_grad, results))
        if node.target is _GRAD_MODE and node.args[0] is False and is_recorded:
            place = origin_of(next(filter(_requires_grad, results)))
            raise Error(f"cannot export the gradient of a tensor that is updated or viewed under torch.no_grad {place}")
        if node.target is aten.detach_.default:
            node.target = aten.detach.default
        elif node.target in (_GRAD_MODE, _AUTOCAST):
            _add_stops(next(getattr(module, each.target) for each in node.all_input_nodes if each.op == "get_attr"))
        elif node.op == "call_function" and results and not is_recorded:
            _detach_operands(node)
    module.recompile()


def _detach_operands(node: Any) -> None:
    # A view of a plain tensor must stay its view: the model may yet write something into it that requires grad.
    is_view = _is_view(node)
    for source in node.all_input_nodes:
        value = source.meta.get("val")
        if isinstance(value, torch.Tensor) and is_inexact(value.dtype) and (_requires_grad(source) or not is_view):
            with node.graph.inserting_before(node):
                detached = node.graph.call_function(aten.detach.default, (source,))
            detached.meta = node.meta | {"val": value}
            node.replace_input_with(source, detached)
