"""Large constants stay in their file, and behave like any other."""

import gc
import os
import pickle
import shutil
import subprocess
import sys
import time
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
from hlokit._arrays import map_npy

import hlokit

TOOLS = Path(__file__).resolve().parents[2] / "build/bin"
COUNT = 1 << 18
WEIGHT = np.random.default_rng(0).normal(size=COUNT).astype("f4")
ONES = np.ones(COUNT, "f4")


def constant(array, element="f32"):
    shape = "".join(f"{size}x" for size in array.shape)
    return f'dense<"0x{array.tobytes().hex().upper()}"> : tensor<{shape}{element}>'


def adding(weight, element="f32"):
    return f"""!t = tensor<{weight.size}x{element}>
    func.func @main(%x: !t) -> !t {{
      %w = stablehlo.constant {constant(weight, element)}
      %y = stablehlo.add %x, %w : !t
      return %y : !t
    }}"""


def tool(name, *arguments):
    return subprocess.run([TOOLS / name, *arguments], capture_output=True, check=True, timeout=60).stdout


def is_mapped(path):
    return str(path) in Path("/proc/self/maps").read_text()


def resident_megabytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 2**20


def peak_megabytes(*command):
    done = subprocess.run(["time", "--format=%M", TOOLS / command[0], *command[1:]], capture_output=True, check=True)
    return int(done.stderr.split()[-1]) / 1024


@pytest.fixture(scope="module")
def parsed():
    return hlokit.parse(adding(WEIGHT))


@pytest.fixture
def path(parsed, tmp_path):
    parsed.save(tmp_path / "model.mlirbc")
    return tmp_path / "model.mlirbc"


def assert_whole(module):
    np.testing.assert_array_equal(module.run(ONES)[0], WEIGHT + 1)


def test_a_mapped_module_gives_the_same_text_bytes_and_views(parsed, path):
    module = hlokit.load(path)
    assert is_mapped(path)
    assert constant(WEIGHT) in module.text() and constant(WEIGHT) in module.text(generic=True)
    assert module.serialize() == parsed.serialize()
    np.testing.assert_array_equal(module.ops()[0].attributes["value"], WEIGHT)
    del module
    assert not is_mapped(path)


@pytest.mark.parametrize(
    "flags",
    [
        [],
        ["--mlir-print-op-generic"],
        ["--mlir-elide-elementsattrs-if-larger=8"],
        ["--mlir-print-elementsattrs-with-hex-if-larger=-1"],
    ],
)
def test_opt_prints_as_it_does_from_text(parsed, path, tmp_path, flags):
    parsed.save(tmp_path / "model.mlir")
    expected = tool("hlokit-opt", tmp_path / "model.mlir", *flags)
    assert tool("hlokit-opt", path, *flags) == expected
    tool("hlokit-opt", path, "--emit-bytecode", "-o", path)
    assert tool("hlokit-opt", path, *flags) == expected


@pytest.mark.parametrize("element, dtype", [("f64", "f8"), ("bf16", ml_dtypes.bfloat16), ("complex<f32>", "c8")])
def test_every_offset_in_a_file(tmp_path, element, dtype):
    weight = WEIGHT[:8192].astype(dtype)
    for offset in range(8):
        # A text attribute is stored before the constant, and the string makes the file large.
        filler = f'module attributes {{a.a = array<i8: {", ".join("1" * (offset + 1))}>, a.b = "{"x" * 2**20}"}}'
        alias, function = adding(weight, element).split("\n", 1)
        hlokit.parse(f"{alias}\n{filler} {{{function}}}").save(tmp_path / "model.mlirbc")
        np.testing.assert_array_equal(hlokit.load(tmp_path / "model.mlirbc").run(weight)[0], weight + weight)


def test_equal_elements_are_a_splat(path):
    path.write_bytes(path.read_bytes().replace(WEIGHT.tobytes(), ONES.tobytes()))
    assert "dense<1.000000e+00>" in hlokit.load(path).text()


def test_a_mapped_constant_is_folded(tmp_path):
    hlokit.parse(f"""func.func @main() -> tensor<2xf32> {{
      %w = stablehlo.constant {constant(WEIGHT)}
      %y = stablehlo.slice %w [5:7] : (tensor<{COUNT}xf32>) -> tensor<2xf32>
      return %y : tensor<2xf32>
    }}""").save(tmp_path / "model.mlirbc")
    folded = hlokit.load(tmp_path / "model.mlirbc").transform("stablehlo-aggressive-folder")
    np.testing.assert_array_equal(folded.ops()[0].attributes["value"], WEIGHT[5:7])


def test_a_resource_is_mapped(tmp_path):
    blob = f'{{-# dialect_resources: {{builtin: {{w: "0x04000000{WEIGHT.tobytes().hex()}"}}}} #-}}'
    text = adding(WEIGHT).replace(constant(WEIGHT), "dense_resource<w> : !t") + blob
    (tmp_path / "model.mlir").write_text(text)
    tool("hlokit-opt", tmp_path / "model.mlir", "--emit-bytecode", "-o", tmp_path / "model.mlirbc")
    module = hlokit.load(tmp_path / "model.mlirbc")
    assert is_mapped(tmp_path / "model.mlirbc")
    assert_whole(pickle.loads(pickle.dumps(module)))


