"""The interpreter beside jaxlib's reference interpreter and XLA, on whole networks and on single kinds of work."""

import math
import statistics
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import jax
import jax.extend
import jax.numpy as jnp
import numpy as np
from harness import Row, best_in_turns, best_time, run_tool
from jax import lax
from jax.interpreters import mlir
from jaxlib import xla_client
from jaxlib.mlir import ir
from jaxlib.mlir.dialects import stablehlo
from workloads import Workload, causal_attention, workloads

import hlokit


@dataclass(frozen=True)
class Model:
    name: str
    text: str
    inputs: list[np.ndarray]


def make_model(name: str, function: Callable[..., jax.Array], shapes: list[tuple[int, ...]]) -> Model:
    """The first shape is the data's, and the others are the weights'."""
    rng = np.random.default_rng(0)
    inputs = [rng.standard_normal(shape, np.float32) for shape in shapes]
    for weight in inputs[1:]:
        weight /= math.sqrt(weight.size / weight.shape[-1])
    return Model(name, jax.jit(function).lower(*inputs).as_text(), inputs)


def transformer(layers: int, tokens: int, width: int, heads: int) -> Model:
    def normalize(x: jax.Array, scale: jax.Array) -> jax.Array:
        centred = x - x.mean(-1, keepdims=True)
        return centred * lax.rsqrt((centred * centred).mean(-1, keepdims=True) + 1e-5) * scale

    def forward(x: jax.Array, *weights: jax.Array) -> jax.Array:
        for first in range(0, len(weights), 7):
            scale1, qkv, out, scale2, up, bias, down = weights[first : first + 7]
            q, k, v = (part.reshape(tokens, heads, -1) for part in jnp.split(normalize(x, scale1) @ qkv, 3, -1))
            scores = jnp.einsum("qhd,khd->hqk", q, k) / math.sqrt(width // heads)
            attention = jax.nn.softmax(jnp.where(jnp.tri(tokens, dtype=bool), scores, -1e30))
            x = x + jnp.einsum("hqk,khd->qhd", attention, v).reshape(tokens, width) @ out
            x = x + jax.nn.gelu(normalize(x, scale2) @ up + bias) @ down
        return x

    hidden = 4 * width
    layer = [(width,), (width, 3 * width), (width, width), (width,), (width, hidden), (hidden,), (hidden, width)]
    name = f"transformer, {layers} x width {width}, {tokens} tokens"
    return make_model(name, forward, [(tokens, width), *layer * layers])


def convolutions(images: int) -> Model:
    def forward(x: jax.Array, *weights: jax.Array) -> jax.Array:
        for kernel, bias in zip(weights[::2], weights[1::2], strict=True):
            x = lax.conv_general_dilated(x, kernel, (1, 1), "SAME", dimension_numbers=("NHWC", "HWIO", "NHWC"))
            x = lax.reduce_window(jax.nn.relu(x + bias), -jnp.inf, lax.max, (1, 2, 2, 1), (1, 2, 2, 1), "VALID")
        return x

    weights = [shape for a, b in ((3, 64), (64, 128), (128, 256)) for shape in ((3, 3, a, b), (b,))]
    return make_model(f"3x3 convolutions and pooling, {images} images", forward, [(images, 64, 64, 3), *weights])


def expect_same(ours: np.ndarray, theirs: np.ndarray) -> None:
    np.testing.assert_allclose(ours, theirs, rtol=1e-3, atol=1e-3 * np.abs(theirs).max())


def against_reference(model: Model) -> Row:
    """Both start from a parsed module, so our time includes planning."""
    results = []
    with mlir.make_ir_context(), ir.Location.unknown():
        module = ir.Module.parse(model.text)
        arguments = [ir.DenseElementsAttr.get(x) for x in model.inputs]
        theirs = best_time(lambda: results.extend(stablehlo.eval_module(module, arguments)), repeats=1)
        expect_same(hlokit.parse(model.text).run(*model.inputs)[0], np.array(results[0]))
    unplanned = [hlokit.parse(model.text) for _ in range(10)]
    modules = iter(unplanned)
    ours = best_time(lambda: next(modules).run(*model.inputs), repeats=len(unplanned))
    return Row(f"Run once: {model.name}", ours, theirs, "eval_module")


def against_xla(model: Model) -> Iterator[Row]:
    backend = jax.extend.backend.get_backend("cpu")
    devices = xla_client.DeviceList(tuple(backend.devices()[:1]))
    on_device = jax.block_until_ready([jax.device_put(x) for x in model.inputs])

    def load_in_xla() -> Callable[[], np.ndarray]:
        executable = backend.compile_and_load(model.text, devices, xla_client.CompileOptions())
        return lambda: np.asarray(executable.execute(on_device)[0])

    def load_in_hlokit() -> Callable[[], np.ndarray]:
        module = hlokit.parse(model.text)
        return lambda: module.run(*model.inputs)[0]

    first = best_in_turns(lambda: load_in_hlokit()(), lambda: load_in_xla()(), 3)
    yield Row(f"Text to first result: {model.name}", *first, "XLA")

    ours, theirs = load_in_hlokit(), load_in_xla()
    expect_same(ours(), theirs())
    yield Row(f"Steady state: {model.name}", *best_in_turns(ours, theirs, 10), "XLA")


def largest_live_bytes(text: str) -> int:
    """The most that the values computed by @main take at once, when its ops run in order."""

    def size(value: ir.Value) -> int:
        tensor = ir.RankedTensorType(value.type)
        return math.prod(tensor.shape) * math.ceil(tensor.element_type.width / 8)

    with mlir.make_ir_context():
        module = ir.Module.parse(text)
        live: set[ir.Value] = set()
        largest = 0
        for op in reversed(list(module.body.operations[0].regions[0].blocks[0].operations)):
            live |= {value for value in op.operands if not isinstance(value, ir.BlockArgument)}
            largest = max(largest, sum(map(size, live)))
            live -= set(op.results)
        return largest


def peak_memory(model: Model) -> Row:
    """Of the whole process, with its code."""
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, "model.mlir")
        program.write_text(model.text)
        ours = run_tool("hlokit", "run", program, "--random").peak_megabytes
    bound = (sum(x.nbytes for x in model.inputs) + 2 * largest_live_bytes(model.text)) / 2**20
    return Row(f"Peak memory: {model.name}", ours, bound, "weights + twice the live values", "MB")


