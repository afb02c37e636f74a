"""Kinds of work that the interpreter's speed is measured on, each a JAX function and its arguments."""

from collections.abc import Callable, Iterator
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

Workload = tuple[str, Callable[..., Any], list[Any]]
RANDOM = np.random.default_rng(1)


def normal(*shape: int, dtype: Any = np.float32) -> np.ndarray:
    return (RANDOM.standard_normal(shape, np.float32) * 0.1).astype(dtype)


def below(limit: int, *shape: int, dtype: Any = np.int32) -> np.ndarray:
    return RANDOM.integers(0, limit, shape, dtype)


def scaled_by_rms(x: Array, gain: Array) -> Array:
    wide = x.astype(jnp.float32)
    return (wide * lax.rsqrt(jnp.mean(wide * wide, -1, keepdims=True) + 1e-5)).astype(x.dtype) * gain


def add_and_normalize(x: Array, update: Array, gain: Array, bias: Array) -> tuple[Array, Array]:
    x = x + update
    return x, (x - x.mean(-1, keepdims=True)) / jnp.sqrt(x.var(-1, keepdims=True) + 1e-5) * gain + bias


def causal_attention(q: Array, k: Array, v: Array) -> Array:
    scores = jnp.einsum("hqd,hkd->hqk", q, k) * q.shape[-1] ** -0.5
    return jax.nn.softmax(jnp.where(jnp.tri(q.shape[1], dtype=bool), scores, -jnp.inf)) @ v


def token_loss(logits: Array, targets: Array) -> Array:
    return jnp.mean(jax.nn.logsumexp(logits, -1) - jnp.take_along_axis(logits, targets[:, None], -1)[:, 0])


def adam(weights: Array, gradient: Array, mean: Array, square: Array) -> tuple[Array, Array, Array]:
    mean, square = 0.9 * mean + 0.1 * gradient, 0.99 * square**2 + 0.01 * gradient**2
    return weights - 1e-3 * mean / (jnp.sqrt(square) + 1e-8), mean, square


def gated_layers(x: Array, gain: Array, *weights: Array) -> Array:
    for wide, narrow in zip(weights[::2], weights[1::2], strict=True):
        gate, value = jnp.split(scaled_by_rms(x, gain) @ wide, 2, -1)
        x = x + (jax.nn.silu(gate) * value) @ narrow
    return x


def gru(inputs: Array, from_input: Array, from_state: Array) -> Array:
    def advance(state: Array, x: Array) -> tuple[Array, Array]:
        a, b = jnp.split(x @ from_input, 3, -1), jnp.split(state @ from_state, 3, -1)
        reset, update = jax.nn.sigmoid(a[0] + b[0]), jax.nn.sigmoid(a[1] + b[1])
        state = update * state + (1 - update) * jnp.tanh(a[2] + reset * b[2])
        return state, state

    return lax.scan(advance, jnp.zeros_like(inputs[0]), inputs)[1]


def pendulums(angles: Array) -> Array:
    def advance(_: Array, state: tuple[Array, Array]) -> tuple[Array, Array]:
        speeds = state[1] - 1e-4 * jnp.sin(state[0])
        return state[0] + 1e-4 * speeds, speeds

    return lax.fori_loop(0, 50_000, advance, (angles, jnp.zeros_like(angles)))[0]


def dropout(x: Array, seed: Array) -> Array:
    return jnp.where(jax.random.bernoulli(jax.random.key(seed), 0.9, x.shape), x / 0.9, 0)


def convolve(layout: str, stride: int = 1, groups: int = 1) -> Callable[[Array, Array], Array]:
    numbers = (layout, "HWIO", layout)
    return lambda x, kernel: lax.conv_general_dilated(x, kernel, (stride, stride), "SAME", None, None, numbers, groups)


