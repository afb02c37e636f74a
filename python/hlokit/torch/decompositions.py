"""Brings an exported program down to ops that have lowerings, with no updates in place."""

import warnings
from collections.abc import Collection
from typing import Any

import torch
from torch._decomp import get_decompositions
from torch.export._remove_effect_tokens_pass import _remove_effect_tokens

from hlokit.torch.kept import Selection, marking_decomposition
from hlokit.torch.lowerings.registry import LOWERINGS, aten

# PyTorch has decompositions for these, and leaves them out of its default table.
_ALSO_DECOMPOSED = [
    aten._addmm_activation,
    aten._batch_norm_no_update,
    aten._batch_norm_with_update_functional,
    aten.dist,
    aten.grid_sampler_2d,
    aten.ldexp,
    aten.narrow_copy,
    aten.native_batch_norm,
    aten.tril_indices,
    aten.triu_indices,
    aten.unbind_copy,
    aten.upsample_bicubic2d,
    aten.upsample_bilinear2d,
    aten.upsample_linear1d,
    aten.upsample_nearest1d,
    aten.upsample_nearest2d,
    aten.upsample_nearest3d,
    aten.upsample_trilinear3d,
]


def known_decompositions() -> dict[Any, Any]:
    return torch.export.default_decompositions().materialize() | get_decompositions(_ALSO_DECOMPOSED)


def decompose(
    exported: torch.export.ExportedProgram, selection: Selection, opaque_namespaces: Collection[str]
) -> torch.export.ExportedProgram:
    known = known_decompositions()
    table = {
        op: rule for op, rule in known.items() if str(op) not in LOWERINGS and op.namespace not in opaque_namespaces
    }
    inside: set[Any] = set()
    table |= {op: marking_decomposition(op, name, table.get(op), inside) for op, name in selection.ops.items()}
    with warnings.catch_warnings():
        # PyTorch trips its own deprecation while it copies the program; the user can do nothing about that.
        warnings.filterwarnings("ignore", ".*LeafSpec", FutureWarning)
        exported = exported.run_decompositions(table)
    has_tokens = bool(exported.graph_signature.input_tokens)
    return _remove_effect_tokens(exported) if has_tokens else exported
