"""Reading and writing portable artifacts beside jaxlib, and the memory that large weights take."""

import math
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from harness import Row, best_time, run_tool
from jax.interpreters import mlir
from jaxlib.mlir import ir
from jaxlib.mlir.dialects import stablehlo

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
    """A vector that goes through eight matrices, written by jaxlib."""
    size = math.isqrt(megabytes * 2**20 // 4 // 8)
    weight = np.random.default_rng(0).random((size, size), np.float32) / size
    body = "".join(
        f"""%w{n} = stablehlo.constant dense<0.0> : !m
        %y{n} = stablehlo.dot_general %x{n}, %w{n}, contracting_dims = [1] x [0] : (!v, !m) -> !v
        %x{n + 1} = stablehlo.tanh %y{n} : !v
        """
        for n in range(8)
    )
    types = f"!v = tensor<1x{size}xf32>\n!m = tensor<{size}x{size}xf32>"
    with mlir.make_ir_context():
        module = ir.Module.parse(f"{types}\nfunc.func @main(%x0: !v) -> !v {{{body} return %x8 : !v}}")
        ops = module.body.operations[0].regions[0].blocks[0].operations
        for index in range(8):
            weight[0, 0] = index
            ops[3 * index].attributes["value"] = ir.DenseElementsAttr.get(weight)
        return stablehlo.serialize_portable_artifact(module, TARGET)


def memory(megabytes: int) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        path, output = Path(folder, "weights.mlirbc"), Path(folder, "raised.mlirbc")
        path.write_bytes(artifact_with_weights(megabytes))
        package = str(Path(hlokit.__file__).parents[1])

        def python(statement: str) -> tuple[str | Path, ...]:
            start = f"import sys; sys.path[0] = {package!r}; import hlokit, numpy; m = hlokit.load(sys.argv[1])"
            return sys.executable, "-c", f"{start}; {statement}", path, output

        for name, command in (
            ("summarise", ("hlokit", "info", path)),
            ("run", ("hlokit", "run", path, "--random")),
            ("raise and save", ("hlokit-opt", path, "--hlokit-raise-composites", "--emit-bytecode", "-o", output)),
            ("write an artifact", ("hlokit-translate", "--serialize", path, "-o", output)),
            ("print text", ("hlokit-opt", path)),
            ("summarise in Python", python("m.inputs, m.composites()")),
            ("run in Python", python("m.run(numpy.ones(m.inputs[0].shape, 'f4'))")),
            ("raise and save in Python", python("m.transform('hlokit-raise-composites').save(sys.argv[2])")),
            ("save text in Python", python("m.save('/dev/null')")),
            ("pickle in Python", python("import pickle; pickle.dump(m, open('/dev/null', 'wb'))")),
        ):
            peak = run_tool(*command).peak_megabytes
            yield Row(f"Memory to {name}, {megabytes:,} MB of weights", peak, megabytes, "the weights", "MB")


def rows() -> Iterator[Row]:
    yield from speed(40_000, repeats=3)
    yield from speed(400_000, repeats=1)
    yield from memory(1024)
