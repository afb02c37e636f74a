"""Each operation in many spellings, and near misses that must not get its name."""

import re

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax, nn

DTYPES = {"": jnp.float32, "bf16": jnp.bfloat16, "f16": jnp.float16, "bool": jnp.bool_}


def specs(shapes):
    """Arrays from a text such as `2x8 8:bf16`."""
    parts = (word.partition(":") for word in shapes.split())
    return [jax.ShapeDtypeStruct(tuple(map(int, sizes.split("x"))), DTYPES[dtype]) for sizes, _, dtype in parts]


def lowered(function, shapes):
    return jax.jit(function).lower(*specs(shapes)).as_text()


def cases(table):
    return pytest.mark.parametrize("case", table.values(), ids=table.keys())


def mean(x, axis=-1):
    return jnp.mean(x, axis, keepdims=True)


def wide(x):
    return x.astype(jnp.float32)


def tanh_gelu(x, cubic=0.044715):
    return 0.5 * x * (1 + jnp.tanh(0.7978845608 * (x + cubic * x * x * x)))


def rms(x, epsilon=1e-6):
    return x * lax.rsqrt(mean(x * x) + epsilon)


def standardized(x, axis=-1, **options):
    return (x - mean(x, axis)) / jnp.sqrt(jnp.var(x, axis, keepdims=True, **options) + 1e-5)


def one_pass_norm(x, scale, bias):
    variance = jnp.maximum(mean(wide(x) ** 2) - mean(wide(x)) ** 2, 0)
    return ((x - mean(wide(x))) * (lax.rsqrt(variance + 1e-6) * scale) + bias).astype(x.dtype)


def folded_norm(x, scale, bias):
    factor = scale * lax.rsqrt(jnp.var(x, -1, keepdims=True) + 1e-3)
    return x * factor + (bias - mean(x) * factor)


def rotate_half(x, cos, sin, sign=-1):
    a, b = jnp.split(x, 2, -1)
    return x * cos + jnp.concatenate([sign * b, a], -1) * sin


def rotate_halves(x, cos, sin):
    a, b = jnp.split(x, 2, -1)
    return jnp.concatenate([a * cos - b * sin, b * cos + a * sin], -1).astype(x.dtype)


def rotate_pairs(x, turns):
    pairs = x.reshape(*x.shape[:-1], -1, 2)
    a, b, cos, sin = pairs[..., 0], pairs[..., 1], turns[..., 0], turns[..., 1]
    return jnp.stack([a * cos - b * sin, a * sin + b * cos], -1).reshape(x.shape)


def rotate_every_two(x, cos, sin):
    turned = jnp.stack([-x[..., 1::2], x[..., ::2]], -1).reshape(x.shape)
    return x * jnp.repeat(cos, 2, -1) + turned * jnp.repeat(sin, 2, -1)


def rotate_gathered(x, cos, sin, even=(0, 2, 4, 6)):
    a, b = (
        x.at[..., np.array(picked)].get(mode="promise_in_bounds", wrap_negative_indices=False)
        for picked in (even, np.add(even, 1))
    )
    return jnp.stack([a * cos - b * sin, b * cos + a * sin], -1).reshape(x.shape)


def rotate_complex(x, angles):
    pairs = x.reshape(*x.shape[:-1], -1, 2)
    turned = lax.complex(pairs[..., 0], pairs[..., 1]) * jnp.exp(1j * angles)
    return jnp.stack([turned.real, turned.imag], -1).reshape(x.shape)


def rotate_by_sum(x, angles):
    turned = (x[..., ::2] + 1j * x[..., 1::2]) * jnp.exp(1j * angles)
    return jnp.stack([turned.real, turned.imag], -1).reshape(x.shape)


def rotate_in_place(x, cos, sin):
    a, b = x[..., ::2], x[..., 1::2]
    return x.at[..., 1::2].set(b * cos + a * sin).at[..., ::2].set(a * cos - b * sin)


def rotate_part(x, cos, sin):
    a, b = x[..., :4], x[..., 4:8]
    return jnp.concatenate([a * cos + b * sin, a * -sin + b * cos, x[..., 8:]], -1)


def attend(q, k, v, change=lambda scores: scores / 4, axis=-1):
    return nn.softmax(change(q @ k.mT), axis) @ v


def attend_with(change):
    return lambda q, k, v, *more: attend(q, k, v, lambda scores: change(scores, *more))


