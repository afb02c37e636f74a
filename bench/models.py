"""Runs pretrained models in the interpreter, beside PyTorch's eager mode and ONNX Runtime.

Each uses all the cores, and must give eager mode's results. The weights come from Hugging Face.
"""

import logging
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import onnxruntime
import torch
import transformers
from harness import Row, best_time, print_rows
from hlokit.torch import exported_program_to_stablehlo
from hlokit.torch.language import export_language_model

Runner = Callable[[], torch.Tensor]
EAGER, ONNX = "PyTorch eager", "ONNX Runtime"
CONTEXT, CACHE_LENGTH, TURNS = 64, 128, 4


class FirstResult(torch.nn.Module):
    def __init__(self, model: torch.nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return self.model(x)[0]


class DecodeStep(FirstResult):
    """One token with a growing cache, as `generate` runs it. Keys and values are arguments and results."""

    def forward(self, x: torch.Tensor, *past: torch.Tensor) -> Any:
        cache = transformers.DynamicCache()
        for layer in range(len(past) // 2):
            cache.update(past[2 * layer], past[2 * layer + 1], layer)
        logits = self.model(input_ids=x, past_key_values=cache, use_cache=True).logits
        layers: Any = cache.layers
        return logits, *(part for layer in layers for part in (layer.keys, layer.values))


def in_onnx_runtime(exported: torch.export.ExportedProgram, args: tuple[torch.Tensor, ...]) -> Runner:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.onnx")
        torch.onnx.export(exported, f=path, verbose=False)
        session = onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])
    feed = {port.name: arg.numpy() for port, arg in zip(session.get_inputs(), args, strict=True)}
    return lambda: torch.from_numpy(session.run(None, feed)[0])


def encoder(model: torch.nn.Module, x: torch.Tensor) -> tuple[Runner, dict[str, Runner]]:
    model = FirstResult(model).eval()
    exported = torch.export.export(model, (x,))
    program = exported_program_to_stablehlo(exported)
    return lambda: program(x), {EAGER: lambda: model(x), ONNX: in_onnx_runtime(exported, (x,))}


def decoder(dtype: torch.dtype) -> tuple[Runner, dict[str, Runner]]:
    model = transformers.AutoModelForCausalLM.from_pretrained("HuggingFaceTB/SmolLM2-135M-Instruct", dtype=dtype)
    prompt, token = torch.randint(1000, (1, CONTEXT)), torch.tensor([[7]])
    program = export_language_model(model, cache_length=CACHE_LENGTH, prefill_length=CONTEXT)
    program.evaluate("prefill", (prompt, torch.tensor(0)))
    step = DecodeStep(model).eval()
    args = (token, *(part.contiguous() for part in step(prompt)[1:]))
    peers: dict[str, Runner] = {EAGER: lambda: step(*args)[0]}
    if dtype == torch.float32:  # ONNX Runtime has no bf16 products on the CPU.
        peers[ONNX] = in_onnx_runtime(torch.export.export(step, args), args)
    return lambda: program.evaluate("decode", (token, torch.tensor(CONTEXT)))["logits"], peers


def resnet() -> tuple[Runner, dict[str, Runner]]:
    model = transformers.AutoModelForImageClassification.from_pretrained("microsoft/resnet-50")
    return encoder(model, torch.randn(1, 3, 224, 224))


def bert() -> tuple[Runner, dict[str, Runner]]:
    model = transformers.AutoModel.from_pretrained("google-bert/bert-base-uncased", use_cache=False)
    return encoder(model, torch.randint(1000, (1, 128)))


def race(name: str, ours: Runner, peers: dict[str, Runner]) -> Iterator[Row]:
    runners, expected = {"hlokit": ours, **peers}, peers[EAGER]()
    tolerance = (0.1 if expected.dtype == torch.bfloat16 else 1e-3) * expected.abs().max().item()
    for run in runners.values():
        torch.testing.assert_close(run(), expected, rtol=0, atol=tolerance)
    times: dict[str, list[float]] = {engine: [] for engine in runners}
    for _ in range(TURNS):
        for engine, run in runners.items():
            time.sleep(0.2)  # The threads of the engine before spin for a while.
            times[engine].append(best_time(run, 4))
    for peer in peers:
        yield Row(name, 1000 * min(times["hlokit"]), 1000 * min(times[peer]), peer, "ms")


def rows() -> Iterator[Row]:
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    torch.manual_seed(0)
    for name, build in {
        f"SmolLM2-135M, a token after {CONTEXT}, bf16": lambda: decoder(torch.bfloat16),
        f"SmolLM2-135M, a token after {CONTEXT}, f32": lambda: decoder(torch.float32),
        "ResNet-50, one image": resnet,
        "BERT, 128 tokens": bert,
    }.items():
        with torch.no_grad():
            found = list(race(name, *build()))
        yield from found


if __name__ == "__main__":
    print_rows(rows())
