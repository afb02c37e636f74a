"""`hlokit.diff`: what it tells apart, what it lets pass, and where it says that programs part."""

from functools import partial
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax
from jax.nn import gelu, relu, softmax

import hlokit

TRANSFORMER = (Path(__file__).resolve().parents[2] / "examples/transformer.mlir").read_text()
B, T, S = jax.export.symbolic_shape("b, t, s")


def of(*shape, dtype="f4"):
    return jax.ShapeDtypeStruct(shape, dtype)


def export(function, *arguments):
    return hlokit.parse(jax.export.export(jax.jit(function, keep_unused=True))(*arguments).mlir_module())


def diff(f, g, *arguments, **options):
    return hlokit.diff(export(f, *arguments), export(g, *arguments), **options)


def banded(width, x):
    gap = jnp.arange(x.shape[0])[:, None] - jnp.arange(x.shape[0])
    return jnp.where(abs(gap) < width, 1.0, 0.0) @ x


def normalized(activation, x, mean, variance, weight):
    return activation((x - mean) * lax.rsqrt(variance + 1e-5)) @ weight


def masked(factor, x):
    return jnp.where(jnp.tri(16, dtype=bool), x * factor, -1e30)


def switch(last, i, x):
    return lax.switch(i, [*(partial(jnp.add, n) for n in range(11)), partial(jnp.add, last)], x)


def routed(scores, x):
    return x * jnp.argmax(scores, -1)[:, None]


X, HALF, INDICES = of(16, 16), of(64, 64, dtype=jnp.bfloat16), of(16, dtype="i4")

