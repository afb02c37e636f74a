"""Saved `jax.export.Exported` files, and `hlokit.jax`."""

import json
import random
import subprocess
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hlokit.jax import transform

import hlokit

ROOT = Path(__file__).resolve().parents[2]
FROZEN = ROOT / "test/portable/inputs/two_platforms.jax"
"""From JAX 0.12.2: `by_platform` below, exported for ("tpu", "cpu") on three arrays like X."""
X = np.float32([1, 2, 3])
ENGINES = ["interpreter", "xla"]


def export(function, *arguments, **options):
    return jax.export.export(jax.jit(function), **options)(*arguments)


def by_platform(x, unused, y):
    return jax.lax.platform_dependent(x, y, cpu=jnp.subtract, default=jnp.add)


def tool(*arguments, status=0):
    done = subprocess.run([ROOT / "build/bin/hlokit", *arguments], capture_output=True, text=True)
    assert done.returncode == status, done.stderr
    return done.stdout + done.stderr


def test_a_saved_export_is_its_module():
    exported = export(jnp.tanh, X)
    assert hlokit.parse(exported.serialize(vjp_order=1)).text() == hlokit.parse(exported.mlir_module_serialized).text()


@pytest.mark.parametrize("engine", ENGINES)
def test_it_takes_the_inputs_that_jax_takes(engine):
    fresh = hlokit.parse(export(by_platform, X, X, X, platforms=("tpu", "cpu")).serialize())
    raised = fresh.transform("hlokit-raise-composites,inline")
    for module in (fresh, hlokit.load(FROZEN), hlokit.parse(raised.text()), hlokit.parse(raised.serialize())):
        for inputs in ((5 * X, 7 * X, X), (5 * X, X)):
            np.testing.assert_array_equal(module.run(*inputs, engine=engine)[0], 4 * X)


@pytest.mark.parametrize(("engine", "is_wide"), [("interpreter", False), ("interpreter", True), ("xla", False)])
def test_calls_for_other_platforms_are_no_obstacle(engine, is_wide):
    matrix = np.float32([[4, 1], [1, 3]])
    rows = jax.ShapeDtypeStruct((*jax.export.symbolic_shape("rows"), 2), np.float32)
    with jax.enable_x64(is_wide):
        inner = export(jnp.linalg.eigvalsh, matrix, platforms=("cpu", "tpu"))
        exported = export(lambda a, x: x * inner.call(a), matrix, rows, platforms=("tpu", "cpu"))
    (result,) = hlokit.parse(exported.serialize()).run(matrix, matrix, engine=engine)
    np.testing.assert_allclose(result, matrix * np.linalg.eigvalsh(matrix), rtol=1e-5)


def test_a_sharded_export_from_the_newest_jax_runs():
    module = hlokit.load(FROZEN.with_name("sharded.jax"))
    np.testing.assert_array_equal(module.run(np.float32([1, 2, 10, 20]))[0], [11, 22])


@pytest.mark.parametrize("function", [jax.lax.lgamma, jax.lax.digamma])
def test_special_functions_that_jax_lowers_to_custom_calls(function):
    module = hlokit.parse(jax.jit(function).lower(X + 0.25).as_text())
    np.testing.assert_allclose(module.run(X + 0.25)[0], function(X + 0.25), atol=1e-5)


def test_it_is_compared_on_the_cpu_and_with_the_inputs_that_jax_takes():
    module = hlokit.load(FROZEN)
    for inputs in (None, [5 * X, 7 * X, X]):
        assert hlokit.diff(module, module.transform("inline"), inputs)
        assert hlokit.check(module, lambda _, arrays: arrays[0] - arrays[1], inputs)


def test_the_platform_can_be_given():
    module = hlokit.parse(export(lambda x, y: by_platform(x, None, y), X, X, platforms=("tpu", "cpu")).serialize())
    np.testing.assert_array_equal(module.run(0, 5 * X, X)[0], 6 * X)


@pytest.mark.parametrize("engine", ENGINES)
def test_tokens_are_hidden(engine):
    module = hlokit.parse("""func.func @main(%t: !stablehlo.token, %x: tensor<f32>) -> (!stablehlo.token, tensor<f32>)
        attributes {hlokit.exported_call = {inputs = 1, kept = dense<0> : tensor<1xi64>, platforms = ["cpu"]}} {
      %y = stablehlo.negate %x : tensor<f32>
      return %t, %y : !stablehlo.token, tensor<f32>
    }""")
    assert module.run(2, engine=engine) == [-2]


