"""LiteRT's converter, and its default runtime, which delegates to XNNPACK. Only a worker imports this."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from hlokit._arrays import Array
from hlokit._core import Error
from hlokit._worker import Entry, install

try:
    from ai_edge_litert.interpreter import Interpreter
except ImportError as error:
    raise Error(f"error: LiteRT is not installed; run {install('litert')}") from error

_LONGEST_REASON = 1500


def _convert(entries: Sequence[Entry], path: Path) -> None:
    # A runner is spared this import, which is the slow one.
    from litert_converter import converter_api_ext as converter
    from litert_converter.mlir import ir, passmanager
    from litert_converter.mlir.dialects import stablehlo

    settings = converter.ConvertToTFLConfig()
    # The defaults would make infinities finite, which changes results.
    settings.canonicalizing_inf_as_min_max_float = False
    settings.enable_x64 = True
    settings.model_origin_framework = "PYTORCH"
    context = ir.Context()
    converter.prepare_mlir_context(context)

    def read(entry: Entry) -> Any:
        program = stablehlo.deserialize_portable_artifact(context, entry.artifact.read_bytes())
        converter.set_signature(
            program.operation, signature_name=entry.name, input_names=[*entry.inputs], output_names=[*entry.outputs]
        )
        return program

    with context, ir.Location.unknown():
        model = converter.merge_modules([read(entry) for entry in entries])
        converter.run_convert_to_tfl_passes(model, passmanager.PassManager(), settings)
        converter.export_flatbuffer_to_file(model.operation, os.fspath(path))


def compile(entries: Sequence[Entry], path: Path) -> None:
    try:
        _convert(entries, path)
    except ImportError as error:
        raise Error(f"error: LiteRT's converter is not installed; run {install('litert')}") from error
    except Exception as error:
        raise Error(f"error: LiteRT cannot convert the program: {str(error)[:_LONGEST_REASON]}") from error
    # The converter also writes ops that the runtime has no kernel for.
    try:
        Interpreter(model_path=os.fspath(path)).allocate_tensors()
    except (RuntimeError, ValueError) as error:
        raise Error(f"error: LiteRT converts the program, but cannot run it: {error}") from error


class Runner:
    def __init__(self, entry: Entry, path: Path) -> None:
        self._entry = entry
        interpreter = Interpreter(model_path=os.fspath(path), num_threads=len(os.sched_getaffinity(0)))
        self._run = interpreter.get_signature_runner(entry.name)

    def run(self, arrays: Sequence[Array]) -> list[Array]:
        try:
            results = self._run(**dict(zip(self._entry.inputs, arrays, strict=True)))
        except (RuntimeError, ValueError) as error:
            raise Error(f"error: LiteRT failed: {error}") from error
        return [results[name] for name in self._entry.outputs]
