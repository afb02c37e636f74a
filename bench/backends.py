"""Runs pretrained models in LiteRT's default runtime: prepared files beside the unprepared one and litert-torch's.

The weights come from Hugging Face. HLOKIT_LITERT_PYTHON may name the Python that has LiteRT. litert-torch is compared
if HLOKIT_LITERT_TORCH_PYTHON names a Python that has it and transformers.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from harness import Row, best_time, print_rows

MODELS = ["HuggingFaceTB/SmolLM2-135M-Instruct", "google/vit-base-patch16-224"]
TARGETS = ["litert", "litert-cpu"]
TOKENS, TURNS = 32, 7


def load(name: str) -> tuple[Any, Any]:
    """A model from one tensor to its logits, without a cache, and that tensor."""
    import torch
    import transformers

    class Logits(torch.nn.Module):
        def __init__(self, model: torch.nn.Module) -> None:
            super().__init__()
            self.model = model

        def forward(self, x: torch.Tensor) -> torch.Tensor:
            return self.model(x).logits

    transformers.logging.disable_progress_bar()
    torch.manual_seed(0)
    if "vit" in name:
        model, x = transformers.AutoModelForImageClassification.from_pretrained(name), torch.randn(1, 3, 224, 224)
    else:
        model = transformers.AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32, use_cache=False)
        x = torch.randint(1000, (1, TOKENS))
    return Logits(model).eval().requires_grad_(False), x


def write_ours(name: str, folder: str) -> None:
    import torch
    from hlokit._worker import Worker
    from hlokit.torch import exported_program_to_stablehlo

    model, x = load(name)
    np.savez(Path(folder, "eager.npz"), x=x, logits=model(x))
    program = exported_program_to_stablehlo(torch.export.export(model, (x,)))
    for target in TARGETS:
        program.prepare(target).save(Path(folder, f"{target}.tflite"))
    # The public ways to a .tflite file all prepare.
    with Worker("litert") as worker:
        unprepared = program.bake_weights().get_module().transform("hlokit-strip-guards")
        worker.compile({"main": unprepared._core}).rename(Path(folder, "unprepared.tflite"))


def write_peer(name: str, folder: str) -> None:
    import litert_torch

    model, x = load(name)
    litert_torch.convert(model, (x,)).export(os.fspath(Path(folder, "litert-torch.tflite")))


def measure(folder: str) -> None:
    """The files take turns, so that a busy spell of the machine slows all."""
    from ai_edge_litert.interpreter import Interpreter

    eager, found = np.load(Path(folder, "eager.npz")), {}
    interpreters = {path.stem: Interpreter(os.fspath(path), num_threads=1) for path in Path(folder).glob("*.tflite")}
    for name, each in interpreters.items():
        each.allocate_tensors()
        (port,) = each.get_input_details()
        each.set_tensor(port["index"], eager["x"].astype(port["dtype"]))  # litert-torch narrows int64.
        each.invoke()
        logits = each.get_tensor(each.get_output_details()[0]["index"])
        np.testing.assert_allclose(logits, eager["logits"], atol=1e-3 * np.abs(eager["logits"]).max(), err_msg=name)
        found[name] = {"partitions": sum(op["op_name"] == "DELEGATE" for op in each._get_ops_details()), "s": np.inf}
    for _ in range(TURNS):
        for name, each in interpreters.items():
            found[name]["s"] = min(found[name]["s"], best_time(each.invoke, 1))
    print(json.dumps(found))


def in_process(python: str, step: Any, *arguments: str) -> str:
    done = subprocess.run([python, __file__, step.__name__, *arguments], capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{step.__name__} failed: {done.stderr[-2000:]}")
    return done.stdout


def rows() -> Iterator[Row]:
    for name in MODELS:
        with tempfile.TemporaryDirectory() as folder:
            in_process(sys.executable, write_ours, name, folder)
            if peer := os.environ.get("HLOKIT_LITERT_TORCH_PYTHON"):
                in_process(peer, write_peer, name, folder)
            found = json.loads(in_process(os.environ.get("HLOKIT_LITERT_PYTHON", sys.executable), measure, folder))
        for target in TARGETS:
            for other in sorted(found.keys() - TARGETS, reverse=True):
                ours, theirs, what = found[target], found[other], f"{name.partition('/')[2]} for {target}"
                yield Row(f"Delegate's partitions, {what}", ours["partitions"], theirs["partitions"], other, "")
                yield Row(f"Run in LiteRT on one thread, {what}", ours["s"], theirs["s"], other)


if __name__ == "__main__":
    if sys.argv[1:]:
        {step.__name__: step for step in (write_ours, write_peer, measure)}[sys.argv[1]](*sys.argv[2:])
        sys.stdout.flush()
        os._exit(0)  # LiteRT does not always shut down cleanly.
    print_rows(rows())
