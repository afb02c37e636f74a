"""Exports pretrained models: time beside `torch.export`, memory beside the weights, and error against eager mode.

Each model runs in a process of its own, so that its peak memory is its own. The weights come from Hugging Face.
"""

import json
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from harness import Row, best_time, print_rows

MODELS = ["openai-community/gpt2", "google-bert/bert-base-uncased", "google/vit-base-patch16-224"]


def peak_megabytes() -> float:
    """Not from getrusage, whose peak starts at that of the parent process."""
    return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024


def measure(name: str) -> dict[str, float]:
    import torch
    import transformers
    from hlokit.torch import exported_program_to_stablehlo

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    config = transformers.AutoConfig.from_pretrained(name, use_cache=False)
    model_class = transformers.MODEL_MAPPING[type(config)]
    imported = peak_megabytes()
    torch.manual_seed(0)
    model = model_class.from_pretrained(name, config=config).eval()
    args = (torch.randn(1, 3, 224, 224) if "vit" in name else torch.randint(1000, (1, 64)),)

    start = time.perf_counter()
    exported = torch.export.export(model, args)
    traced = time.perf_counter()
    program = exported_program_to_stablehlo(exported)
    converted = time.perf_counter()
    with tempfile.TemporaryDirectory() as folder:
        program.save(folder)
    peak = peak_megabytes()

    before = time.perf_counter()
    exported.run_decompositions()
    decomposing = time.perf_counter() - before
    with torch.no_grad():
        expected = model(*args)[0]
    return {
        "ours": converted - traced,
        "theirs": traced - start + decomposing,
        "memory": peak - imported,
        "weights": sum(weight.nbytes for weight in model.parameters()) / 2**20,
        "error": (program(*args)[0] - expected).abs().max().item(),
        "largest": expected.abs().max().item(),
    }


def conversion_time(layers: int) -> float:
    """For a stack of small layers, each kept as a composite that holds others."""
    import torch
    from hlokit.torch import StableHLOExportOptions, exported_program_to_stablehlo

    nn = torch.nn
    model = nn.Sequential(*(nn.Sequential(nn.LayerNorm(8), nn.Linear(8, 8), nn.GELU()) for _ in range(layers)))
    exported = torch.export.export(model, (torch.ones(2, 8),))
    options = StableHLOExportOptions(composites=[nn.Sequential, nn.LayerNorm, torch.ops.aten.gelu])
    return best_time(lambda: exported_program_to_stablehlo(exported, options), repeats=1)


def rows() -> Iterator[Row]:
    for name in MODELS:
        done = subprocess.run([sys.executable, __file__, name], stdout=subprocess.PIPE, check=True)
        found, model = json.loads(done.stdout.splitlines()[-1]), name.partition("/")[2]
        peer = "torch.export and its decompositions"
        yield Row(f"Convert {model}, our decomposition included", found["ours"], found["theirs"], peer)
        yield Row(f"Memory above the imports, {model}", found["memory"], found["weights"], "weights", "MB")
        yield Row(f"Largest error against eager mode, {model}", found["error"], found["largest"], "largest result", "")
    small = conversion_time(15)
    yield Row("Convert 150 layers with composites", conversion_time(150), small, "15 layers")


if __name__ == "__main__":
    if sys.argv[1:]:
        print(json.dumps(measure(sys.argv[1])))
    else:
        print_rows(rows())
