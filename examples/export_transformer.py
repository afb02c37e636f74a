"""Exports a small decoder from JAX as StableHLO text. It made transformer.mlir.

Usage: python export_transformer.py [--layers N] > transformer.mlir

Each layer has two RMS norms, causal attention with rotary positions and grouped heads, and a gated
MLP. Nothing in it is marked. The weights are arguments, so the text holds no data.
"""

import argparse

import jax
import jax.numpy as jnp
from jax import Array

Weights = dict[str, Array]

BATCH, TIME, WIDTH, HIDDEN, CLASSES = 2, 16, 64, 128, 100
HEADS, KEY_HEADS, HEAD_WIDTH = 4, 2, 16


def rms_norm(x: Array, gain: Array) -> Array:
    return x * jax.lax.rsqrt(jnp.mean(x * x, axis=-1, keepdims=True) + 1e-6) * gain


def rotate(x: Array, cos: Array, sin: Array) -> Array:
    first, second = jnp.split(x, 2, axis=-1)
    return x * cos + jnp.concatenate([-second, first], axis=-1) * sin


def attend(x: Array, weights: Weights, cos: Array, sin: Array, causal: Array) -> Array:
    q, k, v = (jnp.einsum("btw,whd->bthd", x, weights[name]) for name in ("query", "key", "value"))
    q, k = rotate(q, cos, sin), rotate(k, cos, sin)
    k, v = (jnp.repeat(shared, HEADS // KEY_HEADS, axis=2) for shared in (k, v))
    scores = jnp.einsum("bthd,bshd->bhts", q, k) * HEAD_WIDTH**-0.5
    shares = jax.nn.softmax(jnp.where(causal, scores, -jnp.inf))
    return jnp.einsum("bthd,hdw->btw", jnp.einsum("bhts,bshd->bthd", shares, v), weights["output"])


def decoder(x: Array, layers: list[Weights], head: Weights) -> Array:
    frequencies = 10000.0 ** (-jnp.arange(0, HEAD_WIDTH, 2, dtype=x.dtype) / HEAD_WIDTH)
    angles = jnp.arange(TIME, dtype=x.dtype)[:, None, None] * jnp.concatenate([frequencies, frequencies])
    cos, sin, causal = jnp.cos(angles), jnp.sin(angles), jnp.tri(TIME, dtype=bool)
    for weights in layers:
        x += attend(rms_norm(x, weights["attention_gain"]), weights, cos, sin, causal)
        h = rms_norm(x, weights["mlp_gain"])
        x += (jax.nn.silu(h @ weights["gate"]) * (h @ weights["up"])) @ weights["down"]
    return rms_norm(x, head["gain"]) @ head["classes"]


def export(layers: int = 2) -> str:
    """The decoder's text. Its first argument is a batch of embedded tokens."""

    def array(*shape: int) -> jax.ShapeDtypeStruct:
        return jax.ShapeDtypeStruct(shape, jnp.float32)

    layer = {
        "attention_gain": array(WIDTH),
        "query": array(WIDTH, HEADS, HEAD_WIDTH),
        "key": array(WIDTH, KEY_HEADS, HEAD_WIDTH),
        "value": array(WIDTH, KEY_HEADS, HEAD_WIDTH),
        "output": array(HEADS, HEAD_WIDTH, WIDTH),
        "mlp_gain": array(WIDTH),
        "gate": array(WIDTH, HIDDEN),
        "up": array(WIDTH, HIDDEN),
        "down": array(HIDDEN, WIDTH),
    }
    head = {"gain": array(WIDTH), "classes": array(WIDTH, CLASSES)}
    return jax.jit(decoder).lower(array(BATCH, TIME, WIDTH), [layer] * layers, head).as_text()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Prints a small decoder as StableHLO.")
    parser.add_argument("--layers", type=int, default=2)
    print(export(parser.parse_args().layers), end="")
