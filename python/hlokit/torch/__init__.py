"""Exports PyTorch models to StableHLO, under the names that torch_xla uses."""

from hlokit.torch import _versions  # noqa: F401
from hlokit.torch.export import exported_program_to_stablehlo, save_as_stablehlo, save_torch_model_as_stablehlo
from hlokit.torch.int8 import with_int8_weights
from hlokit.torch.lowerings.registry import register_lowering
from hlokit.torch.markers import StableHLOCompositeBuilder
from hlokit.torch.options import StableHLOExportOptions
from hlokit.torch.program import StableHLOGraphModule

__all__ = [
    "StableHLOCompositeBuilder",
    "StableHLOExportOptions",
    "StableHLOGraphModule",
    "exported_program_to_stablehlo",
    "register_lowering",
    "save_as_stablehlo",
    "save_torch_model_as_stablehlo",
    "with_int8_weights",
]
