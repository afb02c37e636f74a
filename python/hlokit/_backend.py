"""The process in which `hlokit check` and `hlokit prepare` use a built-in back end.

usage: python -m hlokit._backend ENGINE [check PROGRAM INPUTS OUTPUTS | compile PROGRAM OUT]
With no more than the engine, it only looks for the packages.
"""

import shutil
import sys
from importlib.util import find_spec
from typing import Any

import numpy as np

import hlokit
from hlokit import _core
from hlokit._arrays import Array, dtype_named
from hlokit._engine import Engine
from hlokit._worker import Crash, Worker

_PACKAGES = {
    "xla": ["jax"],
    "iree": ["iree", "iree.compiler", "iree.runtime"],
    "litert": ["litert_converter", "ai_edge_litert"],
}


def _stored(array: Array) -> Array:
    """In one of NumPy's own types, which loses nothing."""
    if array.dtype.type.__module__ == "numpy":
        return array
    return array.astype(np.int8 if "int" in array.dtype.name else np.float32)


def _check(engine: Any, program: str, inputs: str, outputs: str) -> None:
    module = hlokit.load(program)
    if engine == "xla":
        import jax

        jax.config.update("jax_num_cpu_devices", module._core.attributes().get("mhlo.num_partitions", 1))
    with np.load(inputs) as archive:
        arrays = [
            array.astype(dtype_named(port.dtype), copy=False) if port.dtype else array
            for array, port in zip(archive.values(), module.inputs, strict=True)
        ]
    if engine == "xla":
        results = module.run(*arrays, engine=engine)
    else:
        results = Engine(module._core, lambda static: _compiled(engine, static)).run(arrays)
    np.savez(outputs, *map(_stored, results))


def _compiled(engine: str, module: _core.Module) -> Worker:
    """Unlike `Module.run`, this takes the program as it is."""
    worker = Worker(engine)
    worker.compile({"main": module})
    return worker


def _compile(engine: str, program: str, output: str) -> None:
    with Worker(engine) as worker:
        shutil.move(worker.compile({"main": hlokit.load(program)._core}), output)


def main(engine: str, action: str = "", *files: str) -> int:
    if missing := next((package for package in _PACKAGES[engine] if not find_spec(package)), None):
        print(f"it lacks the package {missing}")
        return 1
    try:
        if action == "check":
            _check(engine, *files)
        elif action == "compile":
            _compile(engine, *files)
    except hlokit.Error as error:
        print(error, file=sys.stderr)
        # As a shell reports a signal.
        return 128 + error.signal if isinstance(error, Crash) else 1
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
