"""What the exporter's tests share."""

import subprocess
from pathlib import Path

import torch
from hlokit.torch import StableHLOExportOptions, exported_program_to_stablehlo

FROZEN = Path(__file__).parent / "inputs/counter"
TOOL = Path(__file__).parents[2] / "build/bin/hlokit"


class Function(torch.nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, *args, **kwargs):
        return self.function(*args, **kwargs)


def export(model, *args, strict=False, dynamic=None, **options):
    """`dynamic` has an entry for each argument."""
    if not isinstance(model, torch.nn.Module):
        model, dynamic = Function(model), dynamic and (dynamic,)
    exported = torch.export.export(model, args, strict=strict, dynamic_shapes=dynamic)
    return exported_program_to_stablehlo(exported, StableHLOExportOptions(**options))


def assert_same(actual, expected, tolerance=1e-4):
    torch.testing.assert_close(actual, expected, rtol=tolerance, atol=tolerance, equal_nan=True)


def contents(folder):
    return {str(path.relative_to(folder)): path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def tool(*arguments):
    return subprocess.run([TOOL, *arguments], capture_output=True, text=True, timeout=60)


def outline(composites):
    """Such as `a.outer(a.inner a.inner)`."""
    return " ".join(c.name + (f"({outline(c.children)})" if c.children else "") for c in composites)
