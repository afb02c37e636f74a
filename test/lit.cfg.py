# ruff: noqa: F821 (lit provides `config` and `lit_config`)
import os
import sys
from pathlib import Path

import lit.formats

tests = Path(__file__).parent
build = Path(lit_config.params.get("build", tests.parent / "build")).absolute()

config.name = "hlokit"
config.suffixes = [".mlir"]
config.excludes = ["inputs"]
config.test_format = lit.formats.ShTest()
config.test_source_root = str(tests)
config.test_exec_root = str(build / "test/lit")
config.environment["ASAN_OPTIONS"] = os.environ.get("ASAN_OPTIONS", "")
config.environment["PATH"] = os.pathsep.join([str(build / "bin"), str(build / "test/llvm-tools"), os.environ["PATH"]])
config.substitutions.append(("%python", sys.executable))
