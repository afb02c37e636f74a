"""The process in which `hlokit check` runs a built-in back end.

usage: python -m hlokit._backend ENGINE [PROGRAM INPUTS OUTPUTS]. Without files, it only looks for the packages.
"""

import os
import sys
from importlib.util import find_spec
from typing import Any

import numpy as np

import hlokit
from hlokit._arrays import Array, dtype_named

_PACKAGES = {
    "xla": ["jax"],
    "iree": ["iree", "iree.compiler", "iree.runtime"],
    "litert": ["litert_converter", "ai_edge_litert"],
}


def _stored(array: Array) -> Array:
    """In one of NumPy's own types, which loses nothing."""
    if array.dtype.isbuiltin == 1:
        return array
    return array.astype(np.int8 if "int" in array.dtype.name else np.float32)


def _run(engine: Any, program: str, inputs: str, outputs: str) -> None:
    module = hlokit.load(program)
    if engine == "xla":
        import jax

        jax.config.update("jax_num_cpu_devices", module._core.attributes().get("mhlo.num_partitions", 1))
    with np.load(inputs) as archive:
        arrays = [
            array.astype(dtype_named(port.dtype), copy=False) if port.dtype else array
            for array, port in zip(archive.values(), module.inputs, strict=True)
        ]
    np.savez(outputs, *map(_stored, module.run(*arrays, engine=engine)))


def main(engine: str, *files: str) -> int:
    if missing := next((package for package in _PACKAGES[engine] if not find_spec(package)), None):
        print(f"it lacks the package {missing}")
        return 1
    try:
        if files:
            _run(engine, *files)
    except hlokit.Error as error:
        print(error)
        return 1
    return 0


if __name__ == "__main__":
    status = main(*sys.argv[1:])
    sys.stdout.flush()
    # The runtimes do not always shut down cleanly, which would pass for a crash.
    os._exit(status)
