"""Seeded random products, convolutions, transforms and solves, with XLA as the judge."""

import math
import random

import jax
import jax.numpy as jnp
import ml_dtypes
import numpy as np
import pytest
from jax import lax

import hlokit

TYPES = ["float32", "float64", "complex64", "complex128", "int32", "int64"]
NARROW = [(ml_dtypes.bfloat16, "float32"), ("float16", "float32"), ("int8", "int32"), ("uint8", "uint8")]


def small_numbers(draw, shape, dtype):
    """Their sums of products are exact in any order."""
    rng = np.random.default_rng(draw.randrange(1 << 32))
    values = rng.integers(-3, 4, shape)
    return np.asarray(values + 1j * rng.integers(-3, 4, shape) if "complex" in str(dtype) else values).astype(dtype)


def shuffled(draw, items):
    return draw.sample(list(items), len(items))


def random_dot(draw, dtype, result_type):
    sizes = [1, 2, 3, 5, 8, 17, 35] if draw.random() < 0.9 else [0, 2]
    kinds = {"b": draw.choice([0, 0, 1, 2]), "m": draw.randrange(3), "n": draw.randrange(3), "k": draw.randrange(3)}
    loops = {(kind, i): draw.choice(sizes[: 7 - 3 * i]) for kind, count in kinds.items() for i in range(count)}
    lhs, rhs = (shuffled(draw, [loop for loop in loops if loop[0] != absent]) for absent in "nm")
    numbers = [[[side.index(loop) for loop in loops if loop[0] == kind] for side in (lhs, rhs)] for kind in "kb"]
    flipped = [d for d in range(len(rhs)) if draw.random() < 0.2]
    arrays = [small_numbers(draw, [loops[loop] for loop in side], dtype) for side in (lhs, rhs)]
    return lambda a, b: lax.dot_general(a, lax.rev(b, flipped), numbers, preferred_element_type=result_type), arrays


@pytest.mark.parametrize(("dtype", "result_type"), [(t, t) for t in TYPES] + NARROW + [("bool", "bool")])
def test_dot_general(compare_cases, dtype, result_type):
    draw = random.Random(str(dtype))
    compare_cases([random_dot(draw, dtype, result_type) for _ in range(30 if dtype == "float32" else 8)])


@pytest.mark.parametrize("dtype", [*TYPES, ml_dtypes.bfloat16])
def test_products_that_span_blocks(dtype):
    draw = random.Random(0)
    for m, n, k in [(701, 37, 333), (13, 3100, 21), (50, 401, 650), (1, 4200, 300), (2, 5, 9000), (300, 1, 4100)]:
        a, b = small_numbers(draw, (m, k), dtype), small_numbers(draw, (k, n), dtype)
        wide = complex if "complex" in str(dtype) else float
        expected = (a.astype(wide) @ b.astype(wide)).astype(dtype)
        for equation, operands in [("mk,kn->mn", (a, b)), ("km,nk->mn", (a.T, b.T))]:
            with jax.enable_x64():
                text = jax.jit(jnp.einsum, static_argnums=0).lower(equation, *operands).as_text()
            np.testing.assert_array_equal(hlokit.parse(text).run(*operands)[0], expected)


def random_convolution(draw, dtype, result_type):
    rank = draw.choice([0, 1, 2, 2, 2, 3])
    spatial = "XYZ"[:rank]
    groups = draw.choice([1, 1, 2, 5])
    feature_groups, batch_groups = draw.choice([(groups, 1), (groups, 1), (1, groups)])
    sizes = {"N": draw.randint(1, 3) * batch_groups, "I": draw.choice([1, 3, 8]), "O": draw.choice([1, 4, 19]) * groups}
    sizes["C"] = sizes["I"] * feature_groups
    layouts = tuple("".join(shuffled(draw, letters + spatial)) for letters in ("NC", "OI", "NC"))
    lhs = small_numbers(draw, [sizes.get(d) or draw.randint(3, 21 - 5 * rank) for d in layouts[0]], dtype)
    rhs = small_numbers(draw, [sizes.get(d) or draw.randint(1, 3) for d in layouts[1]], dtype)
    strides, lhs_dilation, rhs_dilation = ([draw.choice([1, 1, 2, 3]) for _ in spatial] for _ in range(3))
    # XLA reads outside the input if the low padding is negative.
    padding = [(draw.randint(0, 3), draw.randint(-1, 3)) for _ in spatial]
    options = (strides, padding, lhs_dilation, rhs_dilation, layouts, feature_groups, batch_groups, None, result_type)
    return lambda a, b: lax.conv_general_dilated(a, b, *options), [lhs, rhs]


@pytest.mark.parametrize(("dtype", "result_type"), [(t, t) for t in TYPES[:3]] + NARROW[:3])
def test_convolution(compare_cases, dtype, result_type):
    draw = random.Random(str(dtype))
    compare_cases([random_convolution(draw, dtype, result_type) for _ in range(40 if dtype == "float32" else 5)])


