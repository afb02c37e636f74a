"""Group norms, l2 norms and the smaller activations; factors that are mixed in; and dynamic sizes."""

import jax
import jax.numpy as jnp
import pytest
import torch
from hlokit.torch import exported_program_to_stablehlo
from jax import lax, nn

import hlokit


def exported(function, shapes, dtype=jnp.float32):
    """A letter among the sizes is a dynamic one."""
    scope = jax.export.SymbolicScope()
    specs = [jax.ShapeDtypeStruct(jax.export.symbolic_shape(each, scope=scope), dtype) for each in shapes.split()]
    return jax.export.export(jax.jit(function))(*specs).mlir_module()


def total(x):
    return x.sum(-1, keepdims=True)


def length(x):
    return jnp.linalg.norm(x, axis=-1, keepdims=True)


def standard(x, axes):
    return (x - x.mean(axes, keepdims=True)) * lax.rsqrt(x.var(axes, keepdims=True) + 1e-5)


def in_groups(x):
    return standard(x.reshape(*x.shape[:3], 2, -1), (1, 2, 4))


def statistics_repeated(x, scale, bias):
    rows = x.reshape(*x.shape[:3], 2, -1)
    mean, squares = (each.mean((1, 2, 4)).repeat(4, -1)[:, None, None] for each in (rows, rows * rows))
    return (x - mean) * (lax.rsqrt(jnp.maximum(squares - mean * mean, 0) + 1e-5) * scale) + bias


def channels_first(x, scale):
    return standard(x.reshape(x.shape[0], 2, -1), -1).reshape(x.shape) * scale[:, None, None]


def partly_scaled(x, scale):
    return (x - x.mean((2, 3), keepdims=True)) * (lax.rsqrt(x.var((2, 3), keepdims=True) + 1e-5) * scale)


IMAGE, GROUPS = "2,3,5,8", {"groups": 2, "channel_axis": 3}
FOUND = {
    "groups_repeated": (statistics_repeated, f"{IMAGE} 8 8", "group_norm", GROUPS),
    "groups_bare": (lambda x: in_groups(x).reshape(x.shape), "b,3,5,8", "group_norm", GROUPS),
    "groups_scaled_apart": (lambda x, w: in_groups(x) * w.reshape(2, 4), f"{IMAGE} 8", "group_norm", GROUPS),
    "groups_dynamic": (statistics_repeated, "b,h,w,8 8 8", "group_norm", GROUPS),
    "groups_merged_dynamic": (channels_first, "b,6,h,w 6", "group_norm", {"groups": 2, "channel_axis": 1}),
    "instance": (lambda x, w: standard(x, -1) * w[:, None], "2,4,6 4", "group_norm", {"groups": 4}),
    "instance_bare": (lambda x: standard(x, (1, 2)), IMAGE, "group_norm", {"groups": 8}),
    "l2_bare": (lambda x: x / length(x), "4,8", "l2_norm", {"axis": 1, "epsilon": 0}),
    "l2_floor_on_length": (lambda x: x / length(x).clip(0.5), "b,n", "l2_norm", {"epsilon": 0.25}),
    "l2_select": (lambda x: x / jnp.where(length(x) > 0.5, length(x), 0.5), "4,8", "l2_norm", {"epsilon": 0.25}),
    "l2_of_weights": (lambda v, g: v * (g / length(v)), "4,8 4,1", "l2_norm", {}),
    "l2_times_constant": (lambda x: 20 * x / length(x), "4,8", "l2_norm", {}),
    "log_softmax": (lambda x: nn.log_softmax(x, 0), "n,8", "log_softmax", {"axis": 0}),
    "log_softmax_by_logsumexp": (lambda x: x - nn.logsumexp(x, -1, keepdims=True), "4,8", "log_softmax", {}),
    "leaky_select": (nn.leaky_relu, "n", "leaky_relu", {"slope": 0.01}),
    "leaky_absolute": (lambda x: 0.625 * x + 0.375 * abs(x), "8", "leaky_relu", {"slope": 0.25}),
    "leaky_by_masks": (lambda x: x * (x > 0) + 0.5 * x * (x <= 0), "8", "leaky_relu", {"slope": 0.5}),
    "hardswish_select": (lambda x: jnp.where(x < -3, 0, jnp.where(x > 3, x, x * (x + 3) / 6)), "8", "hardswish", {}),
    "hardswish_five_digits": (lambda x: x * nn.relu6(x + 3) * 0.16667, "8", "hardswish", {}),
    "swish_quotient": (lambda x: x / (1 + jnp.exp(-2 * x)), "n", "swish", {"beta": 2}),
    "silu_mixed": (lambda x, y: (x * y) * nn.sigmoid(x), "4,8 8", "silu", {}),
    "silu_mixed_quotient": (lambda x, y: x / y / (1 + jnp.exp(-x)), "4,8 4,8", "silu", {}),
    "gelu_mixed": (lambda x, y: 0.5 * x * y * (1 + lax.erf(x / 2**0.5)), "8 8", "gelu", {}),
    "rms_mixed": (lambda x, y: x * y * lax.rsqrt(total(x * x) / 8 + 1e-6), "4,8 4,8", "rms_norm", {}),
    "norm_dynamic": (lambda x: standard(x, -1), "b,n", "layer_norm", {"axes": [1]}),
    "norm_partly_scaled": (partly_scaled, f"{IMAGE} 8", "layer_norm", {"axes": [2, 3]}),
}