def grouped_capped(q, k, v, mask):
    scores = jnp.einsum("btkgh,bskh->btkgs", (q * 0.25).reshape(2, 5, 2, 3, 8), k).reshape(2, 5, 6, 7)
    scores = jnp.where(mask[:, :, None], jnp.tanh(scores / 3.0) * 3.0, -2.3819763e38)
    weights = nn.softmax(wide(scores)).astype(k.dtype).reshape(2, 5, 2, 3, 7)
    return jnp.einsum("btkgs,bskh->btkgh", weights, v).reshape(q.shape)


def gated(scores, seen):
    seen = wide(seen)
    return scores * seen - 1e10 * (1 - seen)


def divided_late(q, k, v, axis=-1):
    scores = q @ k.mT
    weights = jnp.exp(scores - scores.max(-1, keepdims=True))
    return weights @ v / weights.sum(axis)[..., None]


def pooled(latents, x):
    return nn.softmax(jnp.einsum("ld,bsd->bls", latents, x)) @ x


def merged_heads(x):
    heads = x.reshape(2, 5, 3, 4).transpose(0, 2, 1, 3).reshape(6, 5, 4)
    return attend(heads, heads, heads).reshape(2, 3, 5, 4)


def shared_by(spread):
    return lambda q, k, v: attend(q, spread(k), spread(v))


QKV, SQUARE = "2x3x5x8 2x3x7x8 2x3x7x4", "2x6x8 2x6x8 2x6x8"
LAST = {"axes": [1]}

