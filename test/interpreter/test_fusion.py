"""Plans that run in blocks or in an arena give what their ops give one at a time."""

import os
import subprocess
import sys

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import random_plans
from jax import lax

import hlokit


@pytest.mark.parametrize("seed", range(40))
def test_a_chain_gives_what_its_ops_give(seed):
    for got, want in zip(*random_plans.chain(seed), strict=True):
        np.testing.assert_allclose(got, want, rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize("seed", range(40))
def test_a_loop_gives_what_its_body_gives(seed):
    for got, want in zip(*random_plans.loop(seed), strict=True):
        np.testing.assert_allclose(got, want, rtol=1e-5, atol=1e-5)


@pytest.mark.parametrize("seed", range(16))
def test_a_short_loop_over_large_tensors_gives_what_its_body_gives(seed):
    for got, want in zip(*random_plans.loop(seed, is_large=True), strict=True):
        np.testing.assert_allclose(got, want, rtol=1e-3, atol=1e-3)


def test_the_rounds_of_a_hash_need_no_memory_but_the_result():
    def draw(seed):
        return jax.random.bits(jax.random.key(seed), (700, 900), "uint32")

    seed = np.uint32(5)
    (bits,) = hlokit.parse(jax.jit(draw).lower(seed).as_text()).run(seed, memory_limit=5 * 700 * 900)
    np.testing.assert_array_equal(bits, draw(seed))


def test_a_reduction_that_nothing_uses_is_not_run():
    text = """func.func @main(%x: tensor<1024xf32>, %zero: tensor<f32>) -> tensor<f32> {
      %wide = stablehlo.broadcast_in_dim %x, dims = [0] : (tensor<1024xf32>) -> tensor<1024x2xf32>
      %sums = stablehlo.reduce(%wide init: %zero) applies stablehlo.add across dimensions = [1]
        : (tensor<1024x2xf32>, tensor<f32>) -> tensor<1024xf32>
      return %zero : tensor<f32> }"""
    assert hlokit.parse(text).run(np.ones(1024, "float32"), np.float32(3), memory_limit=1024)[0] == 3


@pytest.mark.parametrize("seed", range(24))
def test_a_reduction_within_a_loop_sees_each_element_once(seed):
    rng = np.random.default_rng(seed)
    last, middle = rng.choice([2, 5, 33, 100, 192, 700, 1024, 1500, 9000]), rng.choice([1, 3, 8])
    shape = (200_000 // (last * middle) + rng.integers(2, 9), middle, last)
    dtype = rng.choice(["float32", "int32", "float64"])
    x = rng.integers(-5, 6, shape).astype(dtype)
    y = rng.integers(-3, 4, [size if rng.random() < 0.5 else 1 for size in shape]).astype(dtype)
    kind, axes = rng.choice(["sum", "sum", "max", "min"]), [(2,), (1, 2), (0,), (0, 1), (0, 1, 2)][seed % 5]

    def function(x, y):
        shifted = x - y
        return getattr(shifted * x, kind)(axes), *[shifted][: seed % 2]

    with jax.enable_x64():
        text = jax.jit(function).lower(x, y).as_text()
    for got, want in zip(hlokit.parse(text).run(x, y), function(x, y), strict=True):
        np.testing.assert_array_equal(got, want)


@pytest.mark.parametrize("length", [40, 768, 2500])
def test_equal_rows_have_equal_sums(length):
    x = np.tile(np.random.default_rng(0).standard_normal(length, "float32"), (300_000 // length, 1))
    (sums,) = hlokit.parse(jax.jit(lambda x: jnp.exp(x).sum(-1)).lower(x).as_text()).run(x)
    assert len(set(sums)) == 1


def test_any_number_of_threads_gives_the_same_bits():
    def digest(threads):
        environment = {**os.environ, "HLOKIT_THREADS": str(threads)}
        return subprocess.check_output([sys.executable, random_plans.__file__], env=environment)

    assert digest(1) == digest(5)


def attention(q):
    return jax.nn.dot_product_attention(q, q, q, is_causal=True)


def two_layers_with_one_mask(q):
    keeps = jnp.tri(q.shape[1], dtype=bool)
    for _ in range(2):
        weights = jax.nn.softmax(jnp.where(keeps, jnp.einsum("bqhd,bkhd->bhqk", q, q), -1e30))
        q = jnp.einsum("bhqk,bkhd->bqhd", weights, q)
    return q


@pytest.mark.parametrize("is_raised", [False, True])
@pytest.mark.parametrize("function", [attention, two_layers_with_one_mask])
def test_attention_never_holds_all_scores_or_its_whole_mask(function, is_raised):
    tokens = 4100
    q = np.random.default_rng(0).standard_normal((1, tokens, 2, 4), "float32")
    module = hlokit.parse(jax.jit(function).lower(q).as_text())
    if is_raised:
        module = module.transform("hlokit-raise-composites")
        assert module.composites()
    (result,) = module.run(q, memory_limit=tokens**2 // 2)
    # Under a causal mask, the first tokens do not depend on the rest.
    (start,) = hlokit.parse(jax.jit(function).lower(q[:, :200]).as_text()).run(q[:, :200])
    np.testing.assert_allclose(result[:, :200], start, rtol=1e-4, atol=1e-5)
    if function is attention:
        scores = np.exp(np.einsum("hd,khd->hk", q[0, -1], q[0]) / 2)
        last = np.einsum("hk,khd->hd", scores / scores.sum(-1, keepdims=True), q[0])
        np.testing.assert_allclose(result[0, -1], last, rtol=1e-3, atol=1e-4)


def test_a_block_that_exceeds_the_memory_limit_is_an_error():
    x = np.ones((64, 8192), "float32")
    module = hlokit.parse(jax.jit(lambda x: (8192 * np.e * jax.nn.softmax(x)).sum(-1)).lower(x).as_text())
    np.testing.assert_allclose(module.run(x, memory_limit=x.nbytes // 4)[0], 8192 * np.e, rtol=1e-5)
    with pytest.raises(hlokit.Error, match="exceeds the memory limit of 4096 bytes"):
        module.run(x, memory_limit=4096)


def test_rows_with_their_own_indices(compare_with_xla):
    def loss(logits, labels):
        return jnp.take_along_axis(jax.nn.log_softmax(logits), labels[..., None], -1).sum()

    rng = np.random.default_rng(0)
    logits, labels = rng.standard_normal((3, 37, 2000), "float32"), rng.integers(0, 2000, (3, 37))
    compare_with_xla(jax.value_and_grad(loss), logits, labels, tolerance=1e-5)


def test_extremes_of_long_rows_with_ties_and_nans(compare_cases):
    rng = np.random.default_rng(0)
    x = rng.integers(-40, 40, (12, 333)).astype("float32")
    x[0], x[1], x[2, [70, 200]], x[3, -1], x[4, 0] = -np.inf, np.inf, np.nan, 99, 99

    def last_argmax(x):
        def later(a, b):
            keeps = (a[0] > b[0]) | ((a[0] == b[0]) & (a[1] > b[1]))
            return lax.select(keeps, a[0], b[0]), lax.select(keeps, a[1], b[1])

        return lax.reduce((x, lax.broadcasted_iota("int32", x.shape, 1)), (np.int32(-99), np.int32(-1)), later, [1])

    whole = np.nan_to_num(x[2:]).astype("int32")
    cases = [(lambda x: (x.argmax(1), x.argmin(1), x.T.argmax(0), lax.top_k(x, 9)), [y]) for y in (x, whole)]
    compare_cases([*cases, (last_argmax, [whole]), (lambda x: x.argmax(1), [x.astype(jnp.bfloat16)])])


def test_reductions_of_tall_matrices(compare_cases):
    rng = np.random.default_rng(0)

    def reductions(x):
        return x.sum(-2), (x * x).sum(-2), (x * x).sum(), (x + 1).max(-2), (-x).min(), x.max(-1), x.min(-1)

    shapes = (50_001, 3), (2, 3001, 50), (300, 1100)
    compare_cases([(reductions, [rng.integers(-9, 9, shape).astype("float32")]) for shape in shapes])


def test_the_extremes_of_floats_know_signed_zeros_and_nans():
    x = np.float32([[-0.0, 0.0], [-0.0, -1], [-2, -1], [1, 2], [np.nan, 1], [-np.nan, -1], [-np.nan, np.inf]])
    x = np.tile(x, 50)
    largest, smallest = hlokit.parse(jax.jit(lambda x: (x.max(1), x.min(1))).lower(x).as_text()).run(x)
    assert list(map(str, largest)) == ["0.0", "-0.0", "-1.0", "2.0", "nan", "nan", "nan"]
    assert list(map(str, smallest)) == ["-0.0", "-1.0", "-2.0", "1.0", "nan", "nan", "nan"]


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("length", [3, 16, 17, 45, 100])
def test_an_extreme_is_found_at_any_position(dtype, length):
    rng = np.random.default_rng(length)
    x = rng.standard_normal((24, length)).astype(dtype)
    x[range(24), rng.integers(0, length, 24)] = [np.nan, -np.nan, np.inf, -np.inf, 9, -9] * 4
    with jax.enable_x64():
        text = jax.jit(lambda x: (x.max(1), x.min(1), (-abs(x)).max(1), abs(x).min(1))).lower(x).as_text()
    expected = x.max(1), x.min(1), (-abs(x)).max(1), abs(x).min(1)
    np.testing.assert_array_equal(hlokit.parse(text).run(x), expected)


def test_threads_share_a_scatter_of_rows(compare_with_xla):
    rng = np.random.default_rng(0)
    table, rows = rng.integers(-9, 9, (101, 64)), rng.integers(-9, 9, (2000, 64))
    compare_with_xla(lambda t, i, r: t.at[i].add(r), table, rng.integers(-150, 150, 2000), rows)
