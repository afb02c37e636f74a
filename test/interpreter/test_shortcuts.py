"""Loops and copies that are chosen for speed give exactly what the plain ones would."""

import os
import subprocess
import sys
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax

import hlokit


def run(function, *arguments, **options):
    with jax.enable_x64():
        text = jax.jit(function, keep_unused=True).lower(*arguments).as_text()
    return hlokit.parse(text).run(*arguments, **options)


def expect_as_xla(function, *arguments):
    with jax.enable_x64():
        expected = jax.tree.leaves(jax.jit(function)(*arguments))
    for got, want in zip(run(function, *arguments), expected, strict=True):
        np.testing.assert_array_equal(got, want, strict=True)


@pytest.mark.parametrize("dtype", ["int32", "uint32"])
def test_integers_divide_exactly_by_tensors_and_by_scalars(dtype):
    rng, limits = np.random.default_rng(0), np.iinfo(dtype)
    edges = np.array([0, 1, 2, 3, 7, 49, 641, -1, -2, -7, limits.max, limits.max - 1, limits.min]).astype(dtype)
    divisors = np.concatenate(
        [edges, rng.integers(limits.min, limits.max, 40, dtype) >> rng.integers(0, 31, 40, dtype)]
    )
    random = rng.integers(limits.min, limits.max, (len(divisors), 100), dtype)
    multiples = random // np.maximum(divisors[:, None], 1) * divisors[:, None]
    x = np.hstack([random, multiples, multiples - 1, multiples + 1, np.tile(edges, (len(divisors), 1))])

    def divide(x, by):
        return lax.div(x, jnp.broadcast_to(by, x.shape)), lax.rem(x, jnp.broadcast_to(by, x.shape))

    expect_as_xla(divide, x, divisors[:, None])
    expect_as_xla(divide, x, np.repeat(divisors[:, None], x.shape[1], 1))


@pytest.mark.parametrize("scalars", range(7))
def test_a_product_is_rounded_before_it_is_added(scalars):
    rng = np.random.default_rng(scalars)
    a, b, c = (rng.standard_normal(() if scalars >> i & 1 else 777, "float32") for i in range(3))

    def function(a, b, c):
        return a * b + c, c + b * c, (c - a) / b + a * a, b / (a - b)

    for got, want in zip(run(function, a, b, c), function(a, b, c), strict=True):
        np.testing.assert_array_equal(got, want)


@pytest.mark.parametrize("dtype", ["int8", "uint8", "int16", "uint16"])
def test_narrow_integers_wrap_and_keep_their_sign(dtype):
    a, b = np.random.default_rng(0).integers(0, 1 << 16, (2, 333)).astype(dtype)
    expect_as_xla(lambda a, b: (a + b, a - b, a & b, a | b, a ^ b, lax.max(a + b, b), lax.min(a, b), a * b), a, b)


@pytest.mark.parametrize("counts", [(13, 19), (0, 32), (32, 0), (5, 5), (40, 3)])
def test_shifts_both_ways_by_scalars(counts):
    x = np.random.default_rng(0).integers(0, 1 << 32, 100, "uint32")
    expect_as_xla(lambda x, left, right: x << left | x >> right, x, *np.uint32(counts))


@pytest.mark.parametrize("count", [0, 1, 13, 31, 32, 33, 40, 2**32 - 8])
def test_rotations_at_and_beyond_the_width(count):
    x, y = np.random.default_rng(0).integers(0, 1 << 32, (2, 100), "uint32")

    def function(x, y, left, lefts):
        def rotate(left):
            return lax.shift_left(x, left) | lax.shift_right_logical(x, 32 - left)

        constant = x << np.uint32(count) | x >> np.uint32((32 - count) % 2**32)
        return rotate(left), y ^ rotate(lefts), rotate(left) ^ y, constant, x + y + left, x + (y + lefts)

    expect_as_xla(function, x, y, np.uint32(count), np.uint32(count) + np.arange(100, dtype="uint32") % 3)