def race(workload: Workload) -> Row:
    name, function, arguments = workload
    compiled = jax.jit(function).lower(*arguments)
    module, in_xla, on_device = hlokit.parse(compiled.as_text()), compiled.compile(), jax.device_put(arguments)
    for ours, theirs in zip(module.run(*arguments), jax.tree.leaves(in_xla(*on_device)), strict=True):
        # XLA leaves out roundings to bf16 that the program asks for.
        tolerance = 0.05 if ours.dtype == jnp.bfloat16 else 1e-3
        expected = np.asarray(theirs, float)
        np.testing.assert_allclose(ours.astype(float), expected, rtol=0, atol=tolerance * np.abs(expected).max())
    sides = (lambda: module.run(*arguments)), (lambda: jax.block_until_ready(in_xla(*on_device)))
    # Several runs in a row, since the threads of each side stay awake for a while after it.
    times = [[best_time(side) for side in sides] for _ in range(8)]
    return Row(f"Workload: {name}", min(each for each, _ in times), min(each for _, each in times), "XLA")


def all_workloads() -> Iterator[Row]:
    found = [race(workload) for workload in workloads()]
    yield from found
    ours = statistics.geometric_mean(row.ours for row in found)
    theirs = statistics.geometric_mean(row.reference for row in found)
    yield Row(f"Geometric mean of the {len(found)} workloads", ours, theirs, "XLA")


def long_attention(is_raised: bool) -> Row:
    """Of the whole process, beside the scores that an op at a time would hold."""
    heads, tokens = 8, 16384
    operand = jax.ShapeDtypeStruct((heads, tokens, 64), np.float32)
    module = hlokit.parse(jax.jit(causal_attention).lower(operand, operand, operand).as_text())
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, "attention.mlir")
        program.write_text((module.transform("hlokit-raise-composites") if is_raised else module).text())
        ours = run_tool("hlokit", "run", program, "--random").peak_megabytes
    name = f"Peak memory: {'raised' if is_raised else 'unraised'} attention, {tokens:,} tokens, {heads} heads"
    return Row(name, ours, heads * tokens**2 * 4 / 2**20, "its scores", "MB")


def rows() -> Iterator[Row]:
    yield from all_workloads()
    yield from map(long_attention, (False, True))
    for layers in (1, 10):
        yield against_reference(transformer(layers, tokens=16, width=32, heads=4))
    for model in (transformer(1, 128, 768, 12), transformer(10, 128, 768, 12), convolutions(4), convolutions(40)):
        yield from against_xla(model)
    for model in (transformer(1, 512, 768, 12), transformer(10, 512, 768, 12), convolutions(16), convolutions(160)):
        yield peak_memory(model)
