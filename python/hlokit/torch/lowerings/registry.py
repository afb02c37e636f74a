"""The table from PyTorch ops to the functions that lower them."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, TypeVar

import torch
from torch._ops import OpOverload, OpOverloadPacket

aten = torch.ops.aten
Lowering = TypeVar("Lowering", bound=Callable[..., Any])
LOWERINGS: dict[str, Callable[..., Any]] = {}
"""By the op's name, such as `aten.add.Tensor`, so that an entry need not wait for the library that defines its op."""


def overloads(op: Any) -> list[Any]:
    """An op itself, or those overloads of a packet that take or give tensors and change none."""
    if not isinstance(op, OpOverloadPacket):
        return [op]
    candidates = [getattr(op, name) for name in op.overloads()]
    return [each for each in candidates if not each._schema.is_mutable and torch._C._dispatch_has_kernel(each.name())]


def register_lowering(*targets: Any) -> Callable[[Lowering], Lowering]:
    """Makes a function the lowering of these ops or op names, in place of any earlier lowering or decomposition.

    It is called with the expected type (a list of them for several results), then with every argument of the op's
    schema in order, defaults included. Its result is converted to the expected element type. It raises
    `NotImplementedError` for arguments that it cannot handle.
    """

    def register(lowering: Lowering) -> Lowering:
        LOWERINGS.update({str(op): lowering for target in targets for op in overloads(target)})
        return lowering

    return register


def register_variants(lowering: Callable[..., Any], variants: Mapping[Any, Any]) -> None:
    """Registers one function for many ops, each with a first argument of its own."""
    for op, variant in variants.items():
        register_lowering(op)(partial(lowering, variant))


def bound_arguments(op: Any, args: Sequence[Any], kwargs: Mapping[str, Any]) -> list[Any]:
    if not isinstance(op, OpOverload):
        return [*args, *kwargs.values()]
    rest = op._schema.arguments[len(args) :]
    return [*args, *(kwargs.get(parameter.name, parameter.default_value) for parameter in rest)]