# A function, its arguments, the operation, and some of its attributes.
FOUND = {
    "gelu_products": (tanh_gelu, "4x8", "gelu", {"approximate": "tanh"}),
    "gelu_power": (lambda x: x / 2 * (1 + jnp.tanh((2 / np.pi) ** 0.5 * (x + 0.044715 * x**3.0))), "8", "gelu", {}),
    "gelu_sigmoid": (lambda x: x * nn.sigmoid(1.5957691216 * x * (1 + 0.044715 * x * x)), "8", "gelu", {}),
    "gelu_sum": (lambda x: x / 2 + x / 2 * lax.erf(x / 1.41421), "4x8", "gelu", {"approximate": "none"}),
    "gelu_normal_cdf": (lambda x: x * jax.scipy.special.ndtr(x), "4x8", "gelu", {"approximate": "none"}),
    "gelu_tanh_bf16": (nn.gelu, "4x8:bf16", "gelu", {"approximate": "tanh"}),
    "gelu_tanh_f16": (nn.gelu, "4x8:f16", "gelu", {"approximate": "tanh"}),
    "gelu_exact_bf16": (lambda x: nn.gelu(x, False), "4x8:bf16", "gelu", {"approximate": "none"}),
    "gelu_in_loop": (lambda x: lax.fori_loop(0, 2, lambda _, y: nn.gelu(y), x), "8", "gelu", {}),
    "silu_gated": (lambda x, y: nn.silu(x) * y, "4x8:bf16 4x8:bf16", "silu", {}),
    "silu_quotient": (lambda x: x / (1 + jnp.exp(-x)), "4x8", "silu", {}),
    "silu_tanh": (lambda x: 0.5 * x * (1 + jnp.tanh(0.5 * x)), "4x8", "silu", {}),
    "softmax_first_axis": (lambda x: nn.softmax(x, 0), "4x8", "softmax", {"axis": 0}),
    "softmax_unshifted": (lambda x: jnp.exp(x) / jnp.exp(x).sum(1)[:, None], "4x8", "softmax", {"axis": 1}),
    "softmax_logarithms": (lambda x: jnp.exp(x - nn.logsumexp(x, -1, keepdims=True)), "4x8", "softmax", {}),
    "softmax_where": (lambda x, m: nn.softmax(x, where=m), "4x8:bf16 8:bool", "softmax", {}),
    "softmax_f16": (nn.softmax, "4x8:f16", "softmax", {}),
    "rms_bare": (rms, "4x8", "rms_norm", LAST | {"epsilon": 1e-6}),
    "rms_no_epsilon": (lambda x: x / jnp.linalg.norm(x, axis=1)[:, None] * 3, "4x9", "rms_norm", {"epsilon": 0}),
    "rms_offset_scale": (lambda x, w: (rms(wide(x)) * (1 + w)).astype(x.dtype), "4x8:bf16 8:bf16", "rms_norm", {}),
    "rms_late_scale": (lambda x, w: w * rms(wide(x)).astype(x.dtype), "4x8:bf16 8:bf16", "rms_norm", {}),
    "rms_power": (lambda x, w: w * x * (mean(x**2) + 1e-5) ** -0.5, "1x1x8 8", "rms_norm", {"axes": [2]}),
    "rms_einsum": (lambda x: x / jnp.sqrt(jnp.einsum("bd,bd->b", x, x) / 8 + 1)[:, None], "4x8", "rms_norm", {}),
    "norm_var": (lambda x, w, b: standardized(x) * w + b, "4x8 8 8", "layer_norm", LAST | {"epsilon": 1e-5}),
    "norm_bare": (standardized, "4x3", "layer_norm", LAST),
    "norm_bias_only": (lambda x, b: standardized(x) + b, "4x8 8", "layer_norm", LAST),
    "norm_one_pass": (one_pass_norm, "4x768:bf16 768 768", "layer_norm", {"epsilon": 1e-6}),
    "norm_folded": (folded_norm, "4x8 8 8", "layer_norm", {"epsilon": 1e-3}),
    "norm_two_axes": (lambda x, w: standardized(x, (1, 2)) * w, "2x3x4 3x4", "layer_norm", {"axes": [1, 2]}),
    "norm_channels_first": (lambda x, w: standardized(x, 1) * w[:, None], "2x6x4 6", "layer_norm", LAST),
    "norm_modulated": (lambda x, w: standardized(x) * (1 + w[:, None]), "2x3x8 2x8", "layer_norm", {}),
    "rope_rotate_half": (rotate_half, "2x5x8 5x8 5x8", "rope", {"interleaved": False}),
    "rope_halves": (rotate_halves, "2x5x3x8:bf16 5x1x4 5x1x4", "rope", {"interleaved": False}),
    "rope_pairs": (rotate_pairs, "2x5x8 5x4x2", "rope", {"interleaved": True}),
    "rope_every_two": (rotate_every_two, "2x5x8 5x4 5x4", "rope", {"interleaved": True}),
    "rope_gathered": (rotate_gathered, "2x5x8 5x4 5x4", "rope", {"interleaved": True}),
    "rope_complex_sum": (rotate_by_sum, "2x5x8 5x4", "rope", {"interleaved": True}),
    "rope_scattered": (rotate_in_place, "2x5x8 5x4 5x4", "rope", {"interleaved": True}),
    "rope_complex": (rotate_complex, "2x5x8 5x4", "rope", {"interleaved": True}),
    "rope_partial_backward": (rotate_part, "2x5x12 5x4 5x4", "rope", {"interleaved": False}),
    "attention_plain": (attend, QKV, "attention", {"scale": 0.25}),
    "attention_no_batch": (attend, "5x8 7x8 7x4", "attention", {}),
    "attention_one_query": (attend, "1x3x1x8 1x3x7x8 1x3x7x8", "attention", {}),
    "attention_scaled_sides": (lambda q, k, v: attend(q * 0.5, k / 3, v), QKV, "attention", {"scale": 1 / 24}),
    "attention_variable_scale": (attend_with(lambda s, t: s / jnp.exp(t)), QKV + " 3x1x1", "attention", {"scale": 1}),
    "attention_kept_finite": (attend_with(lambda s, m: jnp.maximum(s + m, -3.4e38)), QKV + " 5x7", "attention", {}),
    "attention_constant_bias": (attend_with(lambda s: (two := jnp.full_like(s, 2)) * s + two), QKV, "attention", {}),
    "attention_where": (lambda q, k, v, m: nn.softmax(q @ k.mT, where=m) @ v, QKV + " 5x7:bool", "attention", {}),
    "attention_gated": (attend_with(gated), QKV + " 5x7:bool", "attention", {}),
    "attention_learned_queries": (pooled, "3x8 2x7x8", "attention", {}),
    "attention_merged_heads": (merged_heads, "2x5x12", "attention", {}),
    "attention_repeat": (shared_by(lambda x: x.repeat(2, 1)), "2x4x5x8 2x2x7x8 2x2x7x8", "attention", {}),
    "attention_tile": (shared_by(lambda x: jnp.tile(x, (1, 2, 1, 1))), "2x4x5x8 2x2x7x8 2x2x7x8", "attention", {}),
    "attention_one_key_head": (attend, "2x4x5x8 2x1x7x8 2x1x7x8", "attention", {}),
    "attention_capped": (
        grouped_capped,
        "2x5x6x8:bf16 2x7x2x8:bf16 2x7x2x8:bf16 2x5x7:bool",
        "attention",
        {"scale": 0.25, "softcap": 3},
    ),
    "attention_inverted_mask": (attend_with(lambda s, m: jnp.where(m, -1e9, s)), QKV + " 7:bool", "attention", {}),
    "attention_additive": (attend_with(lambda s, m: s - 1e4 * (1 - m)), QKV + " 2x1x1x7", "attention", {}),
    "attention_mask_then_scale": (attend_with(lambda s, m: (s + m) / 2), QKV + " 5x7", "attention", {"scale": 0.5}),
    "attention_bias_and_mask": (
        attend_with(lambda s, bias, m: jnp.where(m, s + bias, -1e4)),
        QKV + " 3x5x7 5x1:bool",
        "attention",
        {},
    ),
    "attention_two_masks": (
        attend_with(lambda s, m: jnp.where(m, jnp.where(jnp.tri(6, dtype=bool), s, -jnp.inf), -jnp.inf)),
        SQUARE + " 2x1x6:bool",
        "attention",
        {},
    ),
    "attention_of_jax": (
        lambda q, k, v: nn.dot_product_attention(q, k, v, is_causal=True),
        "2x6x4x8:bf16 2x6x2x8:bf16 2x6x2x8:bf16",
        "attention",
        {},
    ),
}


