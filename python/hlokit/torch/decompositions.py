"""Brings an exported program down to ops that have lowerings, with no updates in place."""

import math
import sys
import warnings
from collections.abc import Callable, Collection, Sequence
from typing import Any

import torch
from torch._decomp import get_decompositions
from torch.export._remove_effect_tokens_pass import _remove_effect_tokens

from hlokit._core import Error
from hlokit.torch.kept import Selection, marking_decomposition
from hlokit.torch.lowerings.registry import LOWERINGS, aten
from hlokit.torch.memory import shared_memory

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


# PT2E's ops whose kernels are Python functions that can be traced. They exist once their module is imported.
_QUANTIZED_IN_PYTHON = [
    "choose_qparams_per_token",
    "choose_qparams_per_token_asymmetric",
    "dequantize_per_token",
    "quantize_per_token",
]


def _assert_within(x: torch.Tensor, low: Any, high: Any, message: str) -> None:
    aten._assert_async.msg(((x >= low) & (x <= high)).all(), message)


def _check_probabilities(x: torch.Tensor, *_: Any, **__: Any) -> None:
    _assert_within(x, 0, 1, "a probability must be from 0 to 1")


def _check_unpooling(x: torch.Tensor, indices: torch.Tensor, size: Sequence[Any], *_: Any) -> None:
    _assert_within(indices, 0, math.prod(size) - 1, "an index to unpool is outside the output")


# What eager mode checks of these ops' values, and their decompositions do not.
_PRECONDITIONS: dict[Any, Callable[..., None]] = {
    aten.bernoulli.default: _check_probabilities,
    aten.binary_cross_entropy.default: lambda x, target, *_, **__: _check_probabilities(torch.stack([x, target])),
    aten.max_unpool2d.default: _check_unpooling,
    aten.max_unpool3d.default: _check_unpooling,
}


def _checking(check: Callable[..., None], decomposition: Callable[..., Any]) -> Callable[..., Any]:
    def decompose(*args: Any, **kwargs: Any) -> Any:
        check(*args, **kwargs)
        return decomposition(*args, **kwargs)

    return decompose


def _explain(exported: torch.export.ExportedProgram, reason: AssertionError) -> str:
    groups = shared_memory(exported)
    if "compiled_fn" not in str(reason) or not groups:
        return f"PyTorch cannot decompose this program: {reason}; try torch.export.export(..., strict=True)"
    # Tied parameters are common, and seldom updated.
    names = min(groups, key=lambda group: group[0] in exported.graph_signature.parameters)
    return (
        f"{' and '.join(names)} share memory, and PyTorch cannot trace an update in place of such tensors;"
        " use torch.export.export(..., strict=True), which handles one tensor under two names, as in a static cache,"
        " or give each memory of its own"
    )


def known_decompositions() -> dict[Any, Any]:
    known = torch.export.default_decompositions().materialize() | get_decompositions(_ALSO_DECOMPOSED)
    if quantization := sys.modules.get("torch.ao.quantization.fx._decomposed"):
        library = torch.ops.quantized_decomposed
        known |= {getattr(library, name).default: getattr(quantization, name) for name in _QUANTIZED_IN_PYTHON}
    return known


def decomposition_table(selection: Selection, opaque_namespaces: Collection[str]) -> dict[Any, Any]:
    known = known_decompositions()
    table = {
        op: rule for op, rule in known.items() if str(op) not in LOWERINGS and op.namespace not in opaque_namespaces
    }
    table |= {op: _checking(check, table[op]) for op, check in _PRECONDITIONS.items() if op in table}
    inside: set[Any] = set()
    return table | {op: marking_decomposition(op, name, table.get(op), inside) for op, name in selection.ops.items()}


def run_decompositions(exported: torch.export.ExportedProgram, table: dict[Any, Any]) -> torch.export.ExportedProgram:
    with warnings.catch_warnings():
        # PyTorch trips its own deprecation while it copies the program; the user can do nothing about that.
        warnings.filterwarnings("ignore", ".*LeafSpec", FutureWarning)
        try:
            exported = exported.run_decompositions(table)
        except AssertionError as reason:
            raise Error(_explain(exported, reason)) from reason
    has_tokens = bool(exported.graph_signature.input_tokens)
    return _remove_effect_tokens(exported) if has_tokens else exported
