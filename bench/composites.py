"""Building, wrapping and inlining at one size and at ten times that, and wrapping against jaxlib's pass."""

import json
import tempfile
from collections.abc import Iterator
from pathlib import Path

from harness import Row, Usage, best_time, run_tool

TENSOR = "tensor<4xf32>"
BUILD, INLINE = "--hlokit-build-composites", "--hlokit-inline-composites"
WRAP = "stablehlo-wrap-in-composite{op-names=stablehlo.add}"


def chain(steps: list[str]) -> str:
    """A function of these ops, in each of which `@@` is the result of the one before."""
    lines = [f"%{i + 1} = " + step.replace("@@", f"%{i}") for i, step in enumerate(steps)]
    return "\n".join([f"func.func @main(%0: {TENSOR}) -> {TENSOR} {{", *lines, f"return %{len(steps)} : {TENSOR}", "}"])


def adds(count: int) -> list[str]:
    return [f"stablehlo.add @@, @@ : {TENSOR}"] * count


def marker(boundary: int, is_input: bool) -> str:
    config = json.dumps(json.dumps({"name": "bench.part", "id": str(boundary), "pos": 0, "is_input": is_input}))
    return f"stablehlo.custom_call @xla_mark_tensor(@@) {{backend_config = {config}}} : ({TENSOR}) -> {TENSOR}"


def in_a_row(boundaries: int, ops: int) -> list[str]:
    return [step for i in range(boundaries) for step in (marker(i, True), *adds(ops), marker(i, False))]


def nested(depth: int) -> list[str]:
    opening = [step for i in range(depth) for step in (marker(i, True), *adds(80))]
    return opening + [marker(i, False) for i in reversed(range(depth))]


def measure(folder: Path, programs: list[list[str]], *passes: str) -> list[Usage]:
    """The fastest of five runs on each program, which take turns."""
    paths = [folder / f"{index}.mlir" for index in range(len(programs))]
    for path, steps in zip(paths, programs, strict=True):
        path.write_text(chain(steps))
    turns = [[run_tool("hlokit-opt", path, *passes) for path in paths] for _ in range(5)]
    return [min(runs, key=lambda run: run.seconds) for runs in zip(*turns, strict=True)]


def linearity(folder: Path) -> Iterator[Row]:
    wrap = "--stablehlo-wrap-in-composite=op-names=stablehlo.add"
    cases = [
        ("Wrap {} ops", 40_000, adds, [wrap]),
        ("Wrap and inline {} ops", 40_000, adds, [wrap, INLINE]),
        ("Wrap {} ops and make calls", 40_000, adds, [wrap, "--stablehlo-legalize-composite-to-call"]),
        ("Build one boundary of {} ops", 40_000, lambda ops: in_a_row(1, ops), [BUILD]),
        ("Build {} boundaries", 1_000, lambda boundaries: in_a_row(boundaries, 8), [BUILD]),
        ("Build and inline {} levels of nesting", 50, nested, [BUILD, INLINE]),
    ]
    small, large = measure(folder, [adds(40_000), adds(400_000)])
    yield Row("Parse and print 400,000 ops, with no pass", large.seconds, small.seconds, "40,000")
    for name, size, make, passes in cases:
        small, large = measure(folder, [make(size), make(10 * size)], *passes)
        title, tenth = name.format(f"{10 * size:,}"), f"{size:,}"
        yield Row(title, large.seconds, small.seconds, tenth)
        yield Row(f"{title}: memory", large.peak_megabytes, small.peak_megabytes, tenth, "MB")


def against_jaxlib(folder: Path) -> Row:
    from jax.interpreters import mlir
    from jaxlib.mlir import ir, passmanager
    from jaxlib.mlir.dialects import stablehlo

    stablehlo.register_stablehlo_passes()
    steps = adds(10_000)
    text = chain(steps)

    def wrap_in_jaxlib() -> None:
        with mlir.make_ir_context():
            module = ir.Module.parse(text)
            passmanager.PassManager.parse(f"builtin.module({WRAP})").run(module.operation)
            str(module)

    [ours] = measure(folder, [steps], f"--pass-pipeline=builtin.module({WRAP})")
    theirs = best_time(wrap_in_jaxlib, 1)
    return Row("Parse, wrap and print 10,000 ops", ours.seconds, theirs, "jaxlib")


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        yield from linearity(Path(folder))
        yield against_jaxlib(Path(folder))
