"""The structural operations as JAX programs write them, and near misses that must not get their names."""

from collections import Counter
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax
from structural_checks import RAISE, floats, from_jax, names, raised_soundly, tied

import hlokit

TABLE, IDS = floats(7, 4), np.int32([[3, 6, -1], [0, 9, -20]])
CACHE, NEW, AT = floats(3, 8, 2, 4), floats(3, 2, 2, 4), np.int32([5, -7])
IMAGE, ROWS = floats(3, 6, 4, 2), tied(3, 12)
Q, SCALES = (tied(3, 12) * 50).astype("i1"), np.exp2(np.arange(12, dtype="f4") - 8)


def resized(method, height, width, **options):
    return lambda x: jax.image.resize(x, (x.shape[0], height, width, 2), method, **options)


def by_corners(x):
    for axis, size in (1, 9), (2, 7):
        place = jnp.linspace(0, x.shape[axis] - 1, size)
        low = jnp.floor(place).astype(int)
        share = (place - low).reshape([-1] + [1] * (3 - axis))
        before = (slice(None),) * axis
        x = x[*before, low] * (1 - share) + x[*before, low + 1] * share
    return x


def by_four_corners(x):
    rows, columns = np.linspace(0, 5, 9, dtype="f4")[:, None], np.linspace(0, 3, 7, dtype="f4")
    total = []
    for down, right in (0, 0), (1, 1), (0, 1), (1, 0):
        row, column = rows.astype(int) + down, columns.astype(int) + right
        weight = (1 - jnp.abs(rows - row)) * (1 - jnp.abs(columns - column))
        total.append(x[:, row, column] * weight[..., None])
    return sum(total[1:], total[0])


def box_filter(x, weight):
    kernel, layout = jnp.full((2, 3, 1, 2), weight, x.dtype), ("NHWC", "HWIO", "NHWC")
    return lax.conv_general_dilated(x, kernel, (2, 1), "SAME", dimension_numbers=layout, feature_group_count=2)


def blend(cache, update, at):
    chosen = jax.nn.one_hot(at[0], 8, dtype=cache.dtype)[:, None, None]
    return cache * (1 - chosen) + update[:, :1] * chosen


def asymmetric(x):
    scale = (x.max() - x.min()) / 255
    return (jnp.round(x / scale) + jnp.round(-x.min() / scale)).clip(0, 255).astype("u1")


def blown_up(x):
    return jnp.broadcast_to(x[:, :, None, :, None], (x.shape[0], 6, 2, 4, 3, 2)).reshape(-1, 12, 12, 2)


def sums(x, size=3, step=2, padding="SAME"):
    return lax.reduce_window(x, np.zeros((), x.dtype), lax.add, (1, size, size, 1), (1, step, step, 1), padding)


def contest(keeps_first):
    def choose(a, b):
        wins = (a[0] > b[0]) | ((a[0] == b[0]) & (a[1] < b[1] if keeps_first else a[1] > b[1]))
        return lax.select(wins, a[0], b[0]), lax.select(wins, a[1], b[1])

    return lambda x: lax.reduce(
        (x, lax.broadcasted_iota("i4", x.shape, 1)), (np.array(-np.inf, x.dtype), np.int32(0)), choose, (1,)
    )[1]


def absmax(x):
    scale = abs(x).max(-1, keepdims=True) / 127
    return jnp.round(x / scale).astype("i1"), scale


def case(function, *inputs, dynamic=(0,)):
    return function, inputs, dynamic


def writing(function):
    return case(function, CACHE, NEW, AT, dynamic=(0, 1))


