"""A causal language model of `transformers` as a program with a KV cache, and greedy generation with it."""

import inspect
from collections.abc import Collection, Iterator, Sequence
from typing import Any

import torch
from transformers.cache_utils import Cache, StaticCache, StaticLayer, StaticSlidingWindowLayer

from hlokit._core import Error
from hlokit.torch.calling import Program
from hlokit.torch.export import exported_program_to_stablehlo
from hlokit.torch.options import StableHLOExportOptions
from hlokit.torch.program import StableHLOGraphModule


def _empty_layers(model: Any, length: int) -> list[Any]:
    """Each keeps every position. A sliding window is then left to the model's mask, and needs no branch."""
    layers = StaticCache(model.config, length).layers
    for layer in layers:
        if type(layer) not in (StaticLayer, StaticSlidingWindowLayer):
            raise Error(f"{type(model).__name__} has a {type(layer).__name__}, which is no cache of keys and values")
    return [StaticLayer(length) for _ in layers]


class _LayerState(torch.nn.Module):
    def __init__(self, layer: Any) -> None:
        super().__init__()
        self.key, self.value = (torch.nn.Buffer(torch.zeros_like(each)) for each in (layer.keys, layer.values))

    def at(self, position: torch.Tensor) -> Any:
        layer: Any = StaticLayer(self.key.shape[2])
        layer.keys, layer.values, layer.cumulative_length = self.key, self.value, position.clone()
        layer.device, layer.dtype, layer.is_initialized = self.key.device, self.key.dtype, True
        return layer


class _Cached(torch.nn.Module):
    """Holds the cache as buffers of one name each, which PyTorch's default, non-strict export can update."""

    def __init__(self, model: Any, length: int) -> None:
        super().__init__()
        # One token through the model gives each layer its shapes.
        layers = _empty_layers(model, length)
        model(input_ids=_zeros(1, 1), past_key_values=Cache(layers=layers), use_cache=True)
        if not layers or not all(layer.is_initialized for layer in layers):
            raise Error(f"{type(model).__name__} does not keep keys and values in every layer of its cache")
        self.model, self.cache = model, torch.nn.ModuleList(map(_LayerState, layers))
        self._length, self._parameter_names = length, set(inspect.signature(model.forward).parameters)

    def _logits(self, tokens: torch.Tensor, position: torch.Tensor) -> torch.Tensor:
        states: Any = self.cache
        cache = Cache(layers=[state.at(position) for state in states])
        # Some models would make these themselves, with sizes that depend on the position.
        given = {
            "attention_mask": torch.ones(1, self._length, dtype=torch.int64),
            "position_ids": torch.arange(tokens.shape[1])[None] + position,
        }
        given = {name: value for name, value in given.items() if name in self._parameter_names}
        return self.model(input_ids=tokens, past_key_values=cache, use_cache=True, return_dict=True, **given).logits

    def forward(self, tokens: torch.Tensor, position: torch.Tensor) -> dict[str, torch.Tensor]:
        logits = self._logits(tokens, position)
        return {"logits": logits} if tokens.shape[1] == 1 else {}


def _zeros(*shape: int) -> torch.Tensor:
    return torch.zeros(shape, dtype=torch.int64)


def export_language_model(
    model: torch.nn.Module,
    *,
    cache_length: int = 256,
    prefill_length: int = 32,
    options: StableHLOExportOptions | None = None,
) -> StableHLOGraphModule:
    """A program with two entries of static shapes, for one sequence of up to `cache_length` tokens.

    Both take `tokens` and the `position` of the first of them, and write the cache from there on. `prefill` takes
    `prefill_length` tokens. `decode` takes one, and returns `{"logits": ...}`.
    """
    if prefill_length < 2 or cache_length < prefill_length or cache_length % prefill_length:
        raise ValueError(f"prefill_length is {prefill_length}, but must be at least 2 and divide {cache_length}")
    if model.training:
        raise ValueError("the model is in training mode, where dropout is on; call model.eval()")
    with torch.no_grad():
        cached = _Cached(model, cache_length)
        entries = {
            name: torch.export.export(cached, (_zeros(1, length), _zeros()))
            for name, length in [("prefill", prefill_length), ("decode", 1)]
        }
    return exported_program_to_stablehlo(entries, options)


def generate(
    program: Program, prompt: Sequence[int], count: int, *, stop: Collection[int] = (), **run_options: Any
) -> Iterator[int]:
    """The likeliest next token, `count` times or up to one in `stop`. The options are those of `evaluate`."""
    tokens = torch.as_tensor(prompt, dtype=torch.int64)
    if tokens.ndim != 1 or not len(tokens):
        raise ValueError(f"a prompt is a list of at least one token, but this has the shape {list(tokens.shape)}")
    known, token = tokens[:-1], int(tokens[-1])
    _, length = program.inputs("prefill")[0].shape or (None, None)
    if not length:
        raise ValueError("generate needs a program from export_language_model, whose prefill has a static length")
    for start in range(0, len(known), length):
        # Padding does no harm: no token attends to a later one, and decoding writes over it.
        piece = known[start : start + length]
        padded = torch.nn.functional.pad(piece, (0, length - len(piece)))
        program.evaluate("prefill", (padded[None], torch.tensor(start)), **run_options)
    for position in range(len(known), len(known) + count):
        results = program.evaluate("decode", (torch.tensor([[token]]), torch.tensor(position)), **run_options)
        token = int(results["logits"].argmax())
        if token in stop:
            return
        yield token
