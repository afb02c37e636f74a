"""Exports a PyTorch model with one composite inside another, and prints the StableHLO."""

import torch
from hlokit.torch import StableHLOCompositeBuilder, exported_program_to_stablehlo


class SubModule(torch.nn.Module):
    def forward(self, x: torch.Tensor, y: torch.Tensor) -> torch.Tensor:
        builder = StableHLOCompositeBuilder("abc.SubModule")
        x, y = builder.mark_inputs(x, y)
        return builder.mark_outputs(x + y)


class Model(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.inner = SubModule()

    def forward(self, x: torch.Tensor, y: torch.Tensor) -> torch.Tensor:
        builder = StableHLOCompositeBuilder("abc.Model", {"scale": 0.5})
        x, y = builder.mark_inputs(x, y)
        return builder.mark_outputs(self.inner(x * y, y).tanh())


if __name__ == "__main__":
    model, args = Model(), (torch.randn(2, 4), torch.randn(2, 4))
    program = exported_program_to_stablehlo(torch.export.export(model, args))
    torch.testing.assert_close(program(*args), model(*args))
    print(program.get_stablehlo_text())