def softmax_with(extra=0.0, axis=-1):
    def softmax(x):
        weights = jnp.exp(x - x.max(-1, keepdims=True))
        return weights / (weights.sum(axis, keepdims=True) + extra)

    return softmax


def unrelated_halves(x, y, cos, sin):
    return x * cos + jnp.concatenate([-y[..., 4:], y[..., :4]], -1) * sin


# A function, its arguments, and the operations that it does hold.
NEAR_MISSES = {
    "gelu_other_cubic": (lambda x: tanh_gelu(x, 0.0445), "4x8", ""),
    "gelu_other_cubic_bf16": (lambda x: tanh_gelu(x, 0.04), "4x8:bf16", ""),
    "gelu_quick": (lambda x: x * nn.sigmoid(1.702 * x), "4x8", "swish"),
    "gelu_without_root_two": (lambda x: 0.5 * x * (1 + lax.erf(x)), "4x8", ""),
    "gelu_of_two_values": (lambda x, y: 0.5 * y * (1 + lax.erf(x / 2**0.5)), "4x8 4x8", ""),
    "gelu_transposed_factor": (lambda x: 0.5 * x.T * (1 + lax.erf(x / 2**0.5)), "8x8", ""),
    "gelu_rounded_within": (lambda x: x * wide(jax.scipy.special.ndtr(x).astype(jnp.bfloat16)), "8", ""),
    "silu_other_slope": (lambda x: x * nn.sigmoid(1.001 * x), "4x8", "swish"),
    "silu_clipped_gate": (lambda x: x * nn.sigmoid(jnp.minimum(x, 7)), "4x8", ""),
    "silu_clipped_far_out": (lambda x: jnp.minimum(x, 1e7) * nn.sigmoid(x), "4x8", ""),
    "mish": (nn.mish, "4x8", ""),
    "softmax_plus_one": (softmax_with(1.0), "4x8", ""),
    "softmax_plus_epsilon": (softmax_with(1e-6), "4x8", ""),
    "softmax_transposed_sums": (lambda x: jnp.exp(x) / jnp.exp(x).sum(1), "8x8", ""),
    "softmax_two_axes": (lambda x: nn.softmax(x, (1, 2)), "2x3x4", ""),
    "softmax_masks_only_its_sum": (lambda x, m: jnp.exp(x) / jnp.exp(x).sum(where=m), "8 8:bool", ""),
    "logarithm_of_softmax": (lambda x: jnp.log(nn.softmax(x)), "4x8", "softmax"),
    "norm_unbiased": (lambda x: standardized(x, ddof=1), "4x8", ""),
    "norm_unbiased_wide": (lambda x: standardized(x, ddof=1), "2x16384", ""),
    "norm_unbiased_bf16": (lambda x: standardized(x, ddof=1), "2x512:bf16", ""),
    "norm_epsilon_outside": (lambda x: (x - mean(x)) / (x.std(-1, keepdims=True) + 1e-12), "4x8", ""),
    "norm_not_centered": (lambda x: x / jnp.sqrt(jnp.var(x, -1, keepdims=True) + 1e-5), "4x8", ""),
    "norm_mean_of_other_axis": (lambda x: (x - mean(x, 0)) * lax.rsqrt(x.var(1, keepdims=True) + 1e-5), "8x8", ""),
    "rms_epsilon_outside": (lambda x: x / (jnp.sqrt(mean(x * x)) + 1e-8), "4x8", ""),
    "rms_epsilon_as_floor": (lambda x: x * lax.rsqrt(jnp.maximum(mean(x * x), 1e-6)), "4x8", ""),
    "rms_of_a_sum": (lambda x: x * lax.rsqrt((x * x).sum(-1, keepdims=True) + 1e-6), "4x8", ""),
    "rms_of_another_value": (lambda x, y: x * lax.rsqrt(mean(y * y) + 1e-6), "4x8 4x8", ""),
    "batch_norm": (lambda x, w: standardized(x, (0, 2)) * w[:, None], "2x4x6 4", ""),
    "rope_without_sign": (lambda *xs: rotate_half(*xs, sign=1), "5x8 5x8 5x8", ""),
    "rope_gathered_unevenly": (lambda *xs: rotate_gathered(*xs, even=(0, 2, 6, 4)), "5x8 5x4 5x4", ""),
    "rope_of_two_values": (unrelated_halves, "5x8 5x8 5x8 5x8", ""),
    "attention_over_queries": (lambda *xs: attend(*xs, axis=-2), SQUARE, "softmax"),
    "attention_transposed_weights": (lambda q, k, v: nn.softmax(q @ k.mT).mT @ v, SQUARE, "softmax"),
    "attention_clipped_far_out": (attend_with(lambda s: jnp.clip(s, -1e8, 1e8)), QKV, "softmax"),
    "attention_mask_multiplies": (attend_with(lambda s, m: s * m), QKV + " 5x7", "softmax"),
    "attention_capped_after_mask": (attend_with(lambda s, m: 5 * jnp.tanh((s + m) / 5)), QKV + " 5x7", "softmax"),
    "attention_clipped": (attend_with(lambda s: jnp.clip(s, -50, 50)), QKV, "softmax"),
    "attention_divided_by_other_sums": (lambda *xs: divided_late(*xs, axis=-2), SQUARE, ""),
    "attention_keys_are_values": (lambda q, k: attend(q, k, k), "5x1 7x1", "softmax"),
    "attention_gated_by_floats": (attend_with(gated), QKV + " 5x7", "softmax"),
    "attention_relu_scores": (attend_with(nn.relu), QKV, "softmax"),
    "attention_masked_weights": (lambda q, k, v: jnp.tril(nn.softmax(q @ k.mT)) @ v, SQUARE, "softmax"),
}


