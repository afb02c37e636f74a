"""The installed C++ package and the wheel, used from outside the checkout."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy
import pytest

ROOT = Path(__file__).resolve().parents[2]

TWO_GELUS = """
func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = stablehlo.composite "hlokit.gelu" %x {decomposition = @fast, composite_attributes = {approximate = "tanh"}}
      : (tensor<4xf32>) -> tensor<4xf32>
  %1 = stablehlo.composite "hlokit.gelu" %0 {decomposition = @exact, composite_attributes = {approximate = "none"}}
      : (tensor<4xf32>) -> tensor<4xf32>
  return %1 : tensor<4xf32>
}
func.func private @fast(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = stablehlo.tanh %x : tensor<4xf32>
  return %0 : tensor<4xf32>
}
func.func private @exact(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = chlo.erf %x : tensor<4xf32> -> tensor<4xf32>
  return %0 : tensor<4xf32>
}
"""


def run(*command, **options):
    done = subprocess.run([os.fspath(part) for part in command], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_example_back_end_builds_against_the_installed_package(tmp_path):
    prefix, build = tmp_path / "prefix", tmp_path / "build"
    run("cmake", "--install", ROOT / "build", "--prefix", prefix)
    run("cmake", "-S", ROOT / "examples/backend", "-B", build, f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", build)

    lowered = run(build / "acme-backend", input=TWO_GELUS)
    assert lowered.count("stablehlo.custom_call @acme_gelu") == 1
    assert "chlo.erf" in lowered
    assert "composite" not in lowered and "tanh" not in lowered
    assert "acme_gelu" in run(prefix / "bin/hlokit-opt", input=lowered)


@pytest.fixture(scope="module")
def wheel():
    wheels = sorted((ROOT / "dist").glob("hlokit-*.whl"), key=lambda path: path.stat().st_mtime)
    assert wheels, "`make wheel` builds what this test installs"
    return wheels[-1]


def test_wheel_is_small_and_carries_notices(wheel):
    assert wheel.stat().st_size <= 40e6
    with zipfile.ZipFile(wheel) as archive:
        notices = {Path(name).name for name in archive.namelist() if "/licenses/" in name}
    assert {"LICENSE", "NOTICE", "llvm", "lapack", "archive", "nanobind", "robin_map"} <= notices


def test_wheel_runs_the_main_job_in_a_clean_environment(wheel, tmp_path):
    environment = tmp_path / "environment"
    run(sys.executable, "-m", "venv", "--without-pip", environment)
    python = environment / "bin/python"
    run(sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", "--no-index", wheel)
    # The two dependencies are lent, so that the test needs no network.
    installed = Path(numpy.__file__).parent.parent
    for source in [*installed.glob("numpy*"), *installed.glob("ml_dtypes*")]:
        (next(environment.glob("lib/*/site-packages")) / source.name).symlink_to(source)

    clean = {"cwd": tmp_path, "env": {"PATH": os.fspath(environment / "bin")}}
    run("hlokit-opt", ROOT / "examples/nested_markers.mlir", "--hlokit-build-composites", "-o", "built.mlir", **clean)
    run("hlokit-translate", "built.mlir", "--serialize", "--target=current", "-o", "built.mlirbc", **clean)
    assert "abc.SubModule" in run("hlokit", "info", "built.mlirbc", **clean)
    script = "import hlokit; print(hlokit.__file__, hlokit.load('built.mlirbc').composites()[0].name)"
    location, name = run(python, "-c", script, **clean).split()
    assert Path(location).is_relative_to(environment) and name == "abc.Model"

    for binary in [environment / "bin/hlokit", *environment.rglob("_core*.so")]:
        libraries = run("ldd", binary)
        assert "LLVM" not in libraries and "MLIR" not in libraries
