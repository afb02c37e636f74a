"""Rewrites what `jax.export` gives."""

import dataclasses
import warnings

from jax.export import Exported
from jaxlib.mlir.dialects import stablehlo

from hlokit import _core
from hlokit._xla import newest_shared_version
from hlokit.module import Module, parse

__all__ = ["transform"]


def transform(exported: Exported, pipeline: str) -> Exported:
    """A new `Exported` whose program has been through a pass pipeline, such as `"hlokit-raise-composites"`.

    It is called, serialized and differentiated like the original, and is written for the same version of StableHLO.
    The passes must leave the types of the inputs and outputs as they are.
    """
    original = parse(exported.mlir_module_serialized)
    changed = original.transform(pipeline)
    if _signature(changed) != _signature(original):
        raise _core.Error(
            f"error: an Exported must keep its signature, but the passes change {_signature(original)} "
            f"to {_signature(changed)}; use hlokit.parse(exported.serialize()).transform(...) for these"
        )
    if any(None in (port.shape or ()) for port in original.inputs):
        changed = _without_new_composites(changed, _composite_names(original))
    version = _core.stored_version(exported.mlir_module_serialized) or newest_shared_version()
    artifact = changed.serialize(stablehlo.get_smaller_version(version, newest_shared_version()))
    # JAX takes the gradient from the Python function or from a second saved program, and never from this one.
    return dataclasses.replace(exported, mlir_module_serialized=artifact)


def _composite_names(module: Module) -> set[str]:
    return {inner.name for outer in module.composites() for inner in outer.walk()}


def _without_new_composites(module: Module, known: set[str]) -> Module:
    """When JAX fills in symbolic sizes, it skips decompositions and then fails on their types."""
    new = _composite_names(module) - known
    if not new:
        return module
    warnings.warn(
        f"JAX cannot call composites on symbolic shapes, so {', '.join(sorted(new))} became calls. Export with fixed "
        "shapes, or use hlokit.parse(exported.serialize()).transform(...) for a program that JAX need not call",
        stacklevel=3,
    )
    return module.transform(f"stablehlo-legalize-composite-to-call{{except='{','.join(known)}'}}")


def _signature(module: Module) -> str:
    return " -> ".join(f"({', '.join(port.type for port in ports)})" for ports in (module.inputs, module.outputs))