CHANGES = {
    "removed": Path.unlink,
    "replaced": lambda path: hlokit.parse(adding(-WEIGHT)).save(path),
    "touched": lambda path: subprocess.run([shutil.which("touch"), path], check=True),
    "truncated": lambda path: os.truncate(path, 10),
    "rewritten": lambda path: path.write_bytes(bytes(path.stat().st_size)),
    "copied over": lambda path: subprocess.run([shutil.which("cp"), __file__, path], check=True),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_module_outlives_its_file(parsed, path, change):
    module = hlokit.load(path)
    made = hlokit.load(path).transform("cse")
    start = time.monotonic()
    CHANGES[change](path)
    # Linux would let the writer in after 45 seconds.
    assert time.monotonic() - start < 20
    assert_whole(module)
    assert made.serialize() == parsed.serialize()


@pytest.mark.parametrize("change", CHANGES)
def test_an_array_of_an_export_folder_outlives_its_file(tmp_path, change):
    weight = np.asfortranarray(WEIGHT.reshape(64, -1))
    np.save(tmp_path / "w.npy", weight)
    array = map_npy(tmp_path / "w.npy")
    array[3, 5] = 7
    assert is_mapped(tmp_path / "w.npy") and np.load(tmp_path / "w.npy")[3, 5] != 7
    CHANGES[change](tmp_path / "w.npy")
    weight[3, 5] = 7
    np.testing.assert_array_equal(array, weight)


def test_a_file_that_is_open_for_writing(path):
    with path.open("r+b") as file:
        module = hlokit.load(path)
        file.truncate(0)
    assert_whole(module)


def test_saving_over_the_mapped_file(path):
    module = hlokit.load(path)
    module.transform("stablehlo-wrap-in-composite{op-names=stablehlo.add}").save(path)
    assert_whole(module)
    assert_whole(hlokit.load(path))
    assert len(hlokit.load(path).composites()) == 1


def test_a_child_of_fork_keeps_its_weights(path):
    script = """if True:
        import os, sys, hlokit
        module, expected = hlokit.load(sys.argv[1]), open(sys.argv[1], "rb").read()
        changed, tell = os.pipe()
        if not os.fork():
            os.read(changed, 1)
            os._exit(module.serialize() != expected)
        open(sys.argv[1], "wb").close()
        os.write(tell, b".")
        sys.exit(os.wait()[1] != 0 or module.serialize() != expected)"""
    subprocess.run([sys.executable, "-c", script, path], check=True, timeout=30, cwd=Path(hlokit.__file__).parents[1])


def test_a_pickle_holds_bytes_and_not_digits(path):
    data = pickle.dumps(hlokit.load(path))
    assert WEIGHT.tobytes() in data
    module = pickle.loads(data)
    del data
    assert_whole(module)


def test_constants_of_a_transform_go_with_its_module():
    count = 12 << 20
    source = hlokit.parse(f"""func.func @main() -> tensor<{count}xi32> {{
      %y = stablehlo.iota dim = 0 : tensor<{count}xi32>
      return %y : tensor<{count}xi32>
    }}""")
    folded = source.transform(f"stablehlo-aggressive-folder{{fold-op-element-limit={count}}}")
    assert folded.ops()[0].name == "stablehlo.constant"
    derived = folded.transform("cse")
    del folded
    value = derived.ops()[0].attributes["value"]
    del derived
    gc.collect()
    assert value[-1] == count - 1
    before = resident_megabytes()
    del value
    assert before - resident_megabytes() > 40


def test_memory_of_the_tools(tmp_path, path):
    weight = np.arange(12 << 20, dtype="f4")
    large = tmp_path / "large.mlirbc"
    hlokit.parse(f"""func.func @main() -> tensor<1xf32> {{
      %w = stablehlo.constant {constant(weight)}
      %y = stablehlo.slice %w [1:2] : (tensor<{weight.size}xf32>) -> tensor<1xf32>
      return %y : tensor<1xf32>
    }}""").save(large)
    base = peak_megabytes("hlokit-opt", path, "--hlokit-raise-composites", "-o", os.devnull)
    for most, *command in (
        (0.5, "hlokit", "info"),
        (1.5, "hlokit", "run"),
        (0.5, "hlokit-opt", "--hlokit-raise-composites", "-o", os.devnull),
        (0.5, "hlokit-opt", "--emit-bytecode", "-o", tmp_path / "out"),
        (0.5, "hlokit-translate", "--serialize", "-o", tmp_path / "out"),
    ):
        assert peak_megabytes(*command, large) - base < most * weight.nbytes / 2**20, command


@pytest.mark.parametrize("dtype", ["<f4", ">f4"])
def test_a_mapped_input_is_also_the_output(path, tmp_path, dtype):
    np.save(tmp_path / "x.npy", ONES.astype(dtype))
    tool("hlokit", "run", path, tmp_path / "x.npy", "-o", tmp_path / "x.npy")
    np.testing.assert_array_equal(np.load(tmp_path / "x.npy"), WEIGHT + 1)
