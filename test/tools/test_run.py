"""`hlokit run` with arrays as NumPy writes them, and `hlokit-translate --interpret`."""

import io
import random
import re
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

ELEMENTS = {"?": "i1", "i1": "i8", "i2": "i16", "i4": "i32", "i8": "i64", "u1": "ui8", "u2": "ui16", "u4": "ui32"}
ELEMENTS |= {"u8": "ui64", "f2": "f16", "f4": "f32", "f8": "f64", "c8": "complex<f32>", "c16": "complex<f64>"}

SUBTRACT = """func.func @main(%a: tensor<2xf32> loc("a"), %b: tensor<2xf32> loc("b")) -> tensor<2xf32> {
  %0 = stablehlo.subtract %a, %b : tensor<2xf32>
  return %0 : tensor<2xf32>
}"""
A, B = np.float32([5, 7]), np.float32([1, 2])


def identity(*types):
    arguments = ", ".join(f"%x{i}: {type}" for i, type in enumerate(types))
    names, listed = ", ".join(f"%x{i}" for i in range(len(types))), ", ".join(types)
    return f"func.func @main({arguments}) -> ({listed}) {{ return {names} : {listed} }}"


def results(tools, program, *arguments):
    with np.load(io.BytesIO(tools.output("hlokit run - -o -", *arguments, stdin=program))) as archive:
        return [archive[f"arr_{i}"] for i in range(len(archive))]


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_arrays_of_any_type_order_and_shape_come_back(tools, save):
    rng = np.random.default_rng(0)
    arrays, types = [], []
    for code, element in ELEMENTS.items():
        for byte_order in "<>":
            for order in "CF":
                shape = rng.choice([0, 1, 2, 3, 5], rng.integers(0, 5), p=[0.04, 0.16, 0.3, 0.3, 0.2])
                values = rng.integers(0, 2 if code == "?" else 100, shape) * (1 + 2j if code[0] == "c" else 1)
                arrays.append(np.array(values, byte_order + code, order=order))
                types.append(f"tensor<{''.join(f'{size}x' for size in shape)}{element}>")
    save("in.npz", *arrays)
    for result, array in zip(results(tools, identity(*types), "--inputs", "in.npz"), arrays, strict=True):
        np.testing.assert_array_equal(result, array.astype(array.dtype.newbyteorder("=")), strict=True)


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
def test_npy_files_are_taken_in_order(tools, version):
    for name, array in {"z": A, "y.npy": B}.items():
        with Path(name).open("wb") as file:
            np.lib.format.write_array(file, array, version)
    for inputs in ("z y.npy", "--inputs z y.npy", "--inputs=z --inputs=y.npy", "z --inputs y.npy"):
        tools.output(f"hlokit run - {inputs} -o out.npy", stdin=SUBTRACT)
        np.testing.assert_array_equal(np.load("out.npy"), A - B, strict=True)


@pytest.mark.parametrize(
    "arrays",
    [
        {"b": B, "a": A},
        {"arr_1": B, "arr_0": A},
        {"out0": B, "in1": B, "in0": A},
        {"zebra": A, "ant": B},
        {"a": A, "other": B},
        {"b": B, "arr_0": A},
        {"input_2": B, "input_1": A},
    ],
    ids=["names", "numbers", "more keys", "order", "a name in its place", "a name and a number", "numbers from 1"],
)
def test_keys_are_matched_to_arguments(tools, arrays):
    np.savez("in.npz", **arrays)
    np.testing.assert_array_equal(results(tools, SUBTRACT, "in.npz"), [A - B])


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"b": B, "typo": A}, "no key matches argument 0 ('a')"),
        ({"in1": B, "typo": A}, "no key matches argument 0 ('a')"),
        ({"typo": B, "a": A}, "no key matches argument 1 ('b')"),
        ({"x1": B, "x0": A}, "'x1' comes before 'x0'"),
    ],
)
def test_order_does_not_override_what_a_key_says(tools, arrays, message):
    np.savez("in.npz", **arrays)
    assert message in tools.refusal("hlokit run - in.npz", stdin=SUBTRACT)


def test_names_count_across_archives(tools):
    np.savez("b.npz", b=B)
    np.savez("a.npz", a=A)
    np.testing.assert_array_equal(results(tools, SUBTRACT, "b.npz", "a.npz"), [A - B])
    assert "two arrays have the key 'a'" in tools.refusal("hlokit run - a.npz a.npz", stdin=SUBTRACT)


def test_a_name_that_two_arguments_share_picks_neither(tools):
    np.savez("in.npz", a=A)
    assert "takes 2 arrays, but 1" in tools.refusal("hlokit run - in.npz", stdin=SUBTRACT.replace('"b"', '"a"'))


@pytest.mark.parametrize(
    ("name", "element", "wide"),
    [
        ("bfloat16", "bf16", "f4"),
        ("float8_e5m2", "f8E5M2", "f4"),
        ("float8_e4m3fn", "f8E4M3FN", "f4"),
        ("int4", "i4", "i1"),
    ],
)
def test_types_that_numpy_lacks_are_read_as_bytes_or_widened(tools, name, element, wide):
    values = np.array([-3, 0, 6], wide)
    for stored in (values, values.astype(getattr(ml_dtypes, name))):
        np.save("in.npy", stored)
        (result,) = results(tools, identity(f"tensor<3x{element}>"), "in.npy")
        np.testing.assert_array_equal(result, values, strict=True)


