"""Reads a JSON list of programs, and prints jaxlib's verdict on each as a line of JSON: "" or its complaint."""

import json
import os
import signal
import sys

from jax.interpreters import mlir
from jaxlib.mlir import ir
from jaxlib.mlir.dialects import stablehlo

CRASHED = "jaxlib crashed"


def verdict(context, program):
    try:
        ir.Module.parse(program, context=context)
    except ir.MLIRError as error:
        return str(error)
    except (ValueError, MemoryError):
        return CRASHED
    return ""


def main():
    context = mlir.make_ir_context()
    context.enable_multithreading(False)
    # Reading an artifact is the one way to load the quant dialect.
    stablehlo.deserialize_portable_artifact(context, stablehlo.serialize_portable_artifact_str("module {}", "1.0.0"))
    programs = json.load(sys.stdin)
    # Some programs crash that verifier or keep it busy, so a child does the work and a new one takes over.
    while programs:
        reader, writer = os.pipe()
        if os.fork() == 0:
            for program in programs:
                signal.alarm(3)
                os.write(writer, json.dumps(verdict(context, program)).encode() + b"\n")
            os._exit(0)
        os.close(writer)
        with os.fdopen(reader) as pipe:
            lines = pipe.read().splitlines()
        os.wait()
        print(*[*lines, json.dumps(CRASHED)][: len(programs)], sep="\n", flush=True)
        programs = programs[len(lines) + 1 :]


if __name__ == "__main__":
    main()