@pytest.mark.parametrize("dtype", [jnp.float16, jnp.bfloat16])
def test_every_narrow_float_converts_and_rounds_to_even(dtype):
    codes = np.arange(1 << 16, dtype="uint16").view(dtype)
    (wide,) = run(lambda x: x.astype("float32"), codes)
    with np.errstate(all="ignore"):
        np.testing.assert_array_equal(wide, codes.astype("float32"))
        ties = wide / 2 + np.roll(wide, -1) / 2
        x = np.concatenate([wide, ties, np.nextafter(ties, 0), np.nextafter(ties, np.inf), [65520, 3.4e38]], dtype="f")
        expected = x.astype(dtype).astype("float32")
    for got in run(lambda x: (x.astype(dtype), (-x).astype(dtype).astype("float32") * -1), x):
        np.testing.assert_array_equal(got.astype("float32"), expected)


@pytest.mark.parametrize("function", [lax.exp, lax.log, lax.logistic])
def test_a_result_does_not_depend_on_unusual_neighbours(function):
    rng = np.random.default_rng(0)
    x = rng.uniform(-86, 86, 20_000).astype("float32")
    x = np.exp(x) if function is lax.log else x
    mixed = np.where(np.arange(x.size) % 100, x, np.nan)
    (alone,), (among,) = run(function, x), run(function, mixed)
    np.testing.assert_array_equal(among, np.where(np.isnan(mixed), np.nan, alone))


@pytest.mark.parametrize("dtype", ["uint8", "uint16", "float32", "float64", "complex128"])
def test_transposes_around_the_sides_of_tiles(dtype):
    rng, sides = np.random.default_rng(0), (3, 4, 7, 8, 15, 16, 37)
    xs = [rng.integers(0, 200, (2, rows, columns)).astype(dtype) for rows in sides for columns in sides]
    for got, x in zip(run(lambda *xs: [each.swapaxes(1, 2) for each in xs], *xs), xs, strict=True):
        np.testing.assert_array_equal(got, x.swapaxes(1, 2))
    for axes in (1, 2, (1, 2)):
        turned = run(lambda *xs, axes=axes: [jnp.flip(each, axes).swapaxes(1, 2) for each in xs], *xs)
        for got, x in zip(turned, xs, strict=True):
            np.testing.assert_array_equal(got, np.flip(x, axes).swapaxes(1, 2))


@pytest.mark.parametrize("seed", range(20))
def test_copies_of_many_short_dimensions(seed):
    rng = np.random.default_rng(seed)
    dtype = rng.choice(["bool", "uint8", "float16", "float32", "float64", "complex64"])
    shape = [rng.choice([200, 5000]), *rng.integers(2, 6, 4)]
    x, order = rng.integers(0, 100, shape).astype(dtype), rng.permutation(5)
    expect_as_xla(lambda x: (x.transpose(order), x[:, ::-1, 1:], jnp.broadcast_to(x[:, :, :1], shape)), x)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_sums_and_products_of_rows_around_the_lengths_of_vectors(dtype):
    rng = np.random.default_rng(0)
    xs = [rng.choice([-2, -1, -0.5, 0.5, 1, 2], (5, length)).astype(dtype) for length in range(1, 101)]
    expect_as_xla(lambda *xs: [(x.sum(1), x.prod(1)) for x in xs], *xs)
    zeros = np.full((3, 55), -0.0, dtype)
    (sums,) = run(lambda x: lax.reduce(x, jnp.array(-0.0, dtype), lambda a, b: a + b, [1]), zeros)
    assert np.signbit(sums).all()


@pytest.mark.parametrize("shape", [(9000, 33), (3000, 96), (70, 5001)])
@pytest.mark.parametrize("axis", [0, 1])
def test_sums_of_squares(shape, axis):
    # Small integers, whose sums are exact in any order.
    x, y = np.random.default_rng(0).integers(-5, 6, (2, *shape)).astype("float32")

    def total(x):
        return jnp.square(x).sum(axis, keepdims=True)

    expect_as_xla(total, x)
    expect_as_xla(lambda x, y: total(x - y), x, y)
    expect_as_xla(lambda x, y: (total(x), x * x, (y * y).max(axis)), x, y)
    expect_as_xla(lambda x, y: (total(x + y), (x + y - x[:1]) * y[:, :1]), x, y)
    expect_as_xla(lambda x: (x - x.max(axis, keepdims=True)) * total(x - x.max(axis, keepdims=True)), x)
    expect_as_xla(lambda x, y: total(jnp.broadcast_to(x[:, :1], shape)) + y, x, y)