@pytest.mark.parametrize(
    ("second", "message"),
    [
        (B.astype("f8"), r"argument 1.*float64.*float32"),
        (B[:1], r"argument 1.*\[1\].*\[2\]"),
        (B.astype(ml_dtypes.bfloat16), r"argument 1: expected float32.*untyped"),
        (np.array([{}, {}]), r"in.npz: error: cannot read array 'arr_1'.*pickled"),
        (np.array(["a", "b"]), r"array 'arr_1'.*'<U1'"),
        (np.zeros(2, "f4,f4"), r"array 'arr_1'.*records"),
    ],
)
def test_a_wrong_input_is_named(tools, second, message):
    np.savez("in.npz", A, second)
    assert re.search(message, tools.refusal("hlokit run - in.npz", stdin=SUBTRACT))


def test_an_integer_that_does_not_fit_is_refused(tools):
    np.save("in.npy", np.int8([8]))
    assert "outside the range of int4" in tools.refusal("hlokit run - in.npy", stdin=identity("tensor<1xi4>"))


def test_the_number_of_arrays_must_fit(tools):
    np.savez("in.npz", A, B, A)
    assert "takes 2 arrays, but 3" in tools.refusal("hlokit run - in.npz", stdin=SUBTRACT)
    assert "--random" in tools.refusal("hlokit run", stdin=SUBTRACT)
    assert "use .npz" in tools.refusal("hlokit run --random -o o.npy", stdin=identity("tensor<f32>", "tensor<f32>"))


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_a_damaged_archive_is_refused_or_harmless(tools, save):
    save("good.npz", a=A, b=B)
    good, rng = Path("good.npz").read_bytes(), random.Random(0)
    for _ in range(40):
        at = rng.randrange(len(good))
        Path("in.npz").write_bytes(good[:at] + rng.choice([b"", bytes([good[at] ^ 4]) + good[at + 1 :]]))
        done = tools.call("hlokit run - in.npz", stdin=SUBTRACT)
        assert (done.returncode == 1 and b"error" in done.stderr) or b"[4.000000e+00, 5.000000e+00]" in done.stdout


def test_a_header_cannot_claim_more_than_the_file_holds(tools):
    with Path("in.npy").open("wb") as file:
        np.lib.format.write_array_header_1_0(file, {"descr": "<f4", "fortran_order": False, "shape": (10**15,)})
    assert "cut short" in tools.refusal("hlokit run - in.npy", stdin=identity("tensor<?xf32>"))


def test_random_inputs_follow_the_seed(tools):
    program = identity("tensor<?x40xf32>", "tensor<90xi32>", "tensor<90xi1>", "tensor<9xcomplex<f64>>")
    first, again, other = (results(tools, program, "--random", "--dynamic-size=7", f"--seed={n}") for n in (1, 1, 2))
    assert first[0].shape == (7, 40) and set(first[1]) == {0, 1, 2, 3} and first[3].imag.all()
    assert all(map(np.array_equal, first, again)) and not any(map(np.array_equal, first, other))


def test_results_are_described_without_an_output_file(tools):
    np.savez("in.npz", np.int32([1, 2]), np.float32([np.nan, *range(11)]))
    assert tools.text("hlokit run - in.npz", stdin=identity("tensor<2xi32>", "tensor<12xf32>")).splitlines() == [
        "result 0: tensor<2xi32> = [1, 2]",
        "result 1: tensor<12xf32> = 12 elements, from 0 to 10, mean 5, 1 NaN",
    ]


def test_the_profile_has_ops_and_composites(tools, nested):
    by_op, by_composite = tools.text("hlokit run --random --profile", stdin=nested).split("composite, with")
    assert re.search(r"% +\d+  stablehlo\.tanh", by_op)
    assert re.findall(r"% +1  (\S+)", by_composite) == ["abc.Model", "abc.SubModule"]


def test_the_memory_limit_applies(tools):
    type = "tensor<1000000xf32>"
    program = f"func.func @main() -> {type} {{ %0 = stablehlo.iota dim = 0 : {type} return %0 : {type} }}"
    tools.output("hlokit run --memory-limit 20", stdin=program)
    assert "memory" in tools.refusal("hlokit run --memory-limit 2", stdin=program)


def test_interpret_prints_nested_lists(tools):
    program = identity("tensor<2x2xi8>", "tensor<i1>", "tensor<1xcomplex<f32>>")
    constants = "dense<[[1, 2], [3, 4]]> : tensor<2x2xi8>, dense<true> : tensor<i1>"
    arguments = f"--args=[{constants}, dense<(1.0, 2.0)> : tensor<1xcomplex<f32>>]"
    assert tools.text("hlokit-translate --interpret", arguments, stdin=program) == (
        "tensor<2x2xi8> {\n  [\n    [1, 2],\n    [3, 4]\n  ]\n}\n"
        "tensor<i1> {true}\n"
        "tensor<1xcomplex<f32>> {\n  [[1.000000e+00, 2.000000e+00]]\n}\n"
    )
    dense = tools.text("hlokit-translate --interpret --interpreter-print-dense", arguments, stdin=program)
    assert ", ".join(dense.splitlines()[:2]) == constants
    assert "list of constants" in tools.refusal("hlokit-translate --interpret --args=[1]", stdin=program)
