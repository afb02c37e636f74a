"""Shape refinement beside jaxlib's, and beside parsing for the passes that jaxlib does not offer."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
from harness import Row, best_time
from jax import export
from jax._src.lib import _jax

import hlokit

STATIC = "stablehlo-refine-shapes,stablehlo-canonicalize-dynamism,stablehlo-check-shape-assertions"


def mish(x: jax.Array) -> jax.Array:
    return x * jnp.tanh(jax.nn.softplus(x))


def model(layers: int, x: jax.Array) -> jax.Array:
    for _ in range(layers):
        x = mish(jax.nn.softmax(x @ x.mT) @ x - x.mean(1, keepdims=True))
    return x


def rows() -> Iterator[Row]:
    shape = jax.ShapeDtypeStruct(export.symbolic_shape("b, t, 16"), np.float32)
    for layers in (30, 300):
        text = export.export(jax.jit(partial(model, layers)))(shape).mlir_module()
        bridged = hlokit.parse(text).transform("stablehlo-refine-arguments{types=tensor<2x8x16xf32>}").text()
        yield Row(
            f"Parse, refine and write {layers} layers",
            best_time(lambda bridged=bridged: hlokit.parse(bridged).transform(STATIC).serialize("1.9.0")),
            best_time(partial(_jax.mlir.refine_polymorphic_shapes, bridged.encode(), True, True)),
            "jaxlib",
        )
        with tempfile.TemporaryDirectory() as folder:
            pattern = Path(folder, "acme.mish.mlir")
            pattern.write_text(jax.jit(mish).lower(np.float32([1, 2, 3])).as_text())
            static = hlokit.parse(bridged).transform(STATIC)
            yield Row(
                f"Raise a user's pattern in {layers} layers",
                best_time(partial(static.transform, f"hlokit-raise-composites{{patterns={pattern} only=acme.mish}}")),
                best_time(partial(hlokit.parse, static.text())),
                "parsing",
            )
