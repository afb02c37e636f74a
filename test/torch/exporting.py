"""What the exporter's tests share."""

import torch
from hlokit.torch import StableHLOExportOptions, exported_program_to_stablehlo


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


def outline(composites):
    """Such as `a.outer(a.inner a.inner)`."""
    return " ".join(c.name + (f"({outline(c.children)})" if c.children else "") for c in composites)
