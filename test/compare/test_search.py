"""`hlokit.check` and `hlokit.extract`, with back ends that are functions and have one fault each."""

import random
import re
from pathlib import Path

import numpy as np
import pytest

import hlokit

ROOT = Path(__file__).resolve().parents[2]
T = "tensor<64xf32>"
RAISED = hlokit.load(ROOT / "examples/transformer.mlir").transform("hlokit-raise-composites")


def honest(module, inputs):
    return module.run(*inputs)


def with_kernel(op, kernel):
    def backend(module, inputs):
        wrapped = module.transform(f"stablehlo-wrap-in-composite{{op-names=stablehlo.{op} skip-reducers=true}}")
        return wrapped.run(*inputs, composites={f"stablehlo.{op}": lambda *xs, **_: kernel(*xs)})

    return backend


def ops(result):
    return [place.composite or place.op.removeprefix("stablehlo.") for place in result.places]


def chain(names):
    """Each op works on the one before, and a binary one also on the argument."""
    lines = [
        f"  %v{i + 1} = stablehlo.{name} %v{i}{', %v0' if name in ('add', 'subtract', 'maximum') else ''} : {T}"
        for i, name in enumerate(names)
    ]
    body = "\n".join([*lines, f"return %v{len(names)} : {T}"])
    return hlokit.parse(f"func.func @main(%v0: {T}) -> {T} {{\n{body} }}")


def test_an_honest_back_end_passes():
    result = hlokit.check(RAISED, honest)
    assert result and result.case is None and result.fault is None and result.runs == len(result.trials) == 6


@pytest.mark.parametrize("seed", range(6))
def test_ops_that_fail_together_are_found_among_a_thousand_in_forty_runs(seed):
    rng = random.Random(seed)
    names = [rng.choice(["add", "subtract", "negate"]) for _ in range(1000)]
    culprits = ["sine", "cosine", "tanh"][: 1 + seed % 3]
    at = rng.randrange(900)
    for name in culprits:
        names[at] = name
        at += rng.choice([1, 2, 20])

    def backend(module, inputs):
        if all(f"stablehlo.{name} " in module.text() for name in culprits):
            raise RuntimeError("no kernel")
        return module.run(*inputs)

    result = hlokit.check(chain(names), backend)
    assert ops(result) == culprits and result.runs <= 40, result.report
    assert result.fault == "refusal" and "no kernel" in result.report


@pytest.mark.parametrize(
    ("op", "kernel", "within"),
    [
        ("rsqrt", lambda x: np.float32(1.01) / np.sqrt(x), "the composite hlokit.rms_norm"),
        ("exponential", lambda x: np.exp(np.where(np.isfinite(x) & (x < -50), 0, x)), "the composite hlokit.attention"),
    ],
    ids=["one percent", "large values"],
)
def test_a_fault_is_followed_into_composites(op, kernel, within):
    with np.errstate(over="ignore"):
        result = hlokit.check(RAISED, with_kernel(op, kernel))
        assert ops(result) == [op] and result.places[0].within[0] == within and result.runs <= 40, result.report
        assert hlokit.check(result.case, with_kernel(op, kernel)).fault == "wrong values"
    assert hlokit.check(result.case, honest)


def test_a_wrong_kernel_leaves_its_composite_whole():
    result = hlokit.check(RAISED, lambda module, inputs: module.run(*inputs, composites={"hlokit.silu": lambda x: x}))
    assert ops(result) == ["hlokit.silu"] and "transformer.mlir:" in result.places[0].source


def test_one_percent_is_found_under_the_noise_of_a_bf16_model():
    text = (ROOT / "examples/transformer.mlir").read_text().replace("f32", "bf16").replace("0xFF800000", "0xFF80")
    model = hlokit.parse(text)
    assert hlokit.check(model, honest)
    result = hlokit.check(model, with_kernel("exponential", lambda x: (np.exp(x.astype("f4")) * 1.01).astype(x.dtype)))
    assert ops(result) == ["exponential"] and result.runs <= 20, result.report


LOOP = f"""func.func @main(%x: {T}) -> {T} {{
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %r:2 = stablehlo.while(%i = %zero, %y = %x) : tensor<i32>, {T} cond {{
    %n = stablehlo.constant dense<100> : tensor<i32>
    %go = stablehlo.compare LT, %i, %n : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %go : tensor<i1>
  }} do {{
    %one = stablehlo.constant dense<1> : tensor<i32>
    %j = stablehlo.add %i, %one : tensor<i32>
    %z = "stablehlo.case"(%zero) ({{
      %s = func.call @step(%i, %y) : (tensor<i32>, {T}) -> {T}
      stablehlo.return %s : {T}
    }}, {{ stablehlo.return %y : {T} }}) : (tensor<i32>) -> {T}
    stablehlo.return %j, %z : tensor<i32>, {T}
  }}
  return %r#1 : {T}
}}
func.func private @step(%i: tensor<i32>, %y: {T}) -> {T} {{
  %f = stablehlo.convert %i : (tensor<i32>) -> tensor<f32>
  %s = stablehlo.sqrt %f : tensor<f32>
  %b = stablehlo.broadcast_in_dim %s, dims = [] : (tensor<f32>) -> {T}
  %z = stablehlo.add %y, %b : {T}
  return %z : {T}
}}"""


