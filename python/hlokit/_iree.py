"""Runs a program through IREE, compiled for this processor."""

from collections.abc import Sequence

import numpy as np

from hlokit import _core
from hlokit._arrays import Array, dtype_named
from hlokit._core import Error

try:
    from iree import compiler, runtime
except ImportError as error:
    raise Error("error: engine='iree' needs IREE; run pip install 'hlokit[iree]'") from error

_FLAGS = [
    "--iree-hal-target-device=local",
    "--iree-hal-local-target-device-backends=llvm-cpu",
    "--iree-llvmcpu-target-cpu=host",
    "--iree-input-demote-f64-to-f32=false",
]


class IreeProgram:
    def __init__(self, module: _core.Module) -> None:
        self._outputs = module.signature()["outputs"]
        try:
            compiled = compiler.compile_str(module.serialize("", True), input_type="stablehlo", extra_args=_FLAGS)
        except compiler.CompilerToolError as error:
            reasons = [line for line in str(error).splitlines() if "error:" in line]
            raise Error("error: IREE cannot compile the program:\n" + ("\n".join(reasons) or str(error))) from error
        self._module = runtime.load_vm_flatbuffer(compiled, driver="local-sync")

    def run(self, arrays: Sequence[Array]) -> list[Array]:
        try:
            results = self._module.main(*arrays)
            results = results if isinstance(results, tuple) else () if results is None else (results,)
            # IREE's integers have no sign.
            return [
                np.array(result.to_host()).view(dtype_named(port["dtype"]))
                for result, port in zip(results, self._outputs, strict=True)
            ]
        except (RuntimeError, ValueError) as error:
            raise Error(f"error: IREE failed: {error}") from error
