"""Marks the boundary of a composite in a model's code."""

import json
import math
import numbers
import re
import uuid
from collections.abc import Mapping, Sequence
from typing import Any

import torch

_library = torch.library.Library("hlokit", "DEF")
_library.define("mark(Tensor[] tensors, str name, str id, bool is_input, str attr, int version) -> ()")
_library.impl("mark", lambda *_: None, "CompositeExplicitAutograd")
MARK = torch.ops.hlokit.mark.default
torch.fx.node.has_side_effect(MARK)


def mark(
    tensors: Sequence[torch.Tensor], name: str, identity: str, is_input: bool, attr: str = "{}", version: int = 0
) -> list[torch.Tensor]:
    """Records one side of a boundary in the graph that is being traced.

    The op has no result and the model goes on with views, because an update in place must still reach the original.
    Being a side effect, it also outlives the removal of dead code, which keeps unused tensors in their positions.
    """
    views = [torch.ops.aten.alias.default(tensor) for tensor in tensors]
    MARK(views, name, identity, is_input, attr, version)
    return views


def check_name(name: object) -> None:
    """The verifier's rule, checked where the name is written."""
    if not isinstance(name, str) or not re.fullmatch(r"[A-Za-z]\w*(\.[\w$]+)+", name, re.ASCII):
        raise ValueError(f"composite {name!r}: the name needs a namespace and words joined by dots, as in 'acme.gelu'")


def to_json(value: object, name: str) -> str:
    """The attributes of composite `name` as a marker holds them."""
    if isinstance(value, bool | str):
        return json.dumps(value)
    if isinstance(value, numbers.Integral) and -(2**63) <= int(value) < 2**63:
        return str(int(value))
    if isinstance(value, numbers.Real) and not isinstance(value, numbers.Integral) and not math.isnan(value):
        # JSON has no word for infinity, but a number this large reads as one.
        return repr(float(value)).replace("inf", "1e999")
    if isinstance(value, list | tuple):
        return f"[{', '.join(to_json(item, name) for item in value)}]"
    if isinstance(value, Mapping) and all(isinstance(key, str) and key for key in value):
        return "{" + ", ".join(f"{json.dumps(key)}: {to_json(item, name)}" for key, item in value.items()) + "}"
    raise ValueError(
        f"composite {name!r}: an attribute must be a bool, a 64-bit int, a float other than NaN, a str,"
        f" a list of them or a dict of them by name, not {value!r}"
    )


@torch.compiler.assume_constant_result
def _new_identity() -> str:
    return uuid.uuid4().hex


@torch.compiler.assume_constant_result
def _encode(attr: object, name: str) -> str:
    check_name(name)
    if attr is not None and not isinstance(attr, Mapping):
        raise ValueError(f"composite {name!r}: attr must be a dict, not {attr!r}")
    return to_json(attr or {}, name)


class StableHLOCompositeBuilder:
    """Makes what lies between `mark_inputs` and `mark_outputs` a `stablehlo.composite` on export.

    Outside `torch.export`, both return their arguments. A builder may be applied any number of times.
    """

    def __init__(self, name: str, attr: Mapping[str, Any] | None = None, version: int = 0) -> None:
        if not isinstance(version, int) or not 0 <= version < 2**31:
            raise ValueError(f"composite {name!r}: the version must be an int from 0 to 2**31 - 1, not {version!r}")
        _encode(attr, name)
        self.name, self.attr, self.version = name, attr, version
        self.id = _new_identity()

    def mark_inputs(self, *tensors: torch.Tensor) -> Any:
        """Returns the tensors to use inside the composite: one as itself, several as a tuple."""
        return self._mark(tensors, is_input=True)

    def mark_outputs(self, *tensors: torch.Tensor) -> Any:
        """Returns the tensors to use after the composite: one as itself, several as a tuple."""
        return self._mark(tensors, is_input=False)

    def _mark(self, tensors: Sequence[torch.Tensor], is_input: bool) -> Any:
        side = "input" if is_input else "output"
        if not tensors:
            raise ValueError(f"composite {self.name!r}: mark_{side}s needs at least one tensor")
        for position, tensor in enumerate(tensors):
            if not isinstance(tensor, torch.Tensor):
                raise ValueError(
                    f"composite {self.name!r}: {side} {position} is a {type(tensor).__name__}, not a tensor"
                )
        if torch.compiler.is_exporting():
            tensors = mark(tensors, self.name, self.id, is_input, _encode(self.attr, self.name), self.version)
        return tensors[0] if len(tensors) == 1 else tuple(tensors)
