"""Reading, rewriting and saving through the Python package."""

import importlib.util
import os
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import hlokit

ROOT = Path(__file__).resolve().parents[2]
WRAP = "stablehlo-wrap-in-composite{op-names=stablehlo.rsqrt}"


@pytest.fixture(scope="module")
def model():
    return hlokit.load(ROOT / "examples/transformer.mlir")


def test_every_form_is_parsed(model):
    artifact = model.serialize("1.9.0")
    model = hlokit.parse(artifact)
    text = model.text()
    assert (
        b"StableHLO_v1.9.0" in artifact[:30]
        and b"StableHLO_v1.0.0" in model.serialize()[:30]
        and text.count("dot_general") == 19
    )
    for form in (text, "\ufeff" + text, text.encode(), artifact, bytearray(artifact), model.text(generic=True)):
        assert str(hlokit.parse(form)) == text
    assert pickle.loads(pickle.dumps(model)).text(locations=True) == model.text(locations=True)


def test_transform_leaves_the_module_alone(model):
    before = model.text()
    wrapped = model.transform(WRAP)
    assert [composite.name for composite in wrapped.composites()] == ["stablehlo.rsqrt"] * 5
    assert model.text() == before and model.composites() == []
    assert model.transform(f"builtin.module({WRAP})").text() == wrapped.text()


def test_a_nan_attribute_is_nan():
    (composite,) = hlokit.parse("""func.func @main() {
      stablehlo.composite "a.b" {decomposition = @f, composite_attributes = {fill = [0x7FC00000 : f32]}} : () -> ()
      return
    }
    func.func private @f() { return }""").composites()
    assert str(composite.attributes) == "{'fill': [nan]}"


def test_composites_are_a_tree():
    (outer,) = hlokit.load(ROOT / "examples/nested_markers.mlir").transform("hlokit-build-composites").composites()
    assert [composite.name for composite in outer.walk()] == ["abc.Model", "abc.SubModule"]
    assert (outer.version, outer.decomposition, outer.children[0].children) == (0, "abc.Model.impl", [])


def test_the_signature():
    module = hlokit.parse('func.func @f(%x: tensor<?x2xbf16> loc("x")) { return }')
    assert module.inputs == [hlokit.Port("x", "tensor<?x2xbf16>", (None, 2), "bfloat16")]
    assert module.outputs == []


def test_save_picks_the_form(model, tmp_path):
    model.save(tmp_path / "a.mlir")
    model.save(tmp_path / "a.mlirbc")
    model.save(tmp_path / "old", "0.9.0")
    assert (tmp_path / "a.mlir").read_text() == model.text()
    assert (tmp_path / "a.mlirbc").read_bytes() == model.serialize()
    assert (tmp_path / "old").read_bytes() == model.serialize("0.9.0")


def test_a_failed_save_leaves_the_old_file(model, tmp_path):
    (tmp_path / "a").write_text("old")
    with pytest.raises(hlokit.Error, match=r"0\.19"):
        model.transform(WRAP).save(tmp_path / "a", "0.9.0")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize(
    ("action", "message"),
    [
        (lambda _: hlokit.parse("\n  bad.op"), "<string>:2:3: error"),
        (lambda _: hlokit.parse(b'"\xff.x"() : () -> ()'), "error"),
        (lambda _: hlokit.parse("[" * 200_000), "limit of 1000"),
        (lambda _: hlokit.load("missing.mlir"), "missing.mlir: error: .*No such file"),
        (lambda model: hlokit.parse(model.serialize()[:200]), "error"),
        (lambda model: model.transform("no-such-pass"), "'no-such-pass'"),
        (lambda model: model.transform("cse{bad=1}"), "no such option bad"),
        (lambda model: model.serialize("9.0"), "9.0"),
    ],
)
def test_faults_raise_an_error(model, action, message):
    with pytest.raises(hlokit.Error, match=message):
        action(model)


def test_warnings_become_python_warnings():
    text = (ROOT / "examples/nested_markers.mlir").read_text()
    with pytest.warns(UserWarning, match="position"):
        hlokit.parse(text.replace(r"pos\": 1", r"pos\": 5")).transform("hlokit-build-composites")


def test_threads_share_a_module_and_get_their_own_errors(model):
    def work(index):
        with pytest.raises(hlokit.Error) as caught:
            model.transform(f"stablehlo-wrap-in-composite{{op-names=stablehlo.wrong{index}}}")
        assert str(caught.value).count("wrong") == 1 and f"wrong{index}" in str(caught.value)
        return model.transform(WRAP).serialize()

    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(work, range(16)))) == 1


def test_the_extension_shows_only_its_entry_point():
    listing = subprocess.check_output(["nm", "-D", "--defined-only", hlokit._core.__file__], text=True)
    assert listing.split()[2::3] == ["PyInit__core"]


@pytest.mark.parametrize("order", ["hlokit, torch, jax", "jax, torch, hlokit"])
@pytest.mark.skipif(not importlib.util.find_spec("torch"), reason="the environment of the newest JAX has no PyTorch")
def test_any_import_order_works(order):
    script = f"""import {order}
text = jax.jit(lambda x: x * 2).lower(1.0).as_text()
for engine in ("interpreter", "xla"):
    assert hlokit.parse(text).run(torch.tensor(3.0), engine=engine) == [6.0]"""
    subprocess.run([sys.executable, "-c", script], check=True, env={**os.environ, "PYTHONPATH": str(ROOT / "python")})