DIFFERENT = {
    "a distant clamp": (lambda x: x, lambda x: jnp.minimum(x, 1e6), X),
    "a strict comparison": (lambda x: x > 0.3, lambda x: x >= 0.3, X),
    "a hundredth of a percent": (jnp.tanh, lambda x: jnp.tanh(x) * 1.0001, X),
    "one percent in bf16": (jnp.sin, lambda x: (jnp.sin(x.astype("f4")) * 1.01).astype(x.dtype), HALF),
    "a scale behind noise": (lambda x, w: x @ w @ w, lambda x, w: x @ w @ w * 1.01, HALF, HALF),
    "precision that is lost": (lambda x: x * 3, lambda x: x.astype(jnp.bfloat16).astype("f4") * 3, X),
    "a tiny epsilon": (lambda x: x / (abs(x) + 1e-12), lambda x: x / (abs(x) + 1e-9), X),
    "scores beside a mask": (partial(masked, 2), partial(masked, 2.02), X),
    "the last row of a table": (lambda t, i: t[i], lambda t, i: t[jnp.minimum(i, 49998)], of(50000, 2), INDICES),
    "one special token": (lambda i: i, lambda i: jnp.where(i == 31999, 0, i), of(64, dtype="i4")),
    "ties": (lambda x: x.argmax(1), lambda x: 15 - x[:, ::-1].argmax(1), X),
    "overflow": (lambda i: i, lambda i: i * 4 // 4, INDICES),
    "the twelfth branch": (partial(switch, 11), partial(switch, 12), of(dtype="i4"), X),
    "two flags": (lambda p, q: p & q, lambda p, q: p, of(dtype=bool), of(dtype=bool)),
    "a branch on data": (lambda x: x, lambda x: lax.cond(x.max() < 0, lambda: -x, lambda: x), X),
    "a long window": (partial(banded, 512), partial(banded, 1 << 30), of(T, 2)),
    "odd sizes": (lambda x: x.sum() * (x.shape[0] // 2 * 2), lambda x: x.sum() * x.shape[0], of(T)),
    "sizes that go together": (
        lambda q, k, mask: (q @ k.T * mask).sum() / q.shape[0],
        lambda q, k, mask: (q @ k.T * mask).sum() / k.shape[0],
        *(of(T, 4), of(S, 4), of(T, S)),
    ),
    "behind a variance": (partial(normalized, relu), partial(normalized, abs), X, of(16), of(16), X),
    "behind a factorization": (lambda a: jnp.linalg.cholesky(a), lambda a: jnp.linalg.cholesky(a).T, X),
    "a counted loop": (
        lambda n, x: lax.fori_loop(0, n, lambda _, y: y + 1, x),
        lambda n, x: lax.fori_loop(1, n, lambda _, y: y + 1, x),
        *(of(dtype="i4"), X),
    ),
}

ALIKE = {
    "a sum that cancels": (lambda x: (x - x.mean()).sum(), lambda x: (x.T - x.T.mean()).sum(), of(128, 128)),
    "a sum in bf16": (lambda x: x.sum(), lambda x: x.sum(1).sum(), HALF),
    "softmax in bf16": (softmax, lambda x: softmax(x.astype("f4")).astype(x.dtype), HALF),
    "sigmoid by tanh": (jax.nn.sigmoid, lambda x: 0.5 + 0.5 * jnp.tanh(x / 2), X),
    "gelu by erf": (partial(gelu, approximate=False), lambda x: x * (1 + lax.erf(x * 0.5**0.5)) / 2, X),
    "a rounded reciprocal": (lambda x: x / 3, lambda x: x * (1 / 3), HALF),
    "near ties": (lambda a, b, c: routed(a + b + c, a), lambda a, b, c: routed(a + (b + c), a), *[HALF] * 3),
    "rounding down": (lambda x: jnp.floor(x / 7), lambda x: jnp.floor(x * (1 / 7)), of(256, 256)),
    "logarithms": (lambda x, y: jnp.log(x) + jnp.log(y), lambda x, y: jnp.log(x * y), X, X),
    "sizes in a ratio": (lambda x, y: x.sum() + y.sum(), lambda x, y: y.sum() + x.sum(), of(B), of(2 * B)),
    "a size with a minimum": (lambda x: x[:20], lambda x: x[:20] * 1, of(*jax.export.symbolic_shape("n + 20"))),
}  # fmt: skip


@pytest.mark.parametrize("name", DIFFERENT)
def test_it_tells_apart(name):
    result = diff(*DIFFERENT[name])
    assert result.differs and not result, result.report


@pytest.mark.parametrize("name", ALIKE)
def test_it_lets_pass_with_any_seed(name):
    f, g, *arguments = ALIKE[name]
    first, second = export(f, *arguments), export(g, *arguments)
    for seed in range(3):
        result = hlokit.diff(first, second, seed=seed)
        assert result, result.report


def test_random_sums_agree_in_any_order_and_not_without_a_term():
    rng = np.random.default_rng(0)

    def total(order, type):
        lines = [f"%s{n + 1} = stablehlo.add %s{n}, %x{i} : {type}" for n, i in enumerate(order[1:])]
        body = "\n".join(lines).replace("%s0,", f"%x{order[0]},")
        arguments = ", ".join(f"%x{i}: {type}" for i in range(8))
        return hlokit.parse(f"func.func @main({arguments}) -> {type} {{ {body} return %s{len(lines)} : {type} }}")

    for seed in range(40):
        type = f"tensor<{rng.choice([1, 3, 40, 2000])}x{rng.choice(['f64', 'f32', 'f16', 'bf16', 'complex<f32>'])}>"
        first, order = total(range(8), type), rng.permutation(8)
        assert hlokit.diff(first, total(order, type), seed=seed), (type, seed)
        assert hlokit.diff(first, total(order[1:], type), seed=seed).differs, (type, seed)


def test_the_report_is_an_object():
    result = diff(relu, jax.nn.relu6, X)
    assert [trial.description for trial in result.trials] == ["ordinary values", "large values"]
    (x,), (verdict,) = result.inputs, result.trials[-1].results
    assert verdict.outside == (x > 6).sum() and verdict.largest_error == x.max() - 6
    assert result.in_first is None and result.in_second.op == "stablehlo.minimum"
    assert diff(relu, jax.nn.relu6, X, inputs=[np.ones((16, 16), "f4")])
    assert diff(relu, jax.nn.relu6, X, atol=1e9)


def test_nan_neither_agrees_nor_differs():
    result = diff(lambda x: x * jnp.nan, lambda x: x + jnp.nan, X)
    assert not result.agrees and not result.differs


def test_errors_of_either_program_are_raised():
    unknown = """func.func @main(%x: tensor<16x16xf32>) -> tensor<16x16xf32> {
      %0 = stablehlo.custom_call @unknown(%x) : (tensor<16x16xf32>) -> tensor<16x16xf32>
      return %0 : tensor<16x16xf32> }"""
    for pair in ((export(relu, X), hlokit.parse(unknown)), (hlokit.parse(unknown), export(relu, X))):
        with pytest.raises(hlokit.Error, match="no kernel for the target 'unknown'"):
            hlokit.diff(*pair)


def test_made_up_inputs_pass_guards():
    guarded = hlokit.parse("""func.func private @guard(%ok: tensor<i1>) { return }
    func.func @main(%i: tensor<i32>) -> tensor<i32> {
      %low = stablehlo.constant dense<500> : tensor<i32>
      %high = stablehlo.constant dense<510> : tensor<i32>
      %0 = stablehlo.compare GE, %i, %low : (tensor<i32>, tensor<i32>) -> tensor<i1>
      %1 = stablehlo.compare GT, %high, %i : (tensor<i32>, tensor<i32>) -> tensor<i1>
      %2 = stablehlo.and %0, %1 : tensor<i1>
      func.call @guard(%2) {hlokit.guard = "out of range"} : (tensor<i1>) -> ()
      return %i : tensor<i32> }""")
    assert hlokit.diff(guarded, guarded)


@pytest.mark.parametrize(
    ("old", "new", "op", "composite"),
    [
        ("stablehlo.rsqrt", "stablehlo.sqrt", "stablehlo.sqrt", "hlokit.rms_norm"),
        ("stablehlo.sine", "stablehlo.tanh", "stablehlo.tanh", None),
    ],
)
def test_the_place_is_found_in_a_raised_program(old, new, op, composite):
    original = hlokit.parse(TRANSFORMER)
    changed = hlokit.parse(original.transform("hlokit-raise-composites").text().replace(old, new))
    result = hlokit.diff(original, changed)
    assert (result.in_first.op, result.in_second.op) == (old, op), result.report
    assert [name.split()[0] for name in result.in_second.within] == ([composite] if composite else [])


def test_the_place_is_behind_a_harmless_rewrite_and_inside_a_loop():
    def run(scale, step, x):
        return lax.fori_loop(0, 6, step, scale(x))

    first = partial(run, lambda x: x / jnp.sqrt(x * x + 1), lambda i, x: x + i)
    second = partial(run, lambda x: x * lax.rsqrt(x * x + 1), lambda i, x: x + jnp.minimum(i * 1.0, 3.5))
    place = diff(first, second, X).in_second
    assert (place.op, place.within) == ("stablehlo.minimum", ("round 5 of a loop",))
