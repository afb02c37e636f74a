"""What `hlokit diff` and `hlokit check` cost, beside plain runs of the same programs."""

import runpy
import shlex
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from harness import TOOLS, Row, best_in_turns, run_tool

import hlokit

export = runpy.run_path(str(Path(__file__).resolve().parent.parent / "examples/export_transformer.py"))["export"]


def time_rows(folder: Path) -> Iterator[Row]:
    original = hlokit.parse(export(12))
    raised = original.transform("hlokit-raise-composites")
    rng = np.random.default_rng(0)
    inputs = [rng.normal(0, 0.1, port.shape).astype("f4") for port in original.inputs]
    verdict = hlokit.diff(original, raised)
    if not verdict:
        raise RuntimeError(verdict.report)
    whole, runs = best_in_turns(
        lambda: hlokit.diff(original, raised), lambda: (original.run(*inputs), raised.run(*inputs)), 5
    )
    yield Row("One trial of diff, 12 layers", whole / len(verdict.trials), runs, "a run of each program")

    first, second = folder / "original.mlir", folder / "raised.mlir"
    original.save(first)
    raised.save(second)
    command, runs = best_in_turns(
        lambda: run_tool("hlokit", "diff", first, second),
        lambda: [run_tool("hlokit", "run", path, "--random") for path in (first, second)],
        3,
    )
    yield Row("The command diff, 12 layers", command, runs, "the command run on each")


def layers(count: int, width: int, last: str) -> str:
    x, weight = f"tensor<4x{width}xf32>", f"tensor<{width}x{width}xf32>"
    lines = [
        f"%p{i} = stablehlo.dot_general %x{i}, %w{i}, contracting_dims = [1] x [0] : ({x}, {weight}) -> {x}\n"
        f"%x{i + 1} = stablehlo.{last if i == count - 1 else 'tanh'} %p{i} : {x}\n"
        for i in range(count)
    ]
    weights = "".join(f", %w{i}: {weight}" for i in range(count))
    return f"func.func @main(%x0: {x}{weights}) -> {x} {{\n{''.join(lines)}return %x{count} : {x}\n}}"


def memory_rows(folder: Path, count: int = 16, width: int = 4096) -> Iterator[Row]:
    """Both commands find a fault, so they measure noise and search for its place too."""
    first, second = folder / "first.mlir", folder / "second.mlir"
    first.write_text(layers(count, width, "sine"))
    second.write_text(layers(count, width, "cosine"))
    tool = shlex.quote(str(TOOLS / "hlokit"))
    backend = f"sed s/lo.sine/lo.cosine/ {{program}} | {tool} run - {{inputs}} -o {{outputs}}"
    run = run_tool("hlokit", "run", first, "--random").peak_megabytes
    weights = f"{count * width * width * 4 / 2**30:.2g} GB of weights"
    commands = {"diff": [first, second], "check": [first, "--backend", backend, "-o", folder / "case"]}
    for name, arguments in commands.items():
        usage = run_tool("/bin/sh", "-c", f'{tool} {name} "$@" | grep -q stablehlo.sine', "sh", *arguments)
        yield Row(f"Peak memory of {name}, {weights}", usage.peak_megabytes, run, "one run", "MB")


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        yield from time_rows(Path(folder))
        yield from memory_rows(Path(folder))
