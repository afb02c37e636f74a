"""The catalogue's definitions agree with those in NumPy, and a composite that breaks its signature is an error."""

import ml_dtypes
import numpy as np
import pytest
from definitions import DEFINITIONS, KERNELS, define

import hlokit

DEFINE = "hlokit-define-composites"
DTYPES = {"f32": np.float32, "bf16": ml_dtypes.bfloat16, "i1": bool}
QKV = "2x4x5x8 2x2x7x8 2x2x7x3"

# A name, its operands and then its result, and its attributes.
USES = [
    ("gelu", "3x5 3x5", 'approximate = "none"'),
    ("gelu", "3x5 3x5", 'approximate = "tanh"'),
    ("silu", "3x5 3x5", ""),
    ("swish", "3x5 3x5", "beta = 1.7 : f32"),
    ("hardswish", "3x5 3x5", ""),
    ("leaky_relu", "3x5 3x5", "slope = 0.25 : f32"),
    ("softmax", "3x5 3x5", "axis = 0"),
    ("log_softmax", "3x5 3x5", "axis = 1"),
    ("l2_norm", "3x5 3x5", "axis = 1, epsilon = 40.0 : f32"),
    ("rms_norm", "3x4x5 3x5 3x4x5", "axes = dense<[0, 2]> : tensor<2xi64>, epsilon = 0.5 : f32"),
    ("layer_norm", "3x5 5 5 3x5", "axes = dense<1> : tensor<1xi64>, epsilon = 0.5 : f32"),
    ("group_norm", "2x6x5 6 6 2x6x5", "groups = 2, channel_axis = 1, epsilon = 0.5 : f32"),
    ("group_norm", "2x5x6 6 6 2x5x6", "groups = 3, channel_axis = 2, epsilon = 0.5 : f32"),
    ("rope", "2x5x6 1x5x6 2x1x6 2x5x6", "interleaved = true"),
    ("rope", "2x5x6 1x5x6 2x1x6 2x5x6", "interleaved = false"),
    ("attention", f"{QKV} 2x4x5x3", "scale = 0.1 : f32, softcap = 2.0 : f32"),
    ("attention", f"{QKV} 2x1x5x1:i1 2x4x5x3", "scale = 0.1 : f32"),
    ("attention", f"{QKV} 2x1x5x1:i1 2x4x5x3", "scale = 0.1 : f32, zero_empty_rows = true"),
    ("attention", f"{QKV} 1x1x5x7:i1 1x4x1x7 2x4x5x3", "scale = 0.1 : f32, masked_score = -2.0 : f32"),
]


def program(name, shapes, attributes, element="f32"):
    """A composite whose decomposition gives anything but what its name says."""
    parts = (word.partition(":") for word in shapes.split())
    *operands, result = (f"tensor<{sizes}x{own or element}>" for sizes, _, own in parts)
    names = [f"%a{number}" for number in range(len(operands))]
    signature = f"({', '.join(map(': '.join, zip(names, operands, strict=True)))}) -> {result}"
    return hlokit.parse(f"""func.func @main{signature} {{
      %y = stablehlo.composite "hlokit.{name}" {", ".join(names)}
        {{composite_attributes = {{{attributes}}}, decomposition = @other}} : ({", ".join(operands)}) -> {result}
      return %y : {result}
    }}
    func.func private @other{signature} {{
      %y = stablehlo.custom_call @unknown() : () -> {result}
      return %y : {result}
    }}""")


def arrays(shapes, element="f32"):
    rng, made = np.random.default_rng(0), []
    for sizes, _, own in (word.partition(":") for word in shapes.split()[:-1]):
        values = 3 * rng.normal(size=[int(size) for size in sizes.split("x")])
        made.append(values > 0 if own else values.astype(DTYPES[element]))
    return made


@pytest.mark.parametrize(("element", "is_dynamic"), [("f32", False), ("f32", True), ("bf16", False)])
@pytest.mark.parametrize(("name", "shapes", "attributes"), USES)
def test_definition_agrees_with_numpy(name, shapes, attributes, element, is_dynamic):
    defined = program(name, shapes.replace("5", "?") if is_dynamic else shapes, attributes, element).transform(DEFINE)
    (composite,) = defined.composites()
    inputs = arrays(shapes, element)
    (actual,) = defined.run(*inputs)
    expected = define(composite.name, *inputs, **composite.attributes)
    np.testing.assert_allclose(actual.astype(float), expected, 2**-8 if element == "bf16" else 1e-5, 1e-5)
    assert "@other" not in defined.text()


def test_each_definition_is_tried():
    assert {f"hlokit.{name}" for name, *_ in USES} == DEFINITIONS.keys()


SCALE, AXES = "scale = 1.0 : f32", "epsilon = 0.0 : f32, axes = dense<{}> : tensor<2xi64>"
MALFORMED = [
    ("attention", "4 4", SCALE, "takes q, k, v, optionally mask, optionally bias, but its operands are"),
    ("attention", f"{QKV} 1x1x5x7 1x1x5x7:i1 2x4x5x3", SCALE, "takes q, k, v"),
    ("attention", "5x8 7x8 7x3 5x3", SCALE, "needs operands of rank 4"),
    ("attention", "2x3x5x8 2x2x7x8 2x2x7x3 2x3x5x3", SCALE, "multiple of its 2 key heads"),
    ("attention", f"{QKV} 1x1x7x5 2x4x5x3", SCALE, "needs a mask to broadcast to"),
    ("attention", f"{QKV} 2x4x5x3", SCALE + ", causal = true", "has no boolean mask"),
    ("attention", f"{QKV} 2x4x5x3", "", "needs the attribute 'scale'"),
    ("silu", "4:i1 4", "", "takes x"),
    ("silu", "4 5", "", "needs a result of the shape"),
    ("silu", "4 4", "beta = 2.0", "has no attribute 'beta'"),
    ("swish", "4 4", "beta = 2", "needs a float for 'beta'"),
    ("gelu", "4 4", 'approximate = "erf"', 'needs "none" or "tanh"'),
    ("softmax", "4 4", "axis = -1", "needs a dimension of the first operand"),
    ("rms_norm", "3x4 4x3 3x4", AXES.format("[1, 0]"), "in order"),
    ("rms_norm", "3x4 4 3x4", AXES.format("[0, 1]"), "needs a scale of the shape"),
    ("group_norm", "2x6 6 6 2x6", "groups = 4, channel_axis = 1, epsilon = 0.0", "multiple of 'groups'"),
    ("rope", "3 3 3 3", "interleaved = true", "even size"),
]


@pytest.mark.parametrize("pipeline", [DEFINE, "hlokit-raise-composites{profile=odml}"])
@pytest.mark.parametrize(("name", "shapes", "attributes", "message"), MALFORMED)
def test_broken_signature_is_a_located_error(name, shapes, attributes, message, pipeline):
    with pytest.raises(hlokit.Error, match=rf":2:\d+.*'hlokit.{name}' .*{message}"):
        program(name, shapes, attributes).transform(pipeline)


def test_kernel_is_not_given_a_broken_signature():
    with pytest.raises(hlokit.Error, match="needs the attribute 'beta'"):
        program("swish", "4 4", "").run(*arrays("4 4"), composites=KERNELS)