@cases(FOUND)
def test_is_found(case, raise_and_check):
    function, shapes, name, attributes = case
    raised, counts = raise_and_check(lowered(function, shapes))
    assert counts == {name: 1} | ({"softmax": 1} if name == "attention" else {})
    (composite,) = raised.composites()
    for key, value in attributes.items():
        assert composite.attributes[key] == pytest.approx(value)


@pytest.mark.parametrize("name", [name for name in FOUND if name.startswith("gelu")])
def test_gelu_is_found_in_an_artifact(name, raise_and_check):
    function, shapes, *_ = FOUND[name]
    artifact = jax.export.export(jax.jit(function))(*specs(shapes)).mlir_module_serialized
    assert raise_and_check(artifact)[1] == {"gelu": 1}


@cases(NEAR_MISSES)
def test_near_miss_is_refused(case, raise_and_check):
    function, shapes, held = case
    assert list(raise_and_check(lowered(function, shapes))[1]) == held.split()


@pytest.mark.parametrize(
    ("name", "q", "k"),
    [
        ("attention_no_batch", "1x1x5x8", "1x1x7x8"),
        ("attention_one_query", "1x3x1x8", "1x3x7x8"),
        ("attention_merged_heads", "2x3x5x4", "2x3x5x4"),
        ("attention_repeat", "2x4x5x8", "2x2x7x8"),
        ("attention_one_key_head", "2x4x5x8", "2x1x7x8"),
        ("attention_capped", "2x6x5x8", "2x2x7x8"),
        ("attention_of_jax", "2x4x6x8", "2x2x6x8"),
    ],
)
def test_axes_keep_their_parts(name, q, k, raise_and_check):
    text = raise_and_check(lowered(*FOUND[name][:2]))[0].text()
    assert re.search(rf"@hlokit.attention.impl\(%arg0: tensor<{q}x\w+>, %arg1: tensor<{k}x", text)


