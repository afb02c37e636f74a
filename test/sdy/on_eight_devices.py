"""Writes sharded programs, their inputs and XLA's results, in a process of its own since JAX fixes its devices."""

import pickle
import sys

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.sharding import AxisType, NamedSharding
from jax.sharding import PartitionSpec as P
from jaxlib import _jax

import hlokit

jax.config.update("jax_num_cpu_devices", 8)
MESH = jax.make_mesh((2, 4), ("a", "b"), axis_types=(AxisType.Auto,) * 2)
X = np.arange(128, dtype=np.int32).reshape(8, 16) * 37 % 101


def manual(function, into, out, **options):
    return jax.shard_map(function, mesh=MESH, in_specs=into, out_specs=out, **options)


def collectives(x):
    def body(piece):
        moved = lax.ppermute(piece, "b", [(0, 1), (1, 3), (3, 0)]) + 10 * lax.axis_index("a") + lax.axis_index("b")
        return (
            lax.all_to_all(moved, "b", 0, 1, tiled=True),
            lax.psum_scatter(lax.all_gather(moved, "a", tiled=True), "b", tiled=True),
            lax.pmax(moved, ("a", "b")),
        )

    return manual(body, P("a", "b"), (P(("b", "a")), P("b", "a"), P()))(x)


def in_a_loop(x):
    step = manual(lambda piece: piece + lax.psum(piece, "a") % 7, P(("b", "a")), P(("b", "a")))
    return lax.fori_loop(0, 3, lambda i, y: jnp.roll(step(y), i, 0), x)


def partly_manual(x):
    def body(piece):
        piece = lax.with_sharding_constraint(piece, P(None, "b"))
        return lax.psum(piece @ piece.T, "a")

    return manual(body, P("a"), P(), axis_names={"a"})(x)


def nested(x):
    def inner(piece):
        return piece * lax.psum(piece, "b")

    def outer(piece):
        return jax.shard_map(inner, in_specs=P(None, "b"), out_specs=P("b"), axis_names={"b"})(piece) + piece.sum()

    return manual(outer, P("a"), P(None, "a"), axis_names={"a"})(x)


def without_operands(x):
    return x[0, :4] + manual(lambda: lax.axis_index("b")[None], (), P("b"))()


def constrained(x):
    return lax.with_sharding_constraint(x @ x.T, NamedSharding(MESH, P("b", "a"))).sum(0)


REORDERED = """module attributes {mhlo.num_partitions = 8 : i32} {
  sdy.mesh @m = <["a"=2, "b"=4], device_ids=[5, 0, 3, 6, 1, 7, 2, 4]>
  func.func @main(%x: tensor<8x16xi32>) -> tensor<16x8xi32> {
    %0 = sdy.manual_computation(%x) in_shardings=[<@m, [{"a"}, {"b"}]>] out_shardings=[<@m, [{"b"}, {"a"}]>]
        manual_axes={"a", "b"} (%p: tensor<4x4xi32>) {
      %id = stablehlo.partition_id : tensor<ui32>
      %1 = stablehlo.convert %id : (tensor<ui32>) -> tensor<i32>
      %2 = stablehlo.broadcast_in_dim %1, dims = [] : (tensor<i32>) -> tensor<4x4xi32>
      %3 = "stablehlo.collective_permute"(%p) {source_target_pairs = dense<[[0, 1], [1, 5], [6, 2]]> : tensor<3x2xi64>,
        channel_handle = #stablehlo.channel_handle<handle = 1, type = 1>} : (tensor<4x4xi32>) -> tensor<4x4xi32>
      %4 = stablehlo.add %2, %3 : tensor<4x4xi32>
      sdy.return %4 : tensor<4x4xi32>
    } : (tensor<8x16xi32>) -> tensor<16x8xi32>
    return %0 : tensor<16x8xi32>
  }
}"""

cases = {("reordered", "sdy"): (REORDERED, hlokit.parse(REORDERED).run(X, engine="xla"))}
for function in (collectives, in_a_loop, partly_manual, nested, without_operands, constrained):
    expected = [np.asarray(x) for x in jax.tree.leaves(jax.jit(function)(X))]
    cases[function.__name__, "sdy"] = jax.jit(function).lower(X).as_text(), expected
for (name, _), (text, expected) in list(cases.items()):
    cases[name, "custom calls"] = _jax.mlir.serialize_portable_artifact(text, "1.11.0", False), expected
# From JAX 0.12 on this has no effect, and these cases repeat the first ones.
jax.config.update("jax_use_shardy_partitioner", False)
jax.clear_caches()
for function in (collectives, in_a_loop, partly_manual, nested, without_operands, constrained):
    cases[function.__name__, "gspmd"] = jax.jit(function).lower(X).as_text(), cases[function.__name__, "sdy"][1]
pickle.dump((X, cases), sys.stdout.buffer)
