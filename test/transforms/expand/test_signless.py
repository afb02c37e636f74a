"""Without unsigned types, every op gives the same bits as before."""

import ml_dtypes
import numpy as np
import pytest

import hlokit

UNSIGNED = {4: ml_dtypes.uint4, 8: np.uint8, 16: np.uint16, 32: np.uint32, 64: np.uint64}
FLOATS = {"bf16": ml_dtypes.bfloat16, "f16": np.float16, "f32": np.float32, "f64": np.float64}
REDUCE = "stablehlo.reduce(%a init: %s) applies stablehlo.{} across dimensions = [0] : (!t, !s) -> !s"


def numbers(width, seed):
    """The ends and the middle of the range, where signs matter, and random ones of every size."""
    rng = np.random.default_rng(seed)
    edges = [0, 1, 2, 3, 2 ** (width - 1) - 1, 2 ** (width - 1), 2 ** (width - 1) + 1, 2**width - 1]
    drawn = rng.integers(0, 2**width, 192, np.uint64) >> rng.choice([0, 0, width // 2, width - 2], 192).astype(
        np.uint64
    )
    pairs = np.tile(np.array(edges, np.uint64), 8) if seed else np.repeat(np.array(edges, np.uint64), 8)
    return np.concatenate([pairs, drawn]).astype(UNSIGNED[width])


def expect_same_bits(text, *inputs):
    module = hlokit.parse(text)
    signless = module.transform("stablehlo-convert-to-signless")
    assert "ui" not in signless.text().replace("builtin", "")
    viewed = [
        np.asarray(x).view(getattr(ml_dtypes, p.dtype, p.dtype)) for x, p in zip(inputs, signless.inputs, strict=True)
    ]
    for actual, expected in zip(signless.run(*viewed), module.run(*inputs), strict=True):
        if expected.dtype == ml_dtypes.uint4:
            actual, expected = actual.astype(np.int8) & 15, expected.astype(np.int8)
        np.testing.assert_array_equal(actual.view(expected.dtype), expected)


def cases():
    binary = "add subtract multiply divide remainder power maximum minimum shift_left shift_right_arithmetic"
    for op in binary.split():
        yield f"stablehlo.{op} %a, %b : !t", "!t"
    for direction in "EQ", "NE", "LT", "LE", "GT", "GE":
        yield f"stablehlo.compare {direction}, %a, %b, UNSIGNED : (!t, !t) -> tensor<256xi1>", "tensor<256xi1>"
    for element in "i1", "i8", "i32", "i64", "ui16", "ui64", *FLOATS, "complex<f32>":
        yield f"stablehlo.convert %a : (!t) -> tensor<256x{element}>", f"tensor<256x{element}>"
    for element in "i64", "f64":
        yield f"stablehlo.dot %a, %b : (!t, !t) -> tensor<{element}>", f"tensor<{element}>"
    yield "stablehlo.clamp %s, %a, %b : (!s, !t, !t) -> !t", "!t"
    yield "stablehlo.iota dim = 0 : !t", "!t"
    yield "stablehlo.constant dense<15> : !t", "!t"
    yield from ((REDUCE.format(op), "!s") for op in ("maximum", "minimum"))
    yield (
        """"stablehlo.reduce"(%a, %s) ({ ^bb0(%p: tensor<ui64>, %q: tensor<ui64>):
          %r = stablehlo.add %p, %q : tensor<ui64>
          stablehlo.return %r : tensor<ui64> }) {dimensions = array<i64: 0>} : (!t, !s) -> tensor<ui64>""",
        "tensor<ui64>",
    )
    yield (
        """"stablehlo.sort"(%a) ({ ^bb0(%p: !s, %q: !s):
          %r = stablehlo.compare LT, %p, %q : (!s, !s) -> tensor<i1>
          stablehlo.return %r : tensor<i1> }) : (!t) -> !t""",
        "!t",
    )
    yield (
        """"stablehlo.gather"(%a, %b) {slice_sizes = array<i64: 1>, dimension_numbers = #stablehlo.gather<
          collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>} : (!t, !t) -> !t""",
        "!t",
    )
    yield "stablehlo.dynamic_slice %f, %s, sizes = [4] : (tensor<256xf32>, !s) -> tensor<4xf32>", "tensor<4xf32>"


@pytest.mark.parametrize("width", UNSIGNED)
def test_ops_on_unsigned_integers(width):
    a, b = numbers(width, 0), numbers(width, 1)
    for op, result in cases():
        text = f"""!t = tensor<256xui{width}>
            !s = tensor<ui{width}>
            func.func @main(%a: !t, %b: !t, %s: !s, %f: tensor<256xf32>) -> {result} {{
              %0 = {op}
              return %0 : {result}
            }}"""
        try:
            expect_same_bits(text, a, b, b[6], np.arange(256, dtype=np.float32))
        except AssertionError as error:
            raise AssertionError(op) from error


@pytest.mark.parametrize("width", UNSIGNED)
@pytest.mark.parametrize("element", FLOATS)
def test_floats_become_unsigned_integers(width, element):
    with np.errstate(over="ignore"):
        x = np.concatenate([numbers(width, 0).astype(float), [0.9, -0.9, -5, 1e30, np.inf, np.nan]]).astype(
            FLOATS[element]
        )
    expect_same_bits(
        f"""func.func @main(%x: tensor<?x{element}>) -> tensor<?xui{width}> {{
          %0 = stablehlo.convert %x : (tensor<?x{element}>) -> tensor<?xui{width}>
          return %0 : tensor<?xui{width}>
        }}""",
        x,
    )
