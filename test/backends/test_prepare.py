"""The command, the method and the engines, and what a profile can say."""

import subprocess
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import hlokit

HLOKIT = Path(__file__).parents[2] / "build/bin/hlokit"
X = np.linspace(-2, 2, 12, dtype=np.float32).reshape(3, 4)
DYNAMIC = hlokit.parse("""
func.func @f(%x: tensor<?x4xf32> {jax.arg_info = "x"}) -> tensor<?x4xf32> {
  %0 = stablehlo.tanh %x : tensor<?x4xf32>
  return %0 : tensor<?x4xf32>
}""")
TWICE = hlokit.parse("""
!x = tensor<3x4xf32>
func.func @main(%x: !x) -> !x {
  %0 = stablehlo.composite "user.f" %x {composite_attributes = {k = 3, w = "a"}, decomposition = @f} : (!x) -> !x
  %1 = stablehlo.composite "user.f" %0 {composite_attributes = {k = 3, w = "a"}, decomposition = @f} : (!x) -> !x
  return %1 : !x
}
func.func private @f(%x: !x) -> !x {
  %0 = stablehlo.tanh %x : !x
  return %0 : !x
}""")


def program(function, *arguments):
    return hlokit.parse(jax.jit(function).lower(*arguments).as_text())


def command(*arguments):
    return subprocess.run([HLOKIT, "prepare", *arguments], capture_output=True, text=True)


@pytest.fixture
def with_rule(tmp_path):
    def prepare(fields, target=""):
        path = tmp_path / "acme.mlir"
        rules = f'hlokit.profile = [{{from = "user.f", name = "acme.f", {fields}}}]'
        path.write_text(f"module attributes {{{rules}, hlokit.target = {{{target}}}}} {{}}")
        return TWICE.prepare(path)

    return prepare


@pytest.mark.parametrize("options", [{"shapes": {"x": (3, 4)}}, {"shapes": {0: (3, 4)}}, {"dynamic_size": 3}])
def test_sizes_are_fixed(options):
    assert DYNAMIC.prepare("iree", **options).module.outputs[0].shape == (3, 4)


@pytest.mark.parametrize(
    ("shapes", "message"),
    [
        ({}, r"iree needs static sizes, but argument x is .*--shape x=8x4"),
        ({"y": (3, 4)}, "is for no argument; the program takes x"),
        ({"x": (3, 5)}, "does not fit"),
        ({"x": (-1, 4)}, "must be written as"),
    ],
)
def test_faulty_sizes(shapes, message):
    with pytest.raises(hlokit.Error, match=message):
        DYNAMIC.prepare("iree", shapes=shapes)


def test_unknown_composites_are_inlined_unless_kept():
    assert TWICE.prepare("xla").left == [("user.f", "the back end has no name for it", 2)]
    assert TWICE.prepare("xla", keep=["user.*"]).named == {"user.f": 2}


def test_bound_arguments_become_constants():
    module = program(lambda a, b: a - b, X, X)
    np.testing.assert_array_equal(module.bind({0: 3 * X}).run(X)[0], 3 * X - X)
    with pytest.raises(hlokit.Error, match="must be 'tensor<3x4xf32>'"):
        module.bind({0: X.T})


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("k * 2 + rank(0) % 2 - -1", 7),
        ("k / 2.0", 1.5),
        ("[product(shape(0))] + shape(0)[-1:]", [12, 4]),
        ("w == 'a' && (type(0) != 'f32' || shape(0)[1] >= 4)", True),
    ],
)
def test_computed_attributes(with_rule, expression, value):
    composite = with_rule(f'attributes = {{a = "$({expression})"}}').module.composites()[0]
    np.testing.assert_array_equal(composite.attributes["a"], value)


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ('requires = ["$(k > 3)"]', "it needs (k > 3)"),
        ('attributes = {a = "$(shape(1)[0] / 0)"}', "(shape(1)[0] / 0) is not known"),
        ('result_reshape = "$([5])"', "its result cannot be reshaped: that takes static shapes with as many elements"),
    ],
)
def test_reasons(with_rule, fields, reason):
    assert with_rule(fields).left == [("user.f", reason, 2)]


def test_layouts_keep_results(with_rule):
    layout = 'operands = [{from = 0, convert = f64, transpose = [1, 0], reshape = "$([12])"}]'
    prepared = with_rule(f'{layout}, result_reshape = "$([2, 6])", unshared').module
    assert len({composite.decomposition for composite in prepared.composites()}) == 2
    np.testing.assert_array_equal(prepared.run(X), TWICE.run(X))


@pytest.mark.parametrize(("place", "text"), [("backend_config", "n = 3 : i64"), ("frontend_attributes", 'n = "3"')])
def test_custom_calls(with_rule, place, text):
    prepared = with_rule(f'custom_call = "{place}", attributes = {{n = "$k"}}')
    assert prepared.named == {"acme.f": 2}
    assert f"{place} = {{{text}}}" in prepared.module.text()


@pytest.mark.parametrize(
    ("fields", "target", "message"),
    [
        ('requires = ["$(k >)"]', "", r"expected a value before \)"),
        ("unshared", 'expand = ["all"]', "may expand .*, but has all"),
        ("unshared", 'extends = "acme"', "may extend one of"),
        ("unshared", "weight_bits = [3]", "may have 4 and 8"),
    ],
)
def test_faulty_targets(with_rule, fields, target, message):
    with pytest.raises(hlokit.Error, match=message):
        with_rule(fields, target)


def test_tenstorrent_updates_a_cache_in_place_only_if_nothing_else_reads_it():
    def update(cache, new, position):
        return jax.lax.dynamic_update_slice(cache, new, (0, 0, position, 0))

    arguments = jnp.ones((1, 2, 8, 4)), jnp.ones((1, 2, 1, 4)), 3
    assert program(update, *arguments).prepare("tenstorrent").named == {"tt.update_cache": 1}
    assert not program(lambda *given: update(*given) + given[0], *arguments).prepare("tenstorrent").named


def test_quantized_entries_share_one_small_file(tmp_path):
    weights = np.random.default_rng(0).normal(size=(256, 256)).astype(np.float32)

    def linear(x):
        return x @ (jnp.clip(jnp.rint(jnp.asarray(weights) / 0.03), -128, 127) * 0.03).T

    entries = {f"rows_{n}": program(linear, weights[:n]).prepare("litert") for n in (1, 4)}
    hlokit.save_entries(entries, tmp_path / "model.tflite")
    assert weights.size < (tmp_path / "model.tflite").stat().st_size < 1.1 * weights.size


def test_iree_runs_a_dynamic_program():
    read_only = np.broadcast_to(X[0], (5, 4))
    np.testing.assert_allclose(DYNAMIC.run(read_only, engine="iree")[0], np.tanh(read_only), 1e-5)


def test_a_missing_back_end_gives_the_command_that_installs_it(monkeypatch):
    monkeypatch.setenv("HLOKIT_LITERT_PYTHON", "/bin/false")
    with pytest.raises(hlokit.Error, match=r"pip install 'hlokit\[litert\]'"):
        TWICE.run(X, engine="litert")


def test_command(tmp_path):
    source, output = tmp_path / "in.mlir", tmp_path / "out.tflite"
    program(jax.nn.gelu, X).save(source)
    assert "1  aten.gelu.default" in command(source, "--for", "litert", "-o", output).stdout
    assert (written := output.read_bytes())[4:8] == b"TFL3"

    refused = command(source, "--for", "iree", "-o", output)
    assert refused.returncode == 1
    assert "to write a .tflite file, prepare for litert" in refused.stderr
    assert output.read_bytes() == written
