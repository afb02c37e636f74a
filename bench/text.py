"""Parsing with verification, printing and walking beside jaxlib, and start-up beside mlir-opt."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from harness import TOOLS, Row, best_in_turns, run_tool
from jax.interpreters import mlir
from jaxlib.mlir import ir

import hlokit

MATRIX, ROWS = "tensor<64x64xf32>", "tensor<64xf32>"
BLOCK = f"""
  %c@ = stablehlo.constant dense<0.0> : tensor<f32>
  %a@ = stablehlo.dot_general %x@, %w, contracting_dims = [1] x [0] : ({MATRIX}, {MATRIX}) -> {MATRIX}
  %b@ = stablehlo.exponential %a@ : {MATRIX}
  %s@ = stablehlo.reduce(%b@ init: %c@) applies stablehlo.add across dimensions = [1]
      : ({MATRIX}, tensor<f32>) -> {ROWS}
  %d@ = stablehlo.broadcast_in_dim %s@, dims = [0] : ({ROWS}) -> {MATRIX}
  %e@ = stablehlo.divide %b@, %d@ : {MATRIX}
  %f@ = stablehlo.transpose %e@, dims = [1, 0] : ({MATRIX}) -> {MATRIX}
  %g@ = stablehlo.compare GT, %f@, %x@ : ({MATRIX}, {MATRIX}) -> tensor<64x64xi1>
  %h@ = stablehlo.select %g@, %f@, %w : tensor<64x64xi1>, {MATRIX}
  %xNEXT = stablehlo.add %h@, %x@ : {MATRIX}"""


def program(ops: int) -> str:
    blocks = ops // 10
    body = "".join(BLOCK.replace("@", str(i)).replace("NEXT", str(i + 1)) for i in range(blocks))
    return f"func.func @main(%x0: {MATRIX}, %w: {MATRIX}) -> {MATRIX} {{{body}\n  return %x{blocks} : {MATRIX}\n}}"


def text_rows(ops: int, repeats: int) -> Iterator[Row]:
    text = program(ops)

    def parse_with_jaxlib() -> ir.Module:
        return ir.Module.parse(text, context=mlir.make_ir_context())

    times = best_in_turns(lambda: hlokit.parse(text), parse_with_jaxlib, repeats)
    yield Row(f"Parse and verify {ops:,} ops", *times, "jaxlib")
    ours, theirs = hlokit.parse(text), parse_with_jaxlib().operation
    times = best_in_turns(ours.text, lambda: theirs.get_asm(assume_verified=True), repeats)
    yield Row(f"Print {ops:,} ops", *times, "jaxlib")


def walk_row(ops: int = 100_000) -> Row:
    """Each side reads every op's name and the shape of its results."""
    text = program(ops)
    ours, theirs = hlokit.parse(text), ir.Module.parse(text, context=mlir.make_ir_context())

    def walk_with_jaxlib() -> list[tuple[str, list[list[int]]]]:
        found = []

        def visit(op: ir.Operation) -> ir.WalkResult:
            found.append((op.name, [value.type.shape for value in op.results]))
            return ir.WalkResult.ADVANCE

        theirs.operation.walk(visit)
        return found

    times = best_in_turns(
        lambda: [(op.name, [value.shape for value in op.results]) for op in ours.ops()], walk_with_jaxlib, 3
    )
    return Row(f"Walk {len(ours.ops()):,} ops in Python", *times, "jaxlib")


def start_up_row() -> Row:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "empty.mlir")
        path.write_text("func.func @main() { return }")
        ours, theirs = (
            min(run_tool(tool, path).seconds for _ in range(20))
            for tool in ("hlokit-opt", TOOLS.parent / "test/llvm-tools/mlir-opt")
        )
    return Row("Start hlokit-opt", ours, theirs, "mlir-opt")


def rows() -> Iterator[Row]:
    yield from text_rows(40_000, repeats=10)
    yield from text_rows(400_000, repeats=3)
    yield walk_row()
    yield start_up_row()
