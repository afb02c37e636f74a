"""Reading and writing portable artifacts beside jaxlib, and the memory that large weights take."""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from harness import Row, best_time, run_tool
from jax.interpreters import mlir
from jaxlib.mlir import ir
from jaxlib.mlir.dialects import func, stablehlo

import hlokit

TARGET = "1.9.0"

# Twenty ops, counting the two in the body of the reduction.
LAYER = """
  %a{n} = stablehlo.dot_general %x{n}, %w, contracting_dims = [1] x [0] : (!m, !m) -> !m
  %b{n} = stablehlo.transpose %a{n}, dims = [1, 0] : (!m) -> !m
  %c{n} = stablehlo.constant dense<{n}.5> : tensor<f32>
  %d{n} = stablehlo.broadcast_in_dim %c{n}, dims = [] : (tensor<f32>) -> !m
  %e{n} = stablehlo.multiply %b{n}, %d{n} : !m
  %f{n} = stablehlo.compare GT, %e{n}, %d{n}, FLOAT : (!m, !m) -> tensor<64x64xi1>
  %g{n} = stablehlo.select %f{n}, %e{n}, %d{n} : tensor<64x64xi1>, !m
  %h{n} = stablehlo.exponential %g{n} : !m
  %i{n} = stablehlo.reduce(%h{n} init: %c{n}) applies stablehlo.add across dimensions = [1]
    : (!m, tensor<f32>) -> tensor<64xf32>
  %j{n} = stablehlo.broadcast_in_dim %i{n}, dims = [0] : (tensor<64xf32>) -> !m
  %k{n} = stablehlo.divide %h{n}, %j{n} : !m
  %l{n} = stablehlo.slice %k{n} [0:64, 0:32] : (!m) -> tensor<64x32xf32>
  %m{n} = stablehlo.concatenate %l{n}, %l{n}, dim = 1 : (tensor<64x32xf32>, tensor<64x32xf32>) -> !m
  %n{n} = stablehlo.reshape %m{n} : (!m) -> tensor<4096xf32>
  %o{n} = stablehlo.tanh %n{n} : tensor<4096xf32>
  %p{n} = stablehlo.reshape %o{n} : (tensor<4096xf32>) -> !m
  %q{n} = stablehlo.dot_general %p{n}, %w, contracting_dims = [1] x [1] : (!m, !m) -> !m
  %x{next} = stablehlo.add %q{n}, %x{n} : !m"""


def program(ops: int) -> str:
    layers = ops // 20
    body = "".join(LAYER.format(n=n, next=n + 1) for n in range(layers))
    return f"!m = tensor<64x64xf32>\nfunc.func @main(%x0: !m, %w: !m) -> !m {{{body}\n  return %x{layers} : !m\n}}"


def speed(ops: int, repeats: int) -> Iterator[Row]:
    text = program(ops)
    # jaxlib converts the module that it serializes, so each run takes its own.
    theirs = [ir.Module.parse(text, mlir.make_ir_context()) for _ in range(repeats)]
    fresh = iter(theirs)
    ours = hlokit.parse(text)
    kept: list[object] = []
    reference = best_time(lambda: kept.append(stablehlo.serialize_portable_artifact(next(fresh), TARGET)), repeats)
    seconds = best_time(lambda: ours.serialize(TARGET), repeats)
    yield Row(f"Write an artifact of {ops:,} ops", seconds, reference, "jaxlib")

    # Both read what jaxlib wrote, into a new context. Results are kept, so that freeing is not timed.
    artifact = kept[0]
    contexts = iter([mlir.make_ir_context() for _ in range(repeats)])
    reference = best_time(
        lambda: kept.append(stablehlo.deserialize_portable_artifact(next(contexts), artifact)), repeats
    )
    seconds = best_time(lambda: kept.append(hlokit.parse(artifact)), repeats)
    yield Row(f"Read an artifact of {ops:,} ops", seconds, reference, "jaxlib")


def artifact_with_weights(megabytes: int) -> bytes:
    weight = np.random.default_rng(0).random(megabytes * 2**20 // 4 // 8, np.float32)
    with mlir.make_ir_context(), ir.Location.unknown():
        module = ir.Module.create()
        with ir.InsertionPoint(module.body):
            body = func.FuncOp("main", ([], [])).add_entry_block()
        with ir.InsertionPoint(body):
            for index in range(8):
                stablehlo.constant(ir.DenseElementsAttr.get(weight + index))
            func.ReturnOp([])
        return stablehlo.serialize_portable_artifact(module, TARGET)


def memory(megabytes: int) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "weights.mlirbc")
        path.write_bytes(artifact_with_weights(megabytes))
        package = str(Path(hlokit.__file__).parents[1])
        script = f"import sys; sys.path[0] = {package!r}; import hlokit; hlokit.load(sys.argv[1]).serialize()"
        for name, command in (
            ("read", ("hlokit", "info", path)),
            ("read and write", ("hlokit-translate", "--serialize", "--target=current", path)),
            ("read and write in Python", (sys.executable, "-c", script, path)),
        ):
            peak = run_tool(*command).peak_megabytes
            yield Row(f"Memory to {name}, {megabytes} MB of weights", peak, megabytes, "the weights", "MB")


def rows() -> Iterator[Row]:
    yield from speed(40_000, repeats=3)
    yield from speed(400_000, repeats=1)
    yield from memory(102)
    yield from memory(1024)
