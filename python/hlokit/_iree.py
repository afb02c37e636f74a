"""IREE's compiler and runtime, for this processor. Only a worker imports this."""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from hlokit._arrays import Array, dtype_named
from hlokit._core import Error
from hlokit._worker import Entry, install

try:
    from iree import compiler, runtime
except ImportError as error:
    raise Error(f"error: IREE is not installed; run {install('iree')}") from error

_FLAGS = [
    "--iree-hal-target-device=local",
    "--iree-hal-local-target-device-backends=llvm-cpu",
    "--iree-llvmcpu-target-cpu=host",
    "--iree-input-demote-f64-to-f32=false",
]


def compile(entries: Sequence[Entry], path: Path) -> None:
    if [entry.name for entry in entries] != ["main"]:
        raise Error("error: a file for IREE holds one entry, whose name is 'main'")
    try:
        compiler.compile_file(
            os.fspath(entries[0].artifact), input_type="stablehlo", extra_args=_FLAGS, output_file=os.fspath(path)
        )
    except compiler.CompilerToolError as error:
        reasons = [line[:500] for line in str(error).splitlines() if "error:" in line]
        raise Error("error: IREE cannot compile the program:\n" + ("\n".join(reasons) or str(error))) from error


class Runner:
    def __init__(self, entry: Entry, path: Path) -> None:
        self._dtypes = [dtype_named(name) for name in entry.outputs.values()]
        self._module = runtime.load_vm_flatbuffer_file(os.fspath(path), driver="local-task")

    def run(self, arrays: Sequence[Array]) -> list[Array]:
        try:
            results = self._module.main(*arrays)
            results = results if isinstance(results, tuple) else () if results is None else (results,)
            # IREE's integers have no sign.
            return [np.array(x.to_host()).view(dtype) for x, dtype in zip(results, self._dtypes, strict=True)]
        except (RuntimeError, ValueError) as error:
            raise Error(f"error: IREE failed: {error}") from error
