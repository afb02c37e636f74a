"""Seeded random gathers, scatters, windows, sorts and random bits, with XLA as the judge."""

import random
from functools import partial

import jax
import jax.numpy as jnp
import ml_dtypes
import numpy as np
import pytest
from jax import lax

import hlokit

TYPES = ["float32", "int8", "uint64", "complex128", ml_dtypes.bfloat16]


def numbers(draw, shape, dtype, low=0, high=5):
    return np.random.default_rng(draw.randrange(1 << 32)).integers(low, high, shape).astype(dtype)


class Slices:
    """Random dimension numbers, which suit both a gather and a scatter."""

    def __init__(self, draw):
        roles = [draw.choice(["kept", "kept", "dropped", "batch"]) for _ in range(draw.randint(1, 4))]
        self.shape = [draw.randint(1, 6) for _ in roles]
        self.dropped, self.batch = ([d for d, r in enumerate(roles) if r == role] for role in ("dropped", "batch"))
        self.sizes = [
            draw.choice([n, draw.randint(1, n)]) if r == "kept" else 1 for n, r in zip(self.shape, roles, strict=True)
        ]
        free = [d for d in range(len(roles)) if d not in self.batch]
        self.indexed = draw.sample(free, draw.randint(min(1, len(free)), len(free)))
        loops = self.batch + [None] * draw.randrange(3)
        draw.shuffle(loops)
        self.index_batch = [loops.index(d) for d in self.batch]
        self.index_shape = [draw.randint(1, 4) if d is None else self.shape[d] for d in loops]
        kept = [n for n, role in zip(self.sizes, roles, strict=True) if role == "kept"]
        self.window = sorted(draw.sample(range(len(loops) + len(kept)), len(kept)))
        self.result_shape = list(self.index_shape)
        for d, size in zip(self.window, kept, strict=True):
            self.result_shape.insert(d, size)

    def numbers(self, kind):
        return kind(*map(tuple, [self.window, self.dropped, self.indexed, self.batch, self.index_batch]))

    def indices(self, draw):
        dtype = draw.choice(["int32", "int64", "uint8"])
        return numbers(draw, [*self.index_shape, len(self.indexed)], dtype, 0 if dtype == "uint8" else -2, 8)


@pytest.mark.parametrize("dtype", TYPES)
def test_gather(compare_cases, dtype):
    draw = random.Random(str(dtype))
    cases = []
    for _ in range(12):
        s = Slices(draw)
        options = {"slice_sizes": s.sizes, "mode": "promise_in_bounds"}
        gather = partial(lax.gather, dimension_numbers=s.numbers(lax.GatherDimensionNumbers), **options)
        arrays = [numbers(draw, s.shape, dtype, 0, 100), s.indices(draw)]
        cases.append((lambda x, i, gather=gather: [gather(x, i), gather(jnp.flip(x), i)], arrays))
    compare_cases(cases)


@pytest.mark.parametrize("dtype", TYPES)
def test_scatter(compare_cases, dtype):
    draw = random.Random(str(dtype))
    cases = []
    for _ in range(10):
        s = Slices(draw)
        kinds = [lax.scatter_add, lax.scatter_sub] + [lax.scatter_max] * (dtype != "complex128")
        scatter = partial(draw.choice(kinds), dimension_numbers=s.numbers(lax.ScatterDimensionNumbers), mode="drop")
        cases.append((scatter, [numbers(draw, s.shape, dtype), s.indices(draw), numbers(draw, s.result_shape, dtype)]))
    compare_cases(cases)


def test_a_window_that_is_partly_out_of_bounds_is_dropped():
    def add_ones(x, starts):
        return lax.scatter_add(x, starts, jnp.ones((3, 3)), lax.ScatterDimensionNumbers((1,), (), (0,)), mode="drop")

    arguments = np.zeros(5, "f4"), np.int32([[3], [-1], [1]])
    assert hlokit.parse(jax.jit(add_ones).lower(*arguments).as_text()).run(*arguments)[0].tolist() == [0, 1, 1, 1, 0]


def test_scatter_that_overwrites(compare_with_xla):
    x = np.arange(600, dtype=np.float32).reshape(4, 150)
    compare_with_xla(lambda x, i: [x.at[i].set(-x[:3]), x.at[:, i].set(7), x], x, np.array([3, 9, 0]))


def random_window(draw, dtype):
    shape = [draw.randint(3, 9) for _ in range(draw.randint(1, 3))]
    window, strides = ([draw.randint(1, 3) for _ in shape] for _ in range(2))
    padding = [(draw.randrange(size), draw.randrange(size)) for size in window]
    return numbers(draw, shape, dtype, -4, 5), window, strides, padding