def test_a_loss_is_finished_after_its_gradient():
    rng = np.random.default_rng(0)
    logits, targets = rng.standard_normal((300, 3000), "float32"), rng.integers(0, 3000, (300, 1))

    @jax.value_and_grad
    def function(logits, targets):
        return jnp.mean(jax.nn.logsumexp(logits, -1) - jnp.take_along_axis(logits, targets, -1)[:, 0])

    for got, want in zip(run(function, logits, targets), function(logits, targets), strict=True):
        np.testing.assert_allclose(got, want, rtol=1e-5)


@pytest.mark.parametrize("seed", range(20))
def test_strided_copies(seed):
    rng = np.random.default_rng(seed)
    dtype = rng.choice(["uint8", "float16", "float32", "float32", "float64", "complex128"])
    length, step = rng.choice([3, 4, 9, 16, 17, 70, 300]), int(rng.choice([1, 2, 3, 4, 5, 8]))
    x = rng.integers(0, 100, (5, 37, length * step + 1)).astype(dtype)

    def function(x):
        part = lax.slice_in_dim(x, 1, None, step, 2)
        return part, part[..., ::-1] + part, part + part[..., :1], jnp.stack([part, part + 1], -1), part.swapaxes(0, 1)

    expect_as_xla(function, x)


@pytest.mark.parametrize("length", [1, 2, 8, 31, 32])
def test_the_first_extreme_of_short_rows(length):
    rng = np.random.default_rng(length)
    x = rng.choice(np.float32([-np.inf, -1, -0.0, 0, 1, np.inf, np.nan]), (3, 700, length), p=[0.16] * 6 + [0.04])
    expect_as_xla(lambda x: (lax.argmax(x, 2, "int32"), lax.argmin(x, 2, "int32")), x)


@pytest.mark.parametrize(("beats", "sign"), [(lax.gt, True), (lax.ge, False)])
def test_a_tie_of_zeros_in_a_short_row_goes_as_the_reducer_says(beats, sign):
    def reducer(a, b):
        keeps = (a[0] > b[0]) | (a[0] != a[0]) | (a[0] == b[0]) & (a[1] < b[1])
        return lax.select(beats(a[0], b[0]) | (a[0] != a[0]), a[0], b[0]), lax.select(keeps, a[1], b[1])

    def function(x):
        return lax.reduce((x, lax.broadcasted_iota("int32", x.shape, 1)), (np.float32(-9), np.int32(0)), reducer, [1])

    value, place = run(function, np.float32([[-1, 0.0, -0.0, -1]]))
    assert (np.signbit(value[0]), place[0]) == (sign, 1)


@pytest.mark.parametrize("dtype", ["int32", "int64", "uint8", "uint64"])
def test_many_single_elements_are_gathered_and_scattered(dtype):
    rng = np.random.default_rng(0)
    x = rng.integers(-9, 9, (40, 50)).astype("float32")
    rows, columns = rng.integers(0, 60, (2, 40, 700)).astype(dtype)

    def function(x, rows, columns):
        along = jnp.take_along_axis(x, columns, 1, mode="clip")
        return along, x[rows, columns], x.at[rows, columns].add(along), x.at[rows, columns].max(along)

    expect_as_xla(function, x, rows, columns)


