"""The parameters, buffers and constants of all the entries of a program, each held once."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import torch
from torch._subclasses.fake_tensor import is_fake
from torch.export.graph_signature import InputKind, OutputKind

from hlokit._core import Error
from hlokit.torch.dtypes import to_numpy
from hlokit.torch.folder import state_name
from hlokit.torch.memory import identity_of, overlap
from hlokit.torch.options import StableHLOExportOptions
from hlokit.torch.signature import InputLocation

STATE_UPDATES = (OutputKind.BUFFER_MUTATION, OutputKind.PARAMETER_MUTATION)
WEIGHTS = (InputKind.PARAMETER, InputKind.BUFFER, InputKind.CONSTANT_TENSOR)


def tensors_of(exported: torch.export.ExportedProgram) -> dict[str, Any]:
    return exported.constants | exported.state_dict


def updated_by(exported: torch.export.ExportedProgram) -> Iterator[tuple[str, torch.Tensor]]:
    tensors = tensors_of(exported)
    for spec in exported.graph_signature.output_specs:
        if spec.kind in STATE_UPDATES:
            yield str(spec.target), tensors[str(spec.target)]


def refuse_traced_constants(exported: torch.export.ExportedProgram) -> None:
    """Strict export lifts `tensor.data` as a constant that has no elements."""
    if not any(map(is_fake, exported.state_dict.values())):
        for name in (name for name, constant in exported.constants.items() if is_fake(constant)):
            raise Error(f"PyTorch traced {name} as a constant without data, as it does for x.data; use x.detach()")


def _are_equal(a: torch.Tensor, b: torch.Tensor) -> bool:
    if (a.shape, a.dtype) != (b.shape, b.dtype) or a.is_meta or b.is_meta:
        return False
    first, second = (to_numpy(x.contiguous()).reshape(-1).view(np.uint8) for x in (a, b))
    return np.array_equal(first, second)


class Weights:
    """Entries share what is one tensor in memory, and what has one name and one value and never changes."""

    def __init__(self, entries: Mapping[str, torch.export.ExportedProgram], options: StableHLOExportOptions) -> None:
        self.state: dict[str, np.ndarray] = {}
        self.constants: list[np.ndarray] = []
        self._options, self._has_entries = options, len(entries) > 1
        self._updated = {identity_of(pair[1]): pair for each in entries.values() for pair in updated_by(each)}
        self._places: dict[tuple[Any, ...], InputLocation] = {}
        self._named: dict[str, torch.Tensor] = {}

    def is_updated(self, tensor: torch.Tensor) -> bool:
        return identity_of(tensor) in self._updated

    def check_overlap(self, target: str, tensor: torch.Tensor) -> None:
        """Each weight is an array of its own, so an update of one would not show in another view of its memory."""
        own = identity_of(tensor)
        for identity, (name, updated) in self._updated.items():
            if identity != own and identity[0] == own[0] and overlap(tensor, updated):
                raise Error(
                    f"{target} is a view of the memory of {name}, which the model updates in place;"
                    f" take the view inside forward, so that the export sees it"
                )

    def place_constant(self, tensor: torch.Tensor) -> InputLocation:
        if (identity := identity_of(tensor)) not in self._places:
            self._places[identity] = InputLocation("constant", len(self.constants))
            self.constants.append(to_numpy(tensor))
        return self._places[identity]

    def place_state(self, entry: str, target: str, tensor: torch.Tensor) -> InputLocation:
        identity, name = identity_of(tensor), state_name(target)
        known = self._places.get(identity)
        # One entry keeps each name of a tied weight, as the model's own state does, unless the weight will change.
        has_one_name = self._has_entries or self._options.gradients or self.is_updated(tensor)
        if known and known.type_ == "parameter" and has_one_name:
            return known
        if (other := self._named.get(name)) is not None:
            if self.is_updated(tensor) or self.is_updated(other):
                raise Error(
                    f"the entry {entry!r} and an earlier one each have their own {target}, and one of them updates it;"
                    " to share it, export both from one module in one process, or else rename one"
                )
            if _are_equal(tensor, other):
                return InputLocation("parameter", name=name)
            return self.place_state(entry, f"{entry}.{target}", tensor)
        self._named[name] = tensor
        self._places[identity] = InputLocation("parameter", name=name)
        if self._options.export_weights:
            # Running the model would change a buffer that the program shared with it.
            self.state[name] = to_numpy(tensor.clone() if self.is_updated(tensor) else tensor)
        return self._places[identity]
