"""Exports a transformer layer that is spread over four devices. With jax 0.12.2 it made sharded_transformer.mlir.

Usage: python export_sharded_transformer.py > sharded_transformer.mlir

The batch is cut along the mesh's axis "data". The attention's heads and the MLP's hidden units are cut along "model".
The attention leaves that to Shardy, and the MLP does it by hand in a `shard_map`. Nothing in it is marked.
"""

import jax
import jax.numpy as jnp
from jax import Array
from jax.sharding import PartitionSpec as P

Weights = dict[str, Array]

BATCH, TIME, WIDTH, HIDDEN, HEADS, HEAD_WIDTH = 4, 16, 64, 128, 4, 16


def rms_norm(x: Array, gain: Array) -> Array:
    return x * jax.lax.rsqrt(jnp.mean(x * x, axis=-1, keepdims=True) + 1e-6) * gain


def attend(x: Array, weights: Weights) -> Array:
    q, k, v = (jnp.einsum("btw,whd->bthd", x, weights[name]) for name in ("query", "key", "value"))
    scores = jnp.einsum("bthd,bshd->bhts", q, k) * HEAD_WIDTH**-0.5
    shares = jax.nn.softmax(jnp.where(jnp.tri(TIME, dtype=bool), scores, -jnp.inf))
    heads = jnp.einsum("bhts,bshd->bthd", shares, v)
    return jnp.einsum("bthd,hdw->btw", heads, weights["output"], out_sharding=P("data"))


@jax.shard_map(out_specs=P("data"))
def mlp(x: Array, up: Array, down: Array) -> Array:
    return jax.lax.psum(jax.nn.gelu(x @ up, approximate=False) @ down, "model")


def layer(x: Array, weights: Weights) -> Array:
    x += attend(rms_norm(x, weights["attention_gain"]), weights)
    return x + mlp(rms_norm(x, weights["mlp_gain"]), weights["up"], weights["down"])


def export() -> str:
    def array(shape: tuple[int, ...], *axes: str | None) -> jax.ShapeDtypeStruct:
        return jax.ShapeDtypeStruct(shape, jnp.float32, sharding=P(*axes))

    with jax.set_mesh(jax.make_mesh((2, 2), ("data", "model"))):
        weights = {
            "attention_gain": array((WIDTH,)),
            **{name: array((WIDTH, HEADS, HEAD_WIDTH), None, "model") for name in ("query", "key", "value")},
            "output": array((HEADS, HEAD_WIDTH, WIDTH), "model"),
            "mlp_gain": array((WIDTH,)),
            "up": array((WIDTH, HIDDEN), None, "model"),
            "down": array((HIDDEN, WIDTH), "model"),
        }
        return jax.jit(layer).lower(array((BATCH, TIME, WIDTH), "data"), weights).as_text()


if __name__ == "__main__":
    jax.config.update("jax_num_cpu_devices", 4)
    print(export(), end="")
