"""Each composite of a profile must compute what that back end's kernel does, and the model what it did."""

import math

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from attention_kernels import odml_attention, tenstorrent_attention
from jax.interpreters import mlir
from jaxlib.mlir import ir
from scipy.special import erf

RNG = np.random.default_rng(0)


def gelu(x, approximate="none"):
    inner = np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3)) if approximate == "tanh" else erf(x / 2**0.5)
    return x * (1 + inner) / 2


def rms_norm(x, weight, *, epsilon, normalized_shape=None):
    assert weight.shape == x.shape[-weight.ndim :] == tuple(normalized_shape or [x.shape[-1]])
    return x / np.sqrt((x * x).mean(tuple(range(-weight.ndim, 0)), keepdims=True) + epsilon) * weight


def layer_norm(x, weight, bias, **attributes):
    return rms_norm(x - x.mean(tuple(range(-weight.ndim, 0)), keepdims=True), weight, **attributes) + bias


def group_norm(x, weight, bias, *, epsilon, num_groups, sub_type, channel_axis):
    assert (num_groups, sub_type, channel_axis) == (1, 1, x.ndim - 1)
    return layer_norm(x, weight, bias, epsilon=epsilon)


KERNELS = {
    "aten.gelu.default": gelu,
    "odml.rms_norm": rms_norm,
    "odml.group_norm": group_norm,
    "odml.scaled_dot_product_attention": odml_attention,
    "tenstorrent.gelu": lambda x: gelu(x),
    "tenstorrent.rms_norm": rms_norm,
    "tenstorrent.layer_norm": layer_norm,
    "tenstorrent.scaled_dot_product_attention": tenstorrent_attention,
}


def normalize(x, axes):
    return x * jax.lax.rsqrt((x * x).mean(axes, keepdims=True) + 1e-3)


def model(x, weight, bias):
    x = normalize(x, -1) * weight
    x = jax.nn.gelu(x) + jax.nn.gelu(x + 1, approximate=False)
    x = normalize(x - x.mean(-1, keepdims=True), -1) * weight + weight[::-1]
    x = normalize(x + 1, (2, 3)) + normalize(x + 2, 1)
    x = jax.nn.dot_product_attention(x, x[:, :, :2], x[:, :, 2:], is_causal=True)
    x = jax.nn.dot_product_attention(x, x + 1, x + 2, bias=bias)
    scores = 3 * jnp.tanh(jnp.einsum("btnh,bsnh->bnts", x, x + 1) / 3)
    return jnp.einsum("bnts,bsnh->btnh", jax.nn.softmax(scores), x + 2)


EXPECTED = {
    "odml": {
        "aten.gelu.default": 2,
        "odml.rms_norm": 1,
        "odml.group_norm": 1,
        "odml.scaled_dot_product_attention": 3,
        "hlokit.rms_norm": 2,
    },
    "tenstorrent": {
        "tenstorrent.gelu": 1,
        "hlokit.gelu": 1,
        "tenstorrent.rms_norm": 1,
        "tenstorrent.layer_norm": 1,
        "tenstorrent.scaled_dot_product_attention": 2,
        "hlokit.rms_norm": 2,
        "hlokit.attention": 1,
    },
}


def composites_of(text):
    """The name, operand shapes and attributes of those in @main, and the program that runs each alone."""
    with mlir.make_ir_context():
        module = ir.Module.parse(text)
        for op in module.body.operations[0].regions[0].blocks[0]:
            if op.operation.name != "stablehlo.composite":
                continue
            stored = op.attributes.get("composite_attributes", ())
            attributes = {
                entry.name: list(entry.attr) if isinstance(entry.attr, ir.DenseElementsAttr) else entry.attr.value
                for entry in stored
            }
            function = op.attributes["decomposition"].value
            alone = text.replace("@main(", "@model(").replace(f"private @{function}(", "@main(")
            alone = alone.replace(f"@{function}}}", "@main}")
            yield op.attributes["name"].value, [x.type.shape for x in op.operands], attributes, alone


@pytest.mark.parametrize("profile", EXPECTED)
def test_profile(opt, xla, profile):
    inputs = [RNG.normal(size=shape).astype(np.float32) for shape in [(2, 5, 4, 8), (8,), (2, 1, 5, 5)]]
    text, flag = jax.jit(model).lower(*inputs).as_text(), f"--hlokit-raise-composites=profile={profile}"
    raised = opt(text, flag)
    assert opt(raised, flag) == raised
    np.testing.assert_allclose(xla(raised, *inputs), xla(text, *inputs), rtol=1e-5, atol=1e-5)

    counts = {}
    for name, shapes, attributes, alone in composites_of(raised):
        counts[name] = counts.get(name, 0) + 1
        if name in KERNELS:
            operands = [RNG.normal(size=shape).astype(np.float32) for shape in shapes]
            expected = KERNELS[name](*(x.astype(float) for x in operands), **attributes)
            np.testing.assert_allclose(xla(alone, *operands)[0], expected, rtol=1e-4, atol=1e-4, err_msg=name)
    assert counts == EXPECTED[profile]


def test_layout_of_the_model_needs_no_transposes(opt):
    x = np.zeros((2, 5, 4, 8), np.float32)
    raised = opt(
        jax.jit(jax.nn.dot_product_attention).lower(x, x, x).as_text(), "--hlokit-raise-composites=profile=odml"
    )
    assert '"odml.scaled_dot_product_attention" %arg0, %arg1, %arg2 ' in raised


@pytest.mark.parametrize(
    "rules, message",
    [
        ("1", "rule 1 of the profile must be a dictionary"),
        ('{from = "a.b"}', "needs a name such as"),
        ('{from = "a.b", name = "c.d", atributes = {}}', 'but has "atributes"'),
        ('{from = "a.b", name = "c.d", requires = ["speed"]}', "may require last_axis, "),
        ('{from = "a.b", name = "c.d", result_transpose = [0, 2]}', "needs a permutation"),
        ('{from = "a.b", name = "c.d", operands = [{from = -1}]}', "not negative"),
        ('{from = "a.b", name = "c.d", operands = [{from = 0}, {from = 0}]}', "lists operand 0 twice"),
        ('{from = "a.b", name = "c.d", attributes = {x = "$size(0)"}}', r"may use \$attribute"),
        ('{from = "a.b", name = "c.d"}, {from = "c.d", name = "e.f"}', "both makes and rewrites 'c.d'"),
    ],
)
def test_faulty_profile(opt, tmp_path, rules, message):
    path = tmp_path / "profile.txt"
    path.write_text(f"\ufeff// Saved on Windows.\r\nmodule attributes {{hlokit.profile = [{rules}]}} {{}}\r\n")
    with pytest.raises(ValueError, match=f"profile.txt:2:1: error: .*{message}"):
        opt("", f"--hlokit-raise-composites=profile={path}")


def test_unknown_profile(opt):
    with pytest.raises(ValueError, match=r"'odlm' is neither a file nor one of iree, litert, .*odml, tenstorrent"):
        opt("", "--hlokit-raise-composites=profile=odlm")
