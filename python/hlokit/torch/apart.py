"""Notices exports of one model that need each other's state, and are converted into programs of their own."""

import warnings
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

import torch
from torch.export import ExportedProgram

from hlokit.torch.weights import WEIGHTS, tensors_of, updated_by


@dataclass
class _Uses:
    """What the programs that were made so far do with one tensor of a model."""

    exports: set[Hashable] = field(default_factory=set)
    is_updated: bool = False


_uses: WeakKeyDictionary[torch.UntypedStorage, _Uses] = WeakKeyDictionary()


def _outline(exported: ExportedProgram) -> int:
    """Equal for two exports of the same call, which are alternatives and not parts of a whole."""
    nodes = exported.graph.nodes
    return hash(tuple((node.name, str(getattr(node.meta.get("val"), "shape", ""))) for node in nodes))


def _tensors_read(exported: ExportedProgram) -> dict[str, torch.Tensor]:
    tensors = tensors_of(exported)
    inputs = zip(exported.graph.find_nodes(op="placeholder"), exported.graph_signature.input_specs, strict=True)
    return {str(spec.target): tensors[str(spec.target)] for node, spec in inputs if spec.kind in WEIGHTS and node.users}


def warn_of_state_apart(originals: Mapping[str, ExportedProgram], decomposed: Mapping[str, ExportedProgram]) -> None:
    outlines = set(map(_outline, originals.values()))
    updated = {tensor.untyped_storage(): name for each in decomposed.values() for name, tensor in updated_by(each)}
    read = {
        tensor.untyped_storage(): name for each in decomposed.values() for name, tensor in _tensors_read(each).items()
    }
    apart = []
    for storage, name in (read | updated).items():
        uses = _uses.setdefault(storage, _Uses())
        uses.is_updated |= storage in updated
        if uses.is_updated and not uses.exports <= outlines:
            apart.append(name)
        uses.exports = set(outlines)
    if apart:
        warnings.warn(
            f"another export of this model was converted on its own, so that program and this one each have a copy of"
            f" {apart[0]}, and neither sees the other's updates; to share it, as prefill and decode must, convert them"
            " together: exported_program_to_stablehlo({'prefill': a, 'decode': b})",
            stacklevel=3,
        )