@pytest.mark.parametrize("name", FOUND)
def test_is_found(name, raise_and_check):
    function, shapes, operation, attributes = FOUND[name]
    raised, counts = raise_and_check(exported(function, shapes))
    assert counts == {operation: 1}
    (composite,) = (each for each in raised.composites() if each.name.startswith("hlokit."))
    for key, value in attributes.items():
        assert composite.attributes[key] == pytest.approx(value)


def with_sizes_swapped(x, scale):
    """The same types as a group norm, but a row holds parts of several items."""
    batch, _, time = x.shape
    return standard(x.reshape(time, 2, 3 * batch), -1).reshape(x.shape) * scale[:, None]


REFUSED = {
    "l2_epsilon_added": (lambda x: x / (length(x) + 1e-12), "4,8", ""),
    "l2_zero_guard": (lambda x: x / jnp.where(length(x) == 0, 1, length(x)), "4,8", ""),
    "hardswish_other_slope": (lambda x: x * jnp.clip(0.2 * x + 0.5, 0, 1), "8", ""),
    "all_but_the_identity": (lambda x: jnp.where(x < 0, x * 1.000001, x), "8", ""),
    "relu": (nn.relu, "8", ""),
    "leaky_with_a_hole": (lambda x: jnp.where(abs(x - 1.2) < 1e-3, 0, x) + 0.2 * nn.relu(-x), "8", ""),
    "mean_by_another_size": (lambda x: x * lax.rsqrt(total(x * x) / x.shape[0] + 1e-5), "b,n", ""),
    "groups_across_items": (with_sizes_swapped, "b,6,t 6", "layer_norm"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_near_miss_is_refused(name, raise_and_check):
    function, shapes, held = REFUSED[name]
    assert list(raise_and_check(exported(function, shapes))[1]) == held.split()


def wide(x):
    return x.astype(jnp.float32)


@pytest.mark.parametrize(
    "function",
    [
        lambda x, w: wide(x) * nn.sigmoid(wide(x)) + wide(w),
        lambda x, w: wide(x) * lax.rsqrt(total(wide(x) ** 2) / 8 + 1e-5) * wide(w),
        lambda x, w: wide(standard(x, -1)) * wide(w),
    ],
)
def test_result_has_the_type_of_x(function, raise_and_check):
    raised, _ = raise_and_check(exported(function, "4,8 8", jnp.bfloat16))
    (composite,) = (op for op in raised.ops() if op.name == "stablehlo.composite")
    assert composite.results[0].dtype == composite.operands[0].dtype


def test_soft_cap_far_out_stays_outside():
    capped = exported(lambda x, w: 1e6 * jnp.tanh(standard(x, -1) * w / 1e6), "4,8 8")
    raised = hlokit.parse(capped).transform("hlokit-raise-composites")
    assert {"stablehlo.composite", "stablehlo.tanh"} <= {op.name for op in raised.ops()}
    assert "tanh" not in raised.text().partition("func.func private @hlokit.layer_norm")[2]


def test_factor_stays_where_the_rest_would_overflow(raise_and_check):
    program = exported(lambda x, y: x * y * nn.relu6(x + 3) / 6, "8 8", jnp.float16)
    assert not raise_and_check(program)[1]


def test_pytorch_with_dynamic_sizes(raise_and_check):
    class Model(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.layers = torch.nn.Sequential(torch.nn.Conv2d(4, 4, 2), torch.nn.GroupNorm(2, 4), torch.nn.Hardswish())

        def forward(self, x):
            y = torch.nn.functional.normalize(self.layers(x))
            return y - y.logsumexp(-1, keepdim=True)

    dynamic = dict.fromkeys((0, 2, 3), torch.export.Dim.AUTO)
    program = torch.export.export(Model(), (torch.ones(2, 4, 5, 6),), dynamic_shapes=(dynamic,))
    _, counts = raise_and_check(exported_program_to_stablehlo(program).get_stablehlo_text())
    assert counts == dict.fromkeys(["group_norm", "hardswish", "l2_norm", "log_softmax"], 1)
