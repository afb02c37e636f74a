"""Products and Fourier transforms of odd shapes give NumPy's results on each instruction set and number of threads."""

import os
import subprocess
import sys
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

import hlokit

SHORT_NAMES = {"bfloat16": "bf16", "complex64": "complex<f32>", "complex128": "complex<f64>", "uint8": "ui8"}
TYPES = [("f4", "f4"), ("f8", "f8"), (ml_dtypes.bfloat16, "f4"), ("f2", "f4"), ("i1", "i4"), ("u1", "i4"), ("c8", "c8")]
# Batch, rows, columns and terms.
PRODUCTS = [(1, 59, 77, 403), (1, 1, 1030, 301), (1, 5, 43, 1701), (70, 3, 5, 7), (33, 1, 1, 45), (1, 2, 1, 33001)]
# Lines, and the lengths that are transformed.
TRANSFORMS = [(37, 96), (19, 2 * 7 * 61), (5, 375), (1, 6000), (3, 18, 35)]
# With a large prime factor, in few lines and in many.
TRANSFORMS += [(9, 134), (1, 1009), (2, 4099), (1, 67, 40), (37, 1009), (3, 71, 67)]


def type_of(shape, dtype):
    name = np.dtype(dtype).name
    element = SHORT_NAMES.get(name, name[0] + str(8 * np.dtype(dtype).itemsize))
    return "tensor<" + "".join(f"{size}x" for size in shape) + element + ">"


def run(op, attributes, operands, expected, dtype):
    """Checks the op against the expected result, and gives its own."""
    types, result = [type_of(x.shape, x.dtype) for x in operands], type_of(expected.shape, dtype)
    names = ["%a", "%b"][: len(operands)]
    text = f"""func.func @main({", ".join(map(": ".join, zip(names, types, strict=True)))}) -> {result} {{
      %0 = stablehlo.{op} {", ".join(names)}, {attributes} : ({", ".join(types)}) -> {result}
      return %0 : {result}
    }}"""
    (actual,) = hlokit.parse(text).run(*operands)
    share = 0 if np.dtype(dtype).kind == "i" else 50 * np.finfo(dtype).eps
    np.testing.assert_allclose(actual, expected, rtol=0, atol=share * np.abs(expected).max(), err_msg=text)
    return actual


def numbers(rng, shape, dtype):
    if np.dtype(dtype).kind in "iu":
        return rng.integers(0, 256, shape).astype(dtype)
    return (rng.normal(size=shape) + (1j * rng.normal(size=shape) if np.dtype(dtype).kind == "c" else 0)).astype(dtype)


def products(rng):
    for batch, m, n, k in PRODUCTS:
        for dtype, result in TYPES:
            a, b = numbers(rng, (batch, m, k), dtype), numbers(rng, (batch, k, n), dtype)
            wide = complex if result == "c8" else float
            expected = a.astype(wide) @ b.astype(wide)
            for operands, left, right in [((a, b), 2, 1), ((a, b.mT), 2, 2), ((a.mT, b), 1, 1)]:
                dims = f"batching_dims = [0] x [0], contracting_dims = [{left}] x [{right}]"
                yield run("dot_general", dims, operands, expected, result)


def transforms(rng):
    for shape in TRANSFORMS:
        lengths, axes = shape[1:], range(1, len(shape))
        for real, whole in [("f4", "c8"), ("f8", "c16")]:
            x, z = numbers(rng, shape, real), numbers(rng, shape, whole)
            half = z[..., : shape[-1] // 2 + 1]
            for kind, operand in [("fft", z), ("ifft", z), ("rfft", x), ("irfft", half)]:
                expected = getattr(np.fft, kind + "n")(
                    operand.astype(float if kind == "rfft" else complex), lengths, axes
                )
                attributes = f"type = {kind.upper()}, length = {list(lengths)}"
                yield run("fft", attributes, [operand], expected, real if kind == "irfft" else whole)


@pytest.mark.parametrize("instruction_set", ["baseline", "avx2", "best"])
def test_results_are_right_and_the_same_on_any_number_of_threads(instruction_set):
    environment = os.environ | {
        "HLOKIT_ISA": instruction_set,
        "OPENBLAS_NUM_THREADS": "1",
        "PYTHONPATH": str(Path(hlokit.__file__).parents[1]),
    }
    one, many = (
        subprocess.check_output([sys.executable, __file__], env=environment | {"HLOKIT_THREADS": threads})
        for threads in ("1", "5")
    )
    assert one
    assert hash(one) == hash(many)


def test_magnitudes_of_complex_numbers_do_not_overflow():
    z = np.array([complex(np.inf, np.nan), complex(np.nan, 1), 3e37 + 4e37j, 3e-30 - 4e-30j, 0] * 7, "c8")
    text = """func.func @main(%z: tensor<35xcomplex<f32>>) -> tensor<35xf32> {
      %0 = stablehlo.abs %z : (tensor<35xcomplex<f32>>) -> tensor<35xf32>
      return %0 : tensor<35xf32>
    }"""
    np.testing.assert_allclose(hlokit.parse(text).run(z)[0], [np.inf, np.nan, 5e37, 5e-30, 0] * 7, rtol=2e-7)


if __name__ == "__main__":
    generator = np.random.default_rng(0)
    sys.stdout.buffer.writelines(result.tobytes() for result in [*products(generator), *transforms(generator)])