@pytest.mark.parametrize("layouts", [("NHWC", "HWIO", "NHWC"), ("NCHW", "OIHW", "NCHW")])
def test_convolutions_that_span_blocks(compare_cases, layouts):
    draw = random.Random(0)
    cases = []
    for groups, stride in [(1, 1), (1, 2), (48, 1)]:
        shapes = [{"N": 3, "C": 48, "H": 19, "W": 23}, {"O": 48, "I": 48 // groups, "H": 3, "W": 3}]
        arrays = [
            small_numbers(draw, [s[d] for d in layout], "float32")
            for s, layout in zip(shapes, layouts[:2], strict=True)
        ]
        options = ((stride, stride), "SAME", None, None, layouts, groups)
        cases.append((lambda a, b, options=options: lax.conv_general_dilated(a, b, *options), arrays))
    compare_cases(cases)


def tensor_type(shape):
    return "tensor<" + "".join(f"{size}x" for size in shape) + "f32>"


@pytest.mark.parametrize(
    ("equation", "shapes"),
    [
        ("ab,bc->ac", [(3, 4), (4, 5)]),
        ("ba,cb", [(4, 3), (5, 4)]),
        ("abc,cbd->dba", [(6, 2, 9), (9, 2, 7)]),
        ("ab,cb->acb", [(6, 5), (7, 5)]),
        ("abx,aay->b", [(3, 4, 2), (3, 3, 5)]),
        ("...ab,...bc->...ac", [(2, 1, 3, 4), (5, 4, 6)]),
        ("ab->ba", [(2, 3)]),
        ("aa->", [(4, 4)]),
        ("aab->ba", [(4, 4, 2)]),
        ("abc->b", [(2, 3, 4)]),
    ],
)
def test_einsum_as_in_numpy(equation, shapes):
    arrays = [small_numbers(random.Random(i), shape, "float32") for i, shape in enumerate(shapes)]
    expected = np.einsum(equation, *arrays)
    names, types = ["%a", "%b"][: len(shapes)], [tensor_type(shape) for shape in shapes]
    result = tensor_type(expected.shape)
    text = f"""func.func @main({", ".join(map(": ".join, zip(names, types, strict=True)))}) -> {result} {{
      %0 = "stablehlo.{"einsum" if len(shapes) == 2 else "unary_einsum"}"({", ".join(names)})
          {{einsum_config = "{equation}"}} : ({", ".join(types)}) -> {result}
      return %0 : {result}
    }}"""
    np.testing.assert_array_equal(hlokit.parse(text).run(*arrays)[0], expected)


@pytest.mark.parametrize(("dtype", "tolerance"), [("float32", 1e-4), ("float64", 1e-11)])
def test_fft(compare_cases, dtype, tolerance):
    rng = np.random.default_rng(0)

    def transforms(real, imaginary, rank):
        z, lengths = lax.complex(real, imaginary), real.shape[-rank:]
        half = z[..., : lengths[-1] // 2 + 1]
        return [lax.fft(x, kind, lengths) for x, kind in [(z, "fft"), (z, "ifft"), (real, "rfft"), (half, "irfft")]]

    shapes = [((1,), 1), ((3, 64), 1), ((2, 105), 1), ((2, 211), 1), ((82,), 1), ((2, 43, 6), 2), ((2, 4, 5, 7), 3)]
    cases = [
        (lambda a, b, rank=rank: transforms(a, b, rank), rng.normal(size=(2, *shape)).astype(dtype))
        for shape, rank in shapes
    ]
    compare_cases(cases, tolerance)


@pytest.mark.parametrize("platform", ["cpu", "tpu"], ids=["lapack", "stablehlo"])
@pytest.mark.parametrize("dtype", ["float32", "complex128"])
def test_cholesky_and_solves(compare_with_xla, dtype, platform):
    draw = random.Random(0)
    for n in (3, 101):
        square, b = small_numbers(draw, (2, n, n), dtype), small_numbers(draw, (2, n, 5), dtype)
        a = square / math.sqrt(n) / 8 + 2 * np.eye(n, dtype=dtype)

        def factor_and_solve(a, b):
            results = [jnp.linalg.cholesky(a @ a.conj().mT)]
            for flags in range(32):
                names = ["left_side", "lower", "transpose_a", "conjugate_a", "unit_diagonal"]
                options = {name: bool(flags >> i & 1) for i, name in enumerate(names)}
                if flags % 5 == a.shape[-1] % 5 or a.shape[-1] == 3:
                    results.append(lax.linalg.triangular_solve(a, b if options["left_side"] else b.mT, **options))
            return results

        compare_with_xla(factor_and_solve, a, b, tolerance=1e-4 if dtype == "float32" else 1e-11, platform=platform)


def test_cholesky_of_an_indefinite_matrix_is_nan(compare_with_xla):
    compare_with_xla(jnp.linalg.cholesky, np.array([[[4, 2], [2, 2]], [[1, 2], [2, 1]]], np.float32))


@pytest.mark.parametrize("feature", range(3))
def test_batch_norms(compare_text, feature):
    shape = (3, 5, 18)
    x, v = tensor_type(shape), tensor_type(shape[feature : feature + 1])
    options = f"{{epsilon = 0.01 : f32, feature_index = {feature} : i64}}"
    text = f"""func.func @main(%x: {x}, %g: {x}, %scale: {v}, %offset: {v}) -> ({x}, {v}, {v}, {x}, {x}, {v}, {v}) {{
      %y, %mean, %var = "stablehlo.batch_norm_training"(%x, %scale, %offset) {options}
          : ({x}, {v}, {v}) -> ({x}, {v}, {v})
      %z = "stablehlo.batch_norm_inference"(%g, %scale, %offset, %mean, %var) {options}
          : ({x}, {v}, {v}, {v}, {v}) -> {x}
      %d:3 = "stablehlo.batch_norm_grad"(%x, %scale, %mean, %var, %g) {options}
          : ({x}, {v}, {v}, {v}, {x}) -> ({x}, {v}, {v})
      return %y, %mean, %var, %z, %d#0, %d#1, %d#2 : {x}, {v}, {v}, {x}, {x}, {v}, {v}
    }}"""
    rng = np.random.default_rng(feature)
    arrays = [*rng.normal(1, 2, (2, *shape)), *rng.normal(size=(2, shape[feature]))]
    compare_text(text, *[array.astype(np.float32) for array in arrays], tolerance=1e-4)
