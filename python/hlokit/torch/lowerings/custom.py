"""Ops that stay opaque."""

from typing import Any

import sympy
import torch
from torch._ops import OpOverload
from torch.utils import _pytree as pytree

from hlokit.torch import ops
from hlokit.torch.markers import to_json
from hlokit.torch.ops import TensorType, Value, sizes


def is_custom(target: object) -> bool:
    return isinstance(target, OpOverload) and target.namespace != "aten"


def _call(name: str, expected: Any, operands: list[Value], **attributes: Any) -> Any:
    leaves, structure = pytree.tree_flatten(expected)
    types = {
        position: sizes.type_of(leaf)
        for position, leaf in enumerate(leaves)
        if isinstance(leaf, TensorType | sympy.Basic)
    }
    results = ops.emit_many(
        "stablehlo.custom_call", *operands, types=list(types.values()), call_target_name=ops.quoted(name), **attributes
    )
    by_position = dict(zip(types, results, strict=True))
    return pytree.tree_unflatten([by_position.get(position) for position in range(len(leaves))], structure)


def stand_in(expected: Any) -> Any:
    """Values for an op that cannot be lowered, so that the walk can go on and find the others."""
    return _call("unsupported", expected, [])


def custom_call(op: Any, expected: Any, arguments: list[Any]) -> Any:
    """Tensors and run-time scalars are the operands; the other arguments go by name into `backend_config`, as JSON."""
    operands: list[Value] = []
    settings = {}
    for parameter, argument in zip(op._schema.arguments, arguments, strict=True):
        leaves = [leaf for leaf in pytree.tree_leaves(argument) if leaf is not None]
        if any(isinstance(leaf, Value | sympy.Basic) for leaf in leaves):
            operands += map(sizes.as_value, leaves)
        elif leaves:
            settings[parameter.name] = str(argument) if isinstance(argument, torch.dtype | torch.device) else argument
    config: dict[str, Any] = {"backend_config": ops.quoted(to_json(settings, str(op)))} if settings else {}
    if not op._schema.returns:
        config["has_side_effect"] = True
    return _call(str(op), expected, operands, **config)
