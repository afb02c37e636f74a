"""Rounds a model's weights to 8 bits, in the form that PT2E gives them."""

import copy
from typing import Any, TypeVar

import torch
import torch.ao.quantization.fx._decomposed
from torch import nn
from torch.nn.utils import parametrize

Model = TypeVar("Model", bound=nn.Module)
_LAYERS = (nn.Linear, nn.Embedding, nn.Conv1d, nn.Conv2d, nn.Conv3d)
_LIMIT = 127


class _Int8(nn.Module):
    """Stands for one weight, however many layers share it."""

    def __init__(self, name: str, weight: torch.Tensor) -> None:
        super().__init__()
        rows = weight.detach().float().flatten(1)
        scales = (rows.abs().amax(1) / _LIMIT).clamp(min=torch.finfo(torch.float32).tiny)
        if not scales.isfinite().all():
            raise ValueError(f"{name} holds an infinity or a NaN, which 8 bits cannot")
        self._dtype = weight.dtype
        self._parts = (rows / scales[:, None]).round().to(torch.int8).view(weight.shape), scales

    def right_inverse(self, _: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        return self._parts

    def forward(self, steps: torch.Tensor, scales: torch.Tensor) -> torch.Tensor:
        dequantize = torch.ops.quantized_decomposed.dequantize_per_channel
        return dequantize(steps, scales, None, 0, -_LIMIT, _LIMIT, torch.int8).to(self._dtype)


def _has_weight_to_round(layer: Any) -> bool:
    # `max_norm` writes to the table on each call.
    is_plain = not parametrize.is_parametrized(layer) and getattr(layer, "max_norm", None) is None
    return isinstance(layer, _LAYERS) and is_plain and layer.weight.is_floating_point() and layer.weight.numel() > 0


def with_int8_weights(model: Model) -> Model:
    """A copy for inference whose linear layers, embeddings and convolutions hold `int8` weights, with a scale for each
    output channel. It computes in floats, and shares its other parameters with `model`."""
    result = copy.deepcopy(model, {id(each): each for each in model.parameters()})
    layers: dict[str, Any] = {name: layer for name, layer in result.named_modules() if _has_weight_to_round(layer)}
    if not layers:
        raise ValueError(f"{type(model).__name__} has no linear layer, embedding or convolution with float weights")
    rounded: dict[torch.Tensor, _Int8] = {}
    for name, layer in layers.items():
        if layer.weight not in rounded:
            rounded[layer.weight] = _Int8(f"{name}.weight".removeprefix("."), layer.weight)
        rule = rounded[layer.weight]
        # Integers cannot require a gradient, and the parts take that from the parameter that they replace.
        layer.weight = nn.Parameter(layer.weight.detach(), requires_grad=False)
        parametrize.register_parametrization(layer, "weight", rule)
    return result