FOUND = {
    "embedding": {
        "index": case(lambda t, i: t[i], TABLE, IDS, dynamic=(1,)),
        "take": case(lambda t, i: jnp.take(t, i, 0), TABLE, IDS, dynamic=(1,)),
        "dynamic_table": case(lambda t, i: t[i], floats(7, 2, 3), IDS),
        "narrow_indices": case(lambda t, i: t[i], TABLE, IDS.astype("u1"), dynamic=(1,)),
        "mapped": case(lambda t, i: jax.vmap(lambda j: t[j])(i[:, 1]), TABLE, IDS, dynamic=(1,)),
        "mapped_slice": case(
            lambda t, i: jax.vmap(lambda j: lax.dynamic_slice_in_dim(t, j, 1))(i[:, 1]), TABLE, IDS, dynamic=(1,)
        ),
        "one_hot": case(lambda t, i: jax.nn.one_hot(i, 7, dtype=t.dtype) @ t, TABLE, IDS, dynamic=(1,)),
    },
    "cache_update": {
        "set": writing(lambda c, u, at: c.at[:, at].set(u)),
        "one": writing(lambda c, u, at: c.at[:, at[0]].set(u[:, 0])),
        "block": writing(lambda c, u, at: lax.dynamic_update_slice(c, u * 2, (0, at[0], 0, 0))),
        "clamped": writing(lambda c, u, at: lax.dynamic_update_slice_in_dim(c, u, at[0] * 9, 1)),
        "token": writing(lambda c, u, at: lax.dynamic_update_index_in_dim(c, u[:, 0], at[0] * 9, 1)),
        "mapped": writing(lambda c, u, at: jax.vmap(lambda c, u: lax.dynamic_update_slice(c, u, (at[0], 0, 0)))(c, u)),
        "one_sequence": case(lambda c, u, at: c.at[0, at].set(u[0]), CACHE[:1], NEW, AT, dynamic=()),
        "blend": writing(blend),
        "prefill": writing(lambda c, u, _: c.at[:, :2].set(u)),
        "where": writing(lambda c, u, at: jnp.where((jnp.arange(8) == at[0])[:, None, None], u[:, :1], c)),
        "first_axis": case(lambda c, u, at: lax.dynamic_update_slice_in_dim(c, u, at[0], 0), TABLE, -TABLE[:1], AT),
    },
    "resize": {
        "nearest": case(resized("nearest", 9, 10), IMAGE),
        "nearest_down": case(resized("nearest", 4, 3), IMAGE),
        "linear": case(resized("linear", 9, 8), IMAGE),
        "linear_one_axis": case(resized("linear", 6, 7), IMAGE),
        "linear_down": case(resized("linear", 4, 3, antialias=False), IMAGE),
        "transposed": case(lambda x: resized("linear", 12, 8)(x).transpose(0, 3, 1, 2), IMAGE),
        "repeat": case(lambda x: x.repeat(2, 1).repeat(2, 2), IMAGE),
        "broadcast": case(blown_up, IMAGE),
        "tile": case(lambda x: jnp.tile(x[:, None, :, None], (2, 1, 2, 1)).reshape(12, 8, 2), IMAGE[0], dynamic=()),
        "take": case(lambda x: jnp.take(jnp.take(x, jnp.arange(12) // 2, 1), jnp.arange(8) // 2, 2), IMAGE, dynamic=()),
        "four_corners": case(lambda x: by_four_corners(x.astype("f4")), IMAGE),
        "grid": case(lambda x: x[:, (np.arange(9) * 6 // 9)[:, None], np.arange(6) * 4 // 6], IMAGE),
        "corners": case(lambda x: by_corners(x.astype("f4")), IMAGE),
    },
    "avg_pool": {
        "valid": case(lambda x: sums(x, 2, 2, "VALID") / 4, IMAGE),
        "with_padding": case(lambda x: sums(x) * (1 / 9), IMAGE),
        "without_padding": case(lambda x: sums(x) / sums(jnp.ones_like(x[..., :1])), IMAGE),
        "padded_first": case(lambda x: sums(jnp.pad(x, ((0, 0), (1, 1), (1, 1), (0, 0))), padding="VALID") / 9, IMAGE),
        "wider_counts": case(lambda x: sums(x) / sums(jnp.ones((1, 6, 4, 1))), IMAGE),
        "convolution": case(lambda x: box_filter(x, 1 / 6), IMAGE),
        "blocks": case(lambda x: x.reshape(-1, 2, 3, 2, 2, 2).mean((2, 4)), IMAGE),
    },
    "top_k": {
        "own": case(lambda x: lax.top_k(x, 3), ROWS),
        "indices": case(lambda x: lax.top_k(x, 3)[1], ROWS),
        "negated": case(lambda x: jnp.argsort(-x)[:, :5], ROWS),
        "descending": case(lambda x: jnp.argsort(x, descending=True)[:, :5], ROWS),
        "reversed": case(lambda x: jnp.flip(jnp.sort(x), 1)[:, :4], ROWS),
        "ascending": case(lambda x: jnp.sort(x)[:, -4:], ROWS),
        "negated_twice": case(lambda x: -jnp.sort(-x, 1)[:, :2], tied(3, 6, 2)),
    },
    "argmax": {
        "last": case(lambda x: x.argmax(-1), ROWS),
        "first": case(lambda x: x.argmax(0, keepdims=True), ROWS),
        "integers": case(lambda x: x.argmax(1), Q),
        "booleans": case(lambda x: (x > 0).argmax(1), ROWS),
        "where": case(lambda x: jnp.where(x >= x.max(1, keepdims=True), jnp.arange(12), 12).min(1), ROWS),
        "by_hand": case(contest(keeps_first=True), ROWS),
    },
    "quantize": {
        "symmetric": case(lambda x: jnp.round(x / 0.5).clip(-3, 3).astype("i1"), ROWS),
        "affine": case(lambda x, s: (jnp.rint(x / s) + 101).clip(0, 255).astype("u1"), ROWS, SCALES),
        "clip_first": case(lambda x: jnp.round(jnp.clip(x * 6, -7.5, 7)).astype("i1"), ROWS),
        "inverse": case(lambda x, s: jnp.round(x * (1 / s)).clip(-128, 127).astype("i1"), ROWS, SCALES),
        "in_integers": case(
            lambda x, s, z: (jnp.round(x / s).astype("i4") + z).clip(-128, 127).astype("i1"), ROWS, SCALES, np.int32(3)
        ),
        "shift_first": case(lambda x: jnp.round(x * 2 + 3).clip(0, 255).astype("u1"), ROWS),
        "asymmetric": case(asymmetric, floats(3, 12)),
        "absmax": case(absmax, floats(3, 12)),
        "saturating": case(lambda x: jnp.round(x * 1024).astype("i1"), ROWS),
    },
    "dequantize": {
        "symmetric": case(lambda q, s: q.astype(s.dtype) * s, Q, SCALES),
        "affine": case(lambda q, s, z: s * (q.astype(s.dtype) - z), Q, SCALES, Q[0]),
        "in_integers": case(lambda q, s: (q.astype("i4") - 100).astype(s.dtype) * s, Q, SCALES),
        "wrapping": case(lambda q, s: (q - 100).astype(s.dtype) * s, Q, SCALES),
        "divided": case(lambda q: q.astype("u1") / 255, Q),
        "groups": case(lambda q, s: q.astype(s.dtype).reshape(9, 4) * s[:9, None], Q, SCALES, dynamic=()),
        "repeated": case(lambda q, s: q.astype(s.dtype) * s[:3].repeat(4), Q, SCALES),
        "nibbles": case(lambda q, s: ((q.astype("i4") >> 2 & 15) - 8).astype(s.dtype) * s, Q, SCALES),
    },
    "quantize dequantize": {
        "fake": case(lambda x, s: jnp.round(x / s).clip(-8, 7) * s, ROWS, SCALES),
        "fake_affine": case(lambda x, s: ((jnp.round(x / s) + 7).clip(0, 255) - 7) * s, ROWS, SCALES),
    },
}

MISSES = {
    "part_of_rows": (lambda t, i: t[i, :2], (TABLE, IDS), "embedding: it reads only a part"),
    "columns": (lambda t, i: t[:, i], (TABLE, IDS), ""),
    "elements": (lambda t, i: t[i, i], (TABLE, IDS), ""),
    "adding": (lambda c, u, at: c.at[:, at].add(u), (CACHE, NEW, AT), "cache_update: it combines"),
    "patch": (lambda c, u, at: lax.dynamic_update_slice(c, u[:1], (*at, 0, 0)), (CACHE, NEW, AT), "more than one"),
    "other_row": (lambda c, u, at: c[:1].at[at[0], at].set(u[0]), (CACHE, NEW, AT), ""),
    "one_for_all": (lambda c, u, at: c.at[:, at * 0].set(u[:, :1]), (CACHE, NEW, AT), "need not be distinct"),
    "twice": (lambda c, u: c.at[:, np.int32([1, 1])].set(u), (CACHE, NEW), "not distinct"),
    "filling": (lambda c, at: c.at[:, at].set(0), (CACHE, AT), ""),
    "scan": (lambda x: lax.scan(lambda total, row: (total + row, total), x[0], x)[1], (ROWS,), ""),
    "cubic": (resized("cubic", 9, 8), (IMAGE,), "resize: its weights"),
    "antialiased": (resized("linear", 3, 2), (IMAGE,), "resize: its weights"),
    "repeated_heads": (lambda x: x.repeat(2, 2), (IMAGE,), ""),
    "tiled": (lambda x: jnp.tile(x, (1, 2, 2, 1)), (IMAGE,), ""),
    "other_divisor": (lambda x: sums(x) / 8, (IMAGE,), "avg_pool: its sums are not divided"),
    "other_counts": (lambda x: sums(x) / sums(jnp.ones_like(x), 2), (IMAGE,), "avg_pool: its sums are not divided"),
    "other_kernel": (lambda x: box_filter(x, 1 / 4), (IMAGE,), ""),
    "mean_of_heads": (lambda x: x.reshape(3, 4, 3).mean(-1), (ROWS,), ""),
    "mean_of_tiles": (lambda x: x.reshape(3, 3, 2, 2, 2, 2).mean((1, 3)), (IMAGE,), ""),
    "smallest": (lambda x: jnp.sort(x)[:, :3], (ROWS,), "top_k: it takes the smallest"),
    "last_of_ties": (lambda x: jnp.flip(jnp.argsort(x), 1)[:, :3], (ROWS,), "top_k: of equal values"),
    "middle": (lambda x: jnp.sort(-x)[:, 1:3], (ROWS,), ""),
    "argmin": (lambda x: x.argmin(1), (ROWS,), ""),
    "last_maximum": (contest(keeps_first=False), (ROWS,), "argmax: of equal values"),
    "half_away": (lambda x: lax.round(x * 2).clip(-127, 127).astype("i1"), (ROWS,), "quantize: it rounds a half away"),
    "floor": (lambda x: jnp.floor(x * 2).clip(-127, 127).astype("i1"), (ROWS,), ""),
    "coordinates": (lambda x: jnp.round(x * 9).clip(0, 31).astype("i4"), (ROWS,), ""),
    "float_zero_point": (lambda q, s: (q.astype("f4") - s) * s, (Q, SCALES), "dequantize: its zero point"),
    "positions": (lambda i: i.astype("f4") * 0.5, (IDS,), ""),
    "product": (lambda q, x: q * x, (Q, ROWS), ""),
}


def variants():
    for found, cases in FOUND.items():
        for number, (name, (function, inputs, dynamic)) in enumerate(cases.items()):
            make = partial(pytest.param, found, function)
            yield make(inputs, (), id=f"{found}-{name}")
            coarse = [x.astype(jnp.bfloat16) if x.dtype == "f4" else x for x in inputs]
            if number % 3 == 0 or name in ("negated", "wider_counts", "without_padding"):
                yield make(coarse, dynamic, id=f"{found}-{name}-dynamic-bf16")


@pytest.mark.parametrize(("found", "function", "inputs", "dynamic"), list(variants()))
def test_is_found(found, function, inputs, dynamic):
    assert names(raised_soundly(from_jax(function, inputs, dynamic), inputs)) == Counter(found.split())


@pytest.mark.parametrize(("function", "inputs", "reason"), MISSES.values(), ids=MISSES.keys())
def test_near_miss_is_refused(function, inputs, reason, capfd):
    assert not names(from_jax(function, inputs).transform(RAISE + "{explain}"))
    assert reason in capfd.readouterr().err


def test_a_part_of_a_dynamic_batch_is_not_the_whole():
    whole, part = jax.export.symbolic_shape("a, b", constraints=["a >= b"])
    specs = (whole, 8, 4), (part, 2, 4), ()
    update = jax.jit(lambda c, u, at: lax.dynamic_update_slice(c, u, (0, at.astype("i4"), 0)))
    exported = jax.export.export(update)(*(jax.ShapeDtypeStruct(shape, "f4") for shape in specs))
    assert not names(hlokit.parse(exported.mlir_module()).transform(RAISE))


@pytest.mark.parametrize("found", FOUND)
def test_constraints_stay(found):
    function, inputs, _ = next(iter(FOUND[found].values()))
    whole = jax.NamedSharding(jax.sharding.Mesh(jax.devices()[:1], "x"), jax.P())
    pin = partial(lax.with_sharding_constraint, shardings=whole)
    module = from_jax(lambda *arguments: pin(function(*pin(arguments))), inputs)
    raised = raised_soundly(module, inputs)
    assert names(raised) == Counter(found.split())
    assert raised.text().count("sharding_constraint") >= module.text().count("sharding_constraint")
    assert "sharding_rule" in raised.text()
