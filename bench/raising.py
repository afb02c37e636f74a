"""The time to raise a decoder, with all operations sought, beside the time to parse it."""

import runpy
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import jax
import jax.numpy as jnp
from harness import Row, best_in_turns
from jax import Array, lax, nn

import hlokit

DECODER = runpy.run_path(str(Path(__file__).resolve().parent.parent / "examples/export_transformer.py"))


def standardized(x: Array, axes: tuple[int, ...]) -> Array:
    centred = x - x.mean(axes, keepdims=True)
    return centred * lax.rsqrt((centred * centred).mean(axes, keepdims=True) + 1e-5)


def layer_of_all(x: Array, tokens: Array, table: Array, cache: Array, gain: Array, w: Array) -> Array:
    """No model has such a layer: it applies each operation of the catalogue. x is [batch, time, width]."""
    x = DECODER["rms_norm"](x + table[tokens], gain) @ w
    q = DECODER["rotate"](x, jnp.cos(gain), jnp.sin(gain))
    k = cache.at[:, tokens[0]].set(x)
    x = standardized(nn.softmax(q @ k.mT / 8) @ k, (2,)) * gain + gain
    for activation in (nn.gelu, nn.silu, nn.hard_swish, nn.leaky_relu, lambda y: y * nn.sigmoid(1.702 * y)):
        x = activation(x @ w)
    x = standardized(x.reshape(*x.shape[:2], 4, -1), (1, 3)).reshape(x.shape) * gain + gain
    x = lax.reduce_window(x @ w, 0.0, lax.add, (1, 2, 1), (1, 2, 1), "VALID") / 2
    x = jax.image.resize(x @ w, (len(x), 2 * x.shape[1], x.shape[2]), "nearest") @ w
    x = x * lax.rsqrt(jnp.maximum((x * x).sum(-1, keepdims=True), 1e-12))
    x = (jnp.clip(jnp.round(x @ w / 0.05), -127, 127).astype("i1").astype("f4") * 0.05) @ w
    return nn.log_softmax(x) + lax.top_k(x, 2)[0].sum(-1, keepdims=True) + x.argmax(-1, keepdims=True)


def export_all(layers: int) -> str:
    def model(x: Array, *rest: Array) -> Array:
        for _ in range(layers):
            x = layer_of_all(x, *rest)
        return x

    floats = [jnp.ones(shape) for shape in ((100, 64), (2, 32, 64), (64,), (64, 64))]
    return jax.jit(model).lower(jnp.ones((2, 16, 64)), jnp.ones((2, 16), "i4"), *floats).as_text()


def measure(text: str, layers: int, operations: int) -> tuple[float, float, int]:
    """The seconds to raise and to parse, and the number of decompositions. Raising includes a copy of the module."""
    module = hlokit.parse(text)
    found = [each for outer in hlokit.raise_composites(module).composites() for each in outer.walk()]
    counts = Counter(each.name for each in found if each.name.startswith("hlokit."))
    if len(counts) != operations or min(counts.values()) < layers:
        raise RuntimeError(f"not everything was raised: {counts}")
    raising, parsing = best_in_turns(lambda: hlokit.raise_composites(module), lambda: hlokit.parse(text), 10)
    return raising, parsing, len({each.decomposition for each in found})


def rows() -> Iterator[Row]:
    small, small_parsing, small_count = measure(DECODER["export"](48), 48, 5)
    large, large_parsing, large_count = measure(DECODER["export"](480), 480, 5)
    dense, dense_parsing, _ = measure(export_all(48), 48, 21)
    yield Row("Raise a decoder of 48 layers", small, small_parsing, "parsing it")
    yield Row("Raise 48 layers that each hold all 21 operations", dense, dense_parsing, "parsing them")
    yield Row("Raise a decoder of 480 layers", large, large_parsing, "parsing it")
    yield Row("Raise a decoder of 480 layers", large, small, "48 layers")
    yield Row("Parse a decoder of 480 layers", large_parsing, small_parsing, "48 layers")
    yield Row("Decompositions of 480 layers", large_count, small_count, "48 layers", "functions")