def test_every_tool_opens_one(tmp_path):
    info = json.loads(tool("info", "--json", FROZEN))
    assert (info["form"], info["version"]) == ("exported", "1.25.1")
    assert "version: 1.25.1" in tool("translate", "--deserialize", "--print-stablehlo-version", FROZEN)
    tool("opt", FROZEN, "--inline", "-o", tmp_path / "inlined.mlir")
    tool("diff", FROZEN, tmp_path / "inlined.mlir")
    tool("view", FROZEN, "-o", tmp_path / "graph.dot")
    np.savez(tmp_path / "all.npz", 5 * X, 7 * X, X)
    np.savez(tmp_path / "used.npz", 5 * X, X)
    np.savez(tmp_path / "named.npz", y=X, unused=7 * X, x=5 * X)
    for program in (FROZEN, tmp_path / "inlined.mlir"):
        for inputs in ("all.npz", "used.npz", "named.npz"):
            tool("run", program, "--inputs", tmp_path / inputs, "-o", tmp_path / "y.npy")
            np.testing.assert_array_equal(np.load(tmp_path / "y.npy"), 4 * X)


def test_damage_is_reported(tmp_path):
    saved = FROZEN.read_bytes()
    path = tmp_path / "cut.jax"
    path.write_bytes(saved[: len(saved) // 2])
    assert f"{path}: error: this saved jax.export.Exported is damaged" in tool("info", path, status=1)

    rng, outcomes = random.Random(0), set()
    for position in range(saved.index(b"ML\xefR") + 8):
        for damaged in (saved[:position], saved[:position] + rng.randbytes(1) + saved[position + 1 :]):
            try:
                outcomes.add(len(hlokit.parse(damaged).inputs))
            except hlokit.Error as error:
                assert str(error).startswith("<string>")
                outcomes.add("refused")
    assert outcomes == {3, "refused"}


def test_saved_text_keeps_the_names_of_arguments(tmp_path, opt):
    artifact = export(lambda left, tree: left - tree["a"], X, {"a": X}).mlir_module_serialized
    module = hlokit.parse(artifact)
    module.save(tmp_path / "saved.mlir")
    for text in ((tmp_path / "saved.mlir").read_text(), opt(artifact), opt(module.text(locations=True), "--cse")):
        assert [port.name for port in hlokit.parse(text).inputs] == ["left", "tree['a']"]
        assert hlokit.parse(text).text() == module.text()
    assert "jax.arg_info" not in module.text(locations=True) + opt(artifact, "--mlir-print-debuginfo")


def test_transform_gives_an_export_like_any_other():
    def function(tree, unused):
        return {"y": (tree["x"] / (1 + jnp.exp(-tree["x"]))).sum()}

    exported = export(function, {"x": X}, X, platforms=("tpu", "cpu"))
    raised = transform(exported, "hlokit-raise-composites")
    assert "hlokit.silu" not in exported.mlir_module()
    assert raised.mlir_module_serialized.partition(b"\0")[0] == exported.mlir_module_serialized.partition(b"\0")[0]
    for version in (raised, jax.export.deserialize(raised.serialize(vjp_order=1))):
        assert "hlokit.silu" in version.mlir_module()
        value, gradient = jax.value_and_grad(lambda x, call=version.call: call({"x": x}, X)["y"])(X)
        np.testing.assert_allclose(value, function({"x": X}, X)["y"], rtol=1e-6)
        np.testing.assert_allclose(gradient, jax.grad(lambda x: function({"x": x}, X)["y"])(X), rtol=1e-6)


def test_on_symbolic_shapes_composites_become_calls():
    def function(x):
        return jax.nn.silu(jax.lax.erf(x)), jax.lax.top_k(x, 1)[0]

    exported = export(function, jax.ShapeDtypeStruct(jax.export.symbolic_shape("n"), np.float32))
    with pytest.warns(UserWarning, match=r"so hlokit\.silu, hlokit\.top_k became calls"):
        raised = transform(exported, "hlokit-raise-composites")
    for actual, expected in zip(raised.call(X), function(X), strict=True):
        np.testing.assert_allclose(actual, expected, rtol=1e-6)


def test_transform_refuses_another_signature():
    exported = export(jnp.tanh, jax.ShapeDtypeStruct(jax.export.symbolic_shape("n"), np.float32))
    with pytest.raises(hlokit.Error, match=r"must keep its signature.*\(tensor<\?xf32>\).* to \(tensor<3xf32>\)"):
        transform(exported, "stablehlo-refine-arguments{types=tensor<3xf32>}")
