"""Runs a program through LiteRT's converter and its default runtime, which delegates to XNNPACK."""

from collections.abc import Sequence

from hlokit import _core
from hlokit._arrays import Array
from hlokit._core import Error

try:
    from ai_edge_litert.interpreter import Interpreter
    from litert_converter import converter_api_ext as converter
    from litert_converter.mlir import ir, passmanager
    from litert_converter.mlir.dialects import stablehlo
except ImportError as error:
    raise Error("error: engine='litert' needs LiteRT; run pip install 'hlokit[litert]'") from error


def _convert(artifact: bytes, inputs: list[str], outputs: list[str]) -> bytes:
    settings = converter.ConvertToTFLConfig()
    # The defaults would narrow 64-bit types and make infinities finite, which changes results.
    settings.enable_x64 = True
    settings.canonicalizing_inf_as_min_max_float = False
    settings.model_origin_framework = "PYTORCH"
    context = ir.Context()
    converter.prepare_mlir_context(context)
    with context, ir.Location.unknown():
        program = stablehlo.deserialize_portable_artifact(context, artifact)
        converter.set_signature(program.operation, signature_name="main", input_names=inputs, output_names=outputs)
        model = converter.merge_modules([program])
        converter.run_convert_to_tfl_passes(model, passmanager.PassManager(), settings)
        return converter.export_flatbuffer_to_bytes(model.operation)


class LiteRtProgram:
    def __init__(self, module: _core.Module) -> None:
        ports = module.signature()
        self._inputs, self._outputs = (
            [f"{side}_{i}" for i in range(len(ports[side]))] for side in ("inputs", "outputs")
        )
        artifact = module.serialize("", True)
        try:
            model = _convert(artifact, self._inputs, self._outputs)
            self._runner = Interpreter(model_content=model).get_signature_runner()
        except (ir.MLIRError, RuntimeError, ValueError) as error:
            raise Error(f"error: LiteRT cannot convert the program: {error}") from error

    def run(self, arrays: Sequence[Array]) -> list[Array]:
        try:
            results = self._runner(**dict(zip(self._inputs, arrays, strict=True)))
        except (RuntimeError, ValueError) as error:
            raise Error(f"error: LiteRT failed: {error}") from error
        return [results[name] for name in self._outputs]