@pytest.mark.parametrize("dtype", ["float32", "float64", "int8", "float16"])
def test_reduce_window(compare_cases, dtype):
    draw = random.Random(dtype)

    def reductions(x, options):
        zero, one, lowest = (np.array(value, dtype) for value in (0, 1, -100))
        return [
            lax.reduce_window(x, zero, lax.add, *options),
            lax.reduce_window(x, lowest, lax.max, *options),
            lax.reduce_window((x, -x), (zero, one), lambda a, b: (a[0] + b[0], lax.min(a[1], b[1])), *options),
        ]

    cases = []
    for _ in range(6):
        x, *options = random_window(draw, dtype)
        options += [[draw.choice([1, 1, 2]) for _ in x.shape] for _ in range(2)]
        cases.append((partial(reductions, options=options), [x]))
    compare_cases(cases)


def test_cumulative_reductions(compare_with_xla):
    x = numbers(random.Random(0), (3, 40, 5), "float32", -9, 9)
    scans = [(f, axis, back) for f in (lax.cumsum, lax.cummax) for axis in range(3) for back in (False, True)]
    compare_with_xla(lambda x: [f(x, axis, back) for f, axis, back in scans], x)


def test_select_and_scatter(compare_cases):
    draw = random.Random(0)

    def pooling_gradient(x, reducer, initial, options):
        pooled, pull_back = jax.vjp(lambda x: lax.reduce_window(x, initial, reducer, *options), x)
        return pull_back(jnp.arange(1, pooled.size + 1, dtype=x.dtype).reshape(pooled.shape))

    cases = []
    for reducer, initial in [(lax.max, -np.inf), (lax.min, np.inf)] * 6:
        x, *options = random_window(draw, draw.choice(["float32", "float64"]))
        cases.append((partial(pooling_gradient, reducer=reducer, initial=initial, options=options), [x]))
    compare_cases(cases)


@pytest.mark.parametrize("dtype", ["float32", "float64", "int16", "uint64", "bool", "complex64", ml_dtypes.bfloat16])
def test_sort(compare_with_xla, dtype):
    draw = random.Random(0)
    x = numbers(draw, (3, 150), dtype, -20, 20)
    if jnp.issubdtype(dtype, jnp.floating):
        x[:, 5:12] = [np.nan, 0.0, -0.0, np.inf, -np.nan, -np.inf, 0.0]

    def sorts(x, y):
        positions = lax.broadcasted_iota("int32", x.shape, 1)
        return [jnp.argsort(x, axis) for axis in (0, 1)], lax.sort((y, x, positions), num_keys=2)

    compare_with_xla(sorts, x, numbers(draw, x.shape, "int32", -1, 1))


@pytest.mark.parametrize("dtype", ["float32", "int32", "uint8", ml_dtypes.bfloat16])
def test_top_k(compare_with_xla, dtype):
    x = numbers(random.Random(0), (2, 3, 200), dtype, -50, 50)
    compare_with_xla(lambda x: [lax.top_k(x, k) for k in (0, 1, 7, 90, 200)], x)


@pytest.mark.parametrize("algorithm", list(lax.RandomAlgorithm))
def test_random_bits(compare_with_xla, algorithm):
    outputs = [("uint32", shape) for shape in [(), (0,), (7,), (3, 4, 5), (3, 7, 5), (40001,)]]
    outputs += [(dtype, (3, 5)) for dtype in ("uint8", "uint16", "uint64")]

    def generate(state):
        results = []
        for dtype, shape in outputs:
            state, bits = lax.rng_bit_generator(state, shape, dtype, algorithm)
            results += [state, bits]
        return results

    compare_with_xla(generate, np.array([0x0123456789ABCDEF, 2**64 - 9], np.uint64))


def test_random_bits_from_a_longer_state(compare_text):
    types = "(tensor<3xui64>, tensor<9xui32>)"
    text = f"""func.func @main(%state: tensor<3xui64>) -> {types} {{
      %0:2 = stablehlo.rng_bit_generator %state, algorithm = PHILOX : (tensor<3xui64>) -> {types}
      return %0#0, %0#1 : {types[1:-1]}
    }}"""
    compare_text(text, np.array([5, 2**64 - 2, 7], np.uint64))


def test_a_few_large_windows(compare_with_xla):
    x = numbers(random.Random(0), (2, 70, 50), "float32", -9, 9)
    options = ((1, 40, 30), (1, 20, 20), "SAME")
    compare_with_xla(
        lambda x: [lax.reduce_window(x, *how, *options) for how in [(0.0, lax.add), (-np.inf, lax.max)]], x
    )