def test_a_fault_in_one_round_of_a_loop_is_cut_out_with_its_values():
    result = hlokit.check(hlokit.parse(LOOP), with_kernel("sqrt", lambda x: np.sqrt(x) + np.float32(x == 61)))
    assert ops(result) == ["sqrt"] and result.case.inputs == [61], result.report
    assert result.places[0].within == ("round 62 of a loop", "a branch", "a call of @step")


def test_a_fault_of_the_loop_itself_leaves_the_loop():
    def backend(module, inputs):
        return hlokit.parse(module.text().replace(" LT,", " LE,")).run(*inputs)

    assert ops(hlokit.check(hlokit.parse(LOOP), backend)) == ["while"]


def test_pieces_of_a_dynamic_program_have_static_shapes():
    program = hlokit.parse(chain(["sine", "tanh", "negate"]).text().replace("64x", "?x"))
    result = hlokit.check(program, with_kernel("tanh", np.sin))
    assert ops(result) == ["tanh"] and result.case.module.inputs[0].shape == (7,)


def test_pieces_of_a_sharded_program_keep_its_mesh():
    program = hlokit.parse(f"""sdy.mesh @mesh = <["x"=2]>
    func.func @main(%x: {T} {{sdy.sharding = #sdy.sharding<@mesh, [{{"x"}}]>}}) -> {T} {{
      %0 = stablehlo.tanh %x {{sdy.sharding = #sdy.sharding_per_value<[<@mesh, [{{"x"}}]>]>}} : {T}
      %1 = stablehlo.negate %0 : {T}
      return %1 : {T} }}""")

    def backend(module, inputs):
        return hlokit.parse(module.text().replace("tanh", "sine")).run(*inputs)

    result = hlokit.check(program, backend)
    assert ops(result) == ["tanh"] and result.case.module.text().count("@mesh") == 3


def test_outputs_of_the_wrong_type_are_explained():
    with pytest.raises(hlokit.Error, match=r"expected 1 array \(float32\[64\]\), but result 0 is float64\[64\]"):
        hlokit.check(chain(["sine"]), lambda module, inputs: module.run(*inputs)[0].astype("f8"))


def test_an_interrupt_leaves_the_best_case_so_far(tmp_path):
    sizes = []

    def backend(module, inputs):
        if len(sizes) == 3:
            raise KeyboardInterrupt
        sizes.append(module.text().count("stablehlo."))
        return with_kernel("tanh", np.sin)(module, inputs)

    with pytest.raises(KeyboardInterrupt):
        hlokit.check(chain(["tanh"] + ["negate"] * 63), backend, output=tmp_path)
    assert sizes == [64, 32, 16] and hlokit.Case.load(tmp_path).module.text().count("stablehlo.") == 16


def test_extract_takes_each_distinct_composite_with_real_values(tmp_path):
    rng = np.random.default_rng(0)
    inputs = [rng.normal(size=port.shape).astype("f4") for port in RAISED.inputs]
    cases = hlokit.extract(RAISED, inputs, composite=["hlokit.rms_norm", "hlokit.rope"])
    assert sorted(cases) == ["hlokit.rms_norm-1", "hlokit.rope-1", "hlokit.rope-2"]
    cases["hlokit.rms_norm-1"].save(tmp_path)
    norm = hlokit.Case.load(tmp_path)
    x, gain = norm.inputs
    np.testing.assert_array_equal(x, inputs[0])
    np.testing.assert_allclose(norm.expected[0], x / np.sqrt((x * x).mean(-1, keepdims=True)) * gain, rtol=1e-5)


def test_extract_reaches_into_loops_and_says_what_is_missing():
    assert list(hlokit.extract(hlokit.parse(LOOP), op="sqrt")) == ["stablehlo.sqrt-1"]
    assert {re.sub(r"stablehlo\.|-.*", "", name) for name in hlokit.extract(hlokit.parse(LOOP))} == {
        *("compare", "add", "convert", "sqrt", "broadcast_in_dim")
    }
    with pytest.raises(hlokit.Error, match=r"no composite 'gelu'; it has hlokit\.attention, "):
        hlokit.extract(RAISED, composite="gelu")


@pytest.mark.parametrize("name", ["xla", "iree", "litert"])
def test_built_in_back_ends_run(name):
    module = hlokit.parse("""func.func @main(%x: tensor<8xf32>) -> (tensor<8xf32>, tensor<8xi1>, tensor<8xi32>) {
      %y = stablehlo.negate %x : tensor<8xf32>
      %less = stablehlo.compare LT, %x, %y : (tensor<8xf32>, tensor<8xf32>) -> tensor<8xi1>
      %whole = stablehlo.convert %x : (tensor<8xf32>) -> tensor<8xi32>
      return %y, %less, %whole : tensor<8xf32>, tensor<8xi1>, tensor<8xi32>
    }""")
    result = hlokit.check(module, name, [np.linspace(-700, 700, 8, dtype="f4")])
    assert result, result.report


def test_a_missing_package_gives_the_command_that_installs_it(monkeypatch):
    monkeypatch.setenv("HLOKIT_IREE_PYTHON", "/bin/false")
    with pytest.raises(hlokit.Error, match=r"pip install 'hlokit\[iree\]'"):
        hlokit.check(chain(["sine"]), "iree")