def test_attention_may_divide_late(raise_and_check):
    assert raise_and_check(lowered(divided_late, QKV))[1] == {"attention": 1}


def test_attention_keeps_a_softmax_that_has_a_name(raise_and_check):
    named = lax.composite(lambda x: nn.softmax(x), name="acme.weights")
    raised, _ = raise_and_check(lowered(lambda q, k, v: named(q @ k.mT) @ v, QKV))
    (outer,) = raised.composites()
    assert [each.name for each in outer.walk()] == ["hlokit.attention", "acme.weights", "hlokit.softmax"]


def test_norm_leaves_the_factors_of_its_users(raise_and_check):
    def function(x):
        y = rms(x)
        return y + nn.gelu(2 * y, approximate=False)

    assert raise_and_check(lowered(function, "4x8"))[1] == {"rms_norm": 1, "gelu": 1}


def block(x, scale):
    h = rms(x) * scale
    return nn.gelu(nn.dot_product_attention(*[standardized(h)] * 3, is_causal=True))


def test_gradient_reads_intermediates(raise_and_check):
    _, counts = raise_and_check(lowered(jax.value_and_grad(lambda *xs: block(*xs).mean()), "2x5x2x8 8"))
    assert counts.keys() == {"rms_norm", "layer_norm", "attention", "softmax", "gelu"}


def test_dynamic_shapes(raise_and_check):
    def layer(x, scale):
        h = rotate_half(standardized(rms(x) * scale), jnp.cos(x.sum(0)), jnp.sin(x.sum(0)))
        return nn.silu(attend(h, h, h, lambda s: jnp.where(jnp.tri(x.shape[1], dtype=bool), s, -jnp.inf)))

    x = jax.ShapeDtypeStruct(jax.export.symbolic_shape("b, t, 8"), jnp.float32)
    _, counts = raise_and_check(jax.export.export(jax.jit(layer))(x, *specs("8")).mlir_module())
    assert counts == dict.fromkeys(["rms_norm", "layer_norm", "attention", "softmax", "silu", "rope"], 1)


def test_operations_are_raised_one_at_a_time(raise_and_check):
    raised, counts = raise_and_check(lowered(block, "2x5x2x8 8"), "only=softmax,hlokit.gelu")
    assert counts == {"softmax": 1, "gelu": 1}
    assert raise_and_check(raised.text(), "only=attention")[1] == counts | {"attention": 1}
    counts = raise_and_check(lowered(block, "2x5x2x8 8"), "except=softmax,layer_norm")[1]
    assert counts == {"rms_norm": 1, "attention": 1, "gelu": 1}


@pytest.mark.parametrize("seed", range(25))
def test_random_einsum_layouts(seed, raise_and_check):
    rng = np.random.default_rng(seed)
    sizes = dict(zip("bmgtsde", rng.integers([1, 1, 1, 1, 2, 1, 1], 4), strict=True))
    q, k, v, scores, mask, result = (
        "".join(rng.permutation(list(axes))) for axes in ("bmgtd", "bmsd", "bmse", "bmgts", "bts", "bmgte")
    )

    def function(queries, keys, values, bias):
        spread = jnp.einsum(f"{mask},mg->{scores}", bias, jnp.ones((sizes["m"], sizes["g"])))
        weights = nn.softmax(jnp.einsum(f"{q},{k}->{scores}", queries, keys) * 0.3 + spread, scores.index("s"))
        return jnp.einsum(f"{scores},{v}->{result}", weights, values)

    shapes = " ".join("x".join(str(sizes[axis]) for axis in axes) for axes in (q, k, v, mask))
    assert raise_and_check(lowered(function, shapes))[1] == {"attention": 1, "softmax": 1}
