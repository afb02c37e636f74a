import re
from pathlib import Path

import numpy as np
import pytest

CHAIN = """func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = stablehlo.composite "a.same" %x {decomposition = @sine} : (tensor<4xf32>) -> tensor<4xf32>
  %1 = stablehlo.composite "a.step" %0 {decomposition = @sine} : (tensor<4xf32>) -> tensor<4xf32>
  %2 = stablehlo.composite "a.step" %1 {decomposition = @CHANGED} : (tensor<4xf32>) -> tensor<4xf32>
  %3 = stablehlo.composite "a.after" %2 {decomposition = @sine} : (tensor<4xf32>) -> tensor<4xf32>
  %4 = stablehlo.LAST %3 : tensor<4xf32>
  return %4 : tensor<4xf32>
}
""" + "".join(
    f"func.func private @{op}(%x: tensor<4xf32>) -> tensor<4xf32> {{\n"
    f"  %0 = stablehlo.{op} %x : tensor<4xf32> return %0 : tensor<4xf32> }}\n"
    for op in ("sine", "exponential")
)


def chain(changed="sine", last="tanh"):
    return CHAIN.replace("CHANGED", changed).replace("LAST", last)


def constant(value, type):
    return f"func.func @main() -> {type} {{ %0 = stablehlo.constant dense<{value}> : {type} return %0 : {type} }}"


@pytest.fixture
def diff(tools):
    def run(first, second, *arguments):
        Path("a.mlir").write_text(first)
        Path("b.mlir").write_text(second)
        done = tools.call("hlokit diff a.mlir b.mlir", *arguments)
        text = done.stdout.decode()
        assert text and done.returncode == (0 if "The programs agree" in text else 1), done.stderr
        return text

    return run


def test_a_rewrite_that_keeps_results_agrees(tools, diff, transformer):
    wrapped = tools.text("hlokit-opt --stablehlo-wrap-in-composite=op-names=stablehlo.dot_general", stdin=transformer)
    text = diff(transformer, wrapped)
    assert "programs agree" in text and "NaN" not in text


def test_the_first_place_that_differs_is_named_with_its_composite(diff):
    text = diff(chain(), chain("exponential"))
    assert "in A, a.mlir:10:8: stablehlo.sine, in a.step (use 2 of 2)\n" in text
    assert "in B, b.mlir:12:8: stablehlo.exponential, in a.step (use 2 of 2)\n" in text


def test_a_difference_outside_composites_is_named(diff):
    assert "in B, b.mlir:6:8: stablehlo.cosine\n" in diff(chain(), chain(last="cosine"))


def test_the_trial_that_differed_can_be_repeated(tools, diff):
    clamped = chain().replace("stablehlo.tanh %3", "stablehlo.minimum %x, %c")
    clamped = clamped.replace("  %4 =", "  %c = stablehlo.constant dense<6.0> : tensor<4xf32>\n  %4 =")
    plain = chain().replace("stablehlo.tanh %3", "stablehlo.minimum %x, %x")
    text = diff(plain, clamped, "--seed=5", "--save-inputs=in.npz")
    assert "Trial 1, ordinary values: equal\nTrial 2, large values: " in text
    (result,) = re.findall("result 0.*", text)
    again = diff(plain, clamped, *re.search("add (--seed 5 .*)", text)[1].split())
    assert "Trial 1" not in again and result in again and result in diff(plain, clamped, "in.npz")


def test_results_that_are_all_nan_prove_nothing(diff):
    assert "Nothing was proved: result 0 is all NaN" in diff(*[constant("0x7FC00000", "tensor<2xf32>")] * 2)


def test_programs_must_take_the_same_inputs(tools):
    Path("a.mlir").write_text(chain())
    Path("b.mlir").write_text(chain().replace("4xf32", "5xf32"))
    assert "input 0 is 'tensor<5xf32>' here" in tools.refusal("hlokit diff a.mlir b.mlir")
    assert "--trial must be" in tools.refusal("hlokit diff a.mlir a.mlir --trial 0")


def test_given_inputs_are_used(diff):
    np.save("zeros.npy", np.zeros(4, "f4"))
    assert "agree" in diff(chain(), chain(last="negate"), "--inputs", "zeros.npy")
    assert "programs differ" in diff(chain(), chain(last="negate"))


def test_the_largest_error_is_located_and_held_to_the_tolerance(diff):
    first, second = (constant(f"[[1.0, 2.0], [{x}, 8.0]]", "tensor<2x2xf32>") for x in (4.0, 4.5))
    assert "largest error 0.5 at [1, 0], largest relative error 0.125, 1 of 4 elements out" in diff(first, second)
    for option, verdict in {"--atol=0.5": "agree", "--atol=0.4": "differ", "--rtol=0.125": "agree"}.items():
        assert f"programs {verdict}" in diff(first, second, option)


@pytest.mark.parametrize(
    ("first", "second", "element", "verdict"),
    [
        ("[0x7FC00000, 1.0]", "[0xFFC00000, 1.0]", "f32", "agree"),
        ("0x7F800000", "0x7F800000", "f32", "agree"),
        ("0x7FC00000", "1.0", "f32", "differ"),
        ("0x7F800000", "1.0", "f32", "differ"),
        ("1.0", "0x7F800000", "f32", "differ"),
        (2**62, 2**62 + 1, "i64", "differ"),
        ("true", "false", "i1", "differ"),
        ("(1.0, 2.0)", "(1.0, -2.0)", "complex<f32>", "differ"),
    ],
)
def test_special_values(diff, first, second, element, verdict):
    assert f"programs {verdict}" in diff(*(constant(value, f"tensor<2x{element}>") for value in (first, second)))


def test_results_of_other_types_or_numbers_differ(diff):
    one = constant(1.0, "tensor<2xf32>")
    assert "tensor<2xf32> against tensor<3xf32>" in diff(one, constant(1.0, "tensor<3xf32>"))
    assert "programs differ" in diff(one, constant(1.0, "tensor<2xbf16>"))
    assert "1 results, and the second 0" in diff(one, "func.func @main() { return }")
