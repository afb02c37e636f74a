"""Reading and writing a program with Shardy: beside jaxlib, and at ten times the size."""

from collections.abc import Callable, Iterator

from harness import Row, best_time
from jax.interpreters import mlir
from jaxlib.mlir import ir
from jaxlib.mlir.dialects import stablehlo

import hlokit

TARGET = "1.15.0"

# A layer is ten ops. It has a mesh and an argument of its own, so that a search through either would show.
MESH = 'sdy.mesh @mNOW = <["data"=2, "modelNOW"=4]>\n'
WEIGHT = ', %wNOW: !whole {sdy.sharding = #sdy.sharding<@mNOW, [{}, {"modelNOW"}]>}'
LAYER = """
  %aNOW = stablehlo.dot_general %xNOW, %wNOW, contracting_dims = [1] x [0] : (!whole, !whole) -> !whole
  %bNOW = sdy.sharding_constraint %aNOW <@mNOW, [{"data"}, {"modelNOW"}]> : !whole
  %cNOW = stablehlo.tanh %bNOW {sdy.sharding = #sdy.sharding_per_value<[<@mNOW, [{"data", ?}, {?}]>]>} : !whole
  %dNOW = sdy.manual_computation(%cNOW) in_shardings=[<@mNOW, [{"data"}, {}]>] out_shardings=[<@mNOW, [{"data"}, {}]>]
      manual_axes={"data"} (%piece: !piece) {
    %result = stablehlo.exponential %piece : !piece
    sdy.return %result : !piece
  } : (!whole) -> !whole
  %eNOW = stablehlo.custom_call @f(%dNOW) {sdy.sharding_rule = #sdy.op_sharding_rule<([i, j])->([i, j]) {i=64, j=64}>}
      : (!whole) -> !whole
  %fNOW = stablehlo.add %eNOW, %xNOW : !whole
  %xNEXT = sdy.sharding_constraint %fNOW <@mNOW, [{"data"}, {}]> : !whole"""


def program(ops: int) -> str:
    layers = ops // 10
    meshes, weights, body = (
        "".join(part.replace("NOW", str(n)).replace("NEXT", str(n + 1)) for n in range(layers))
        for part in (MESH, WEIGHT, LAYER)
    )
    types = "!whole = tensor<64x64xf32>\n!piece = tensor<32x64xf32>\n"
    return f"{types}{meshes}func.func @main(%x0: !whole{weights}) -> !whole {{{body}\n  return %x{layers} : !whole\n}}"


def our_times(text: str, repeats: int) -> dict[str, float]:
    module = hlokit.parse(text)
    artifact = module.serialize(TARGET)
    actions: dict[str, Callable[[], object]] = {
        "Parse and verify": lambda: hlokit.parse(text),
        "Print": module.text,
        "Write an artifact of": lambda: module.serialize(TARGET),
        "Read an artifact of": lambda: hlokit.parse(artifact),
    }
    return {name: best_time(action, repeats) for name, action in actions.items()}


def beside_jaxlib(text: str, ours: dict[str, float]) -> Iterator[Row]:
    artifact = hlokit.parse(text).serialize(TARGET)
    for name, action in {
        "Parse and verify": lambda: ir.Module.parse(text, mlir.make_ir_context()),
        "Read an artifact of": lambda: stablehlo.deserialize_portable_artifact(mlir.make_ir_context(), artifact),
    }.items():
        yield Row(f"{name} 20,000 ops with Shardy", ours[name], best_time(action, 1), "jaxlib")


def rows() -> Iterator[Row]:
    text = program(20_000)
    small, large = our_times(text, repeats=5), our_times(program(200_000), repeats=2)
    for name, seconds in large.items():
        yield Row(f"{name} 200,000 ops with Shardy", seconds, small[name], "20,000")
    yield from beside_jaxlib(text, small)