def along_rows() -> Iterator[Workload]:
    yield "softmax, long rows", jax.nn.softmax, [normal(48, 50257)]
    yield "softmax, short rows", jax.nn.softmax, [normal(16, 12, 100, 100)]
    yield "residual and layer norm", add_and_normalize, [normal(8, 300, 1024), normal(8, 300, 1024), *normal(2, 1024)]
    yield "RMS norm in bf16", scaled_by_rms, [normal(1500, 2048, dtype=jnp.bfloat16), normal(2048, dtype=jnp.bfloat16)]
    yield "batch statistics", lambda x: jax.nn.standardize(x, (0, 1, 2)), [normal(16, 40, 40, 96)]
    yield "squared error", lambda x, y: jnp.mean((x - y) ** 2), [normal(3000, 1000), normal(3000, 1000)]
    yield "loss and its gradient", jax.value_and_grad(token_loss), [normal(300, 10000), below(10000, 300)]
    yield "argmin", lambda x: x.argmin(-1), [normal(2000, 1000)]
    yield "top 20", lambda x: lax.top_k(x, 20), [normal(8, 128000)]
    yield "sort", jnp.sort, [normal(100, 2000)]
    yield "cumulative sum", lambda x: x.cumsum(-1), [normal(500, 4000)]


def elementwise_and_moving() -> Iterator[Workload]:
    yield "exact GELU", lambda x: jax.nn.gelu(x, approximate=False), [normal(1000, 3000)]
    yield "Adam", adam, list(normal(4, 1000, 1500))
    yield "dropout", dropout, [normal(700, 1200), np.uint32(7)]
    yield "transpose", lambda x: 2 * x.T, [normal(1500, 2500)]
    yield "heads to the front", lambda x: x.transpose(0, 2, 1, 3), [normal(8, 500, 12, 64)]
    yield "embedding", lambda table, ids: table[ids], [normal(20000, 384), below(20000, 6000)]
    segments = [normal(10000, 192), below(3000, 10000)]
    yield "segment sum", lambda rows, ids: jax.ops.segment_sum(rows, ids, 3000), segments
    pooled = [normal(8, 64, 64, 64)]
    yield "max pooling", lambda x: lax.reduce_window(x, -jnp.inf, lax.max, (1, 3, 3, 1), (1, 2, 2, 1), "SAME"), pooled


def contractions() -> Iterator[Workload]:
    yield "causal attention", causal_attention, list(normal(3, 6, 1500, 80))
    yield "attention on short sequences", jax.nn.dot_product_attention, list(normal(3, 16, 128, 12, 64))
    for name, tokens, dtype in (("one token", 1, np.float32), ("one token in bf16", 1, jnp.bfloat16)):
        shapes = [(tokens, 896), (896,), *[(896, 4864), (2432, 896)] * 4]
        yield f"gated layers, {name}", gated_layers, [normal(*shape, dtype=dtype) for shape in shapes]
    shapes = [(384, 640), (640,), (640, 3456), (1728, 640)]
    yield "gated layer, 384 tokens", gated_layers, [normal(*shape) for shape in shapes]
    integers = [below(100, *shape, dtype=np.int8) for shape in ((384, 768), (768, 1536))]
    yield "int8 product", lambda a, b: jnp.matmul(a, b, preferred_element_type=jnp.int32), integers
    packed = [normal(2, 2048), below(100, 2048, 5504, dtype=np.int8), normal(5504)]
    yield "int8 weights", lambda x, weights, scales: x @ (weights * scales), packed
    yield "3x3 convolution", convolve("NCHW"), [normal(2, 96, 40, 40), normal(3, 3, 96, 96)]
    yield "strided convolution", convolve("NHWC", stride=2), [normal(8, 128, 128, 3), normal(5, 5, 3, 48)]
    yield "depthwise convolution", convolve("NHWC", groups=240), [normal(8, 28, 28, 240), normal(5, 5, 1, 240)]
    yield "power spectrum", lambda x: jnp.abs(jnp.fft.rfft(x)) ** 2, [normal(2000, 400)]
    yield "GRU in a scan", gru, [normal(300, 8, 96), normal(96, 288), normal(96, 288)]


def workloads() -> Iterator[Workload]:
    yield from along_rows()
    yield from elementwise_and_moving()
    yield from contractions()
    yield "loop of small steps", pendulums, [normal(8)]