@pytest.mark.parametrize("seed", range(12))
def test_elements_are_picked_from_rows_of_any_layout(seed):
    rng = np.random.default_rng(seed)
    rows, length, count = rng.choice([1, 3, 90]), rng.choice([1, 50, 400]), rng.choice([31, 32, 333, 2000])
    x, indices = rng.standard_normal((rows, length), "float32"), rng.integers(-length - 5, length + 5, (rows, count))

    def function(x, indices):
        layouts = x, x[:, ::-1], x[::-1, ::2], jnp.broadcast_to(x[:1], x.shape)
        along = [jnp.take_along_axis(each, indices, 1, mode=mode) for each in layouts for mode in ("clip", "fill")]
        return *along, x[-1][indices], jnp.take_along_axis(x.T, indices.T, 0)

    expect_as_xla(function, x, indices.astype("int32"))


def test_integers_are_compared_with_scalars_on_either_side():
    x = np.int32([-(2**31), -1, 0, 1, 2**31 - 1] * 40)
    comparisons = lax.eq, lax.lt, lax.le, lax.gt, lax.ge
    for scalar in x[:5]:
        expect_as_xla(lambda x, s: [(each(x, s), each(s, x)) for each in comparisons], x, scalar)


@pytest.mark.parametrize("trips", [0, 7, 99])
def test_rows_that_a_loop_does_not_write_keep_their_first_value(trips):
    def function(xs, trips):
        def step(i, pair):
            return pair[0].at[i].set(xs[i]), lax.dynamic_update_slice(
                pair[1], lax.dynamic_slice(xs, (i, i), (2, 5)), (i, i)
            )

        return lax.fori_loop(0, trips, step, (jnp.full_like(xs, 2.5), jnp.full_like(xs, -1)))

    expect_as_xla(function, np.random.default_rng(0).standard_normal((100, 70), "float32"), np.int32(trips))


@pytest.mark.parametrize("axes", [(0, 2), (1, 3), (0, 2, 4), (1, 2, 4), (0, 1, 4)])
def test_a_reduction_over_dimensions_that_are_apart_takes_its_initial_value_once(axes):
    x = np.random.default_rng(0).integers(-9, 9, (3, 40, 5, 7, 33)).astype("float32")
    (sums,) = run(lambda x: lax.reduce(x, np.float32(100), lax.add, axes), x)
    np.testing.assert_array_equal(sums, x.sum(axes) + 100)


@pytest.mark.parametrize(
    "shape", [(1, 64, 64), (1, 40, 304), (7, 48, 80), (8, 96, 288), (13, 200, 32), (4, 256, 512), (3, 30, 50)]
)
def test_a_product_in_a_loop_rounds_as_it_does_alone(shape):
    rng, (m, k, n) = np.random.default_rng(0), shape
    xs, w = rng.standard_normal((10, m, k), "float32"), rng.standard_normal((k, n), "float32")
    (products,) = run(lambda xs, w: lax.map(lambda x: x @ w, xs), xs, w)
    np.testing.assert_allclose(products, xs @ w, atol=1e-4)
    for step in (0, 9):
        np.testing.assert_array_equal(products[step], run(jnp.matmul, xs[step], w)[0])


def test_exp_near_its_limits():
    x = np.float32([np.nan, np.inf, -np.inf, 0, -0.0, 88.7, 88.8, 1e30, -1e30, *np.linspace(-110, 90, 1002)])
    with np.errstate(over="ignore"):
        expected = np.exp(x.astype("float64")).astype("float32")
    np.testing.assert_allclose(run(lax.exp, x)[0], expected, rtol=2.4e-7, atol=1.5e-45)


@pytest.mark.parametrize("instruction_set", ["baseline", "avx2"])
def test_on_older_processors(instruction_set):
    names = "exp_near integers_divide rounded_before in_a_loop short_rows any_position narrow_float neighbours of_tiles"
    names += " of_vectors of_squares picked wide_strips"
    chosen = names.replace(" ", " or ")
    files = [__file__, *(Path(__file__).with_name(f"test_{name}.py") for name in ("fusion", "linalg_against_xla"))]
    environment = {**os.environ, "HLOKIT_ISA": instruction_set}
    subprocess.run([sys.executable, "-m", "pytest", "-q", "-k", chosen, *files], env=environment, check=True)
