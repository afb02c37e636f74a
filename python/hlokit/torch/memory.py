"""What a model may have seen of its tensors' memory, which `torch.export` bakes in without a guard."""

import itertools
from typing import Any

import numpy as np
import torch
from torch.utils import _pytree as pytree

from hlokit.torch.dtypes import to_numpy
from hlokit.torch.locations import methods_called, nodes_of

_STRIDE_READS = ("aten.sym_stride", "aten.sym_storage_offset")
_LAYOUT_METHODS = {"stride", "is_contiguous", "storage_offset", "dim_order"}


def is_check_of_strides(node: torch.fx.Node) -> bool:
    """PyTorch asserts of a view that data decides that its offset is not negative, which means nothing here."""
    if node.target is not torch.ops.aten._assert_scalar.default:
        return False
    sources = [source for condition in node.all_input_nodes for source in condition.all_input_nodes]
    return bool(sources) and all(str(source.target).startswith(_STRIDE_READS) for source in sources)


def _uses_layout(node: torch.fx.Node) -> bool:
    if str(node.target).startswith(_STRIDE_READS):
        return not all(user.users and all(map(is_check_of_strides, user.users)) for user in node.users)
    return str(node.target).startswith("aten.as_strided")


def reads_layouts(exported: torch.export.ExportedProgram) -> bool:
    nodes = nodes_of(exported.graph_module)
    return not _LAYOUT_METHODS.isdisjoint(methods_called(nodes)) or any(map(_uses_layout, nodes))


def identity_of(tensor: torch.Tensor) -> tuple[Any, ...]:
    """Equal for tensors that are the same elements of the same memory, also on the meta device."""
    where = tensor.storage_offset(), tensor.shape, tensor.stride(), tensor.is_conj(), tensor.is_neg()
    return tensor.untyped_storage()._cdata, tensor.dtype, str(where)


def overlap(a: torch.Tensor, b: torch.Tensor) -> bool:
    """Of two tensors with one storage. Off the CPU, they are taken to."""
    return not a.is_cpu or np.shares_memory(to_numpy(a), to_numpy(b))


def repeated_inputs(exported: torch.export.ExportedProgram) -> list[tuple[int, int]]:
    """Pairs of positions at which the example had one tensor. PyTorch's graph then reads one for both."""
    if exported.example_inputs:
        examples = pytree.tree_leaves(exported.example_inputs)
    else:
        count = exported.call_spec.in_spec.num_leaves
        examples = [node.meta["val"] for node in exported.graph.find_nodes(op="placeholder")[-count:]] if count else []
    tensors = [(position, each) for position, each in enumerate(examples) if isinstance(each, torch.Tensor)]
    return [(first, second) for (first, a), (second, b) in itertools.combinations(tensors, 2) if a is b]


def shared_memory(exported: torch.export.ExportedProgram) -> list[list[str]]:
    """The names of the weights and arguments that share memory, in groups."""
    named = exported.constants | exported.state_dict
    named |= {f"argument {at}": leaf for at, leaf in enumerate(pytree.tree_leaves(exported.example_inputs))}
    groups: dict[int, list[str]] = {}
    for name, tensor in named.items():
        if isinstance(tensor, torch.Tensor):
            groups.setdefault(tensor.untyped_storage()._cdata, []).append(name)
    return [names for names in groups.values() if len(names) > 1]
