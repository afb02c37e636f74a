"""From `torch.export` to a StableHLO program."""

import os
import warnings
from typing import Any

import torch

from hlokit.module import Module
from hlokit.torch import ops
from hlokit.torch.decompositions import decompose
from hlokit.torch.function import Function, dump_structure
from hlokit.torch.interface import Interface, signature_of
from hlokit.torch.kept import Selection
from hlokit.torch.ops import Value
from hlokit.torch.ops.graph import new_graph
from hlokit.torch.ops.sizes import as_value
from hlokit.torch.options import StableHLOExportOptions
from hlokit.torch.program import StableHLOGraphModule
from hlokit.torch.progress import progress
from hlokit.torch.signature import FunctionMeta
from hlokit.torch.translate import Translator

_PASSES = "hlokit-build-composites,chlo-legalize-to-stablehlo,cse,symbol-dce"


def exported_program_to_stablehlo(
    exported_model: torch.export.ExportedProgram, options: StableHLOExportOptions | None = None
) -> StableHLOGraphModule:
    """Converts the result of `torch.export.export`. The program shares its weights with the model."""
    if not isinstance(exported_model, torch.export.ExportedProgram):
        raise TypeError(f"expected the result of torch.export.export, not a {type(exported_model).__name__}")
    options = options or StableHLOExportOptions()
    selection = Selection(options.composites)
    with progress("Decomposing", 1, "graph"):
        exported = decompose(exported_model, selection, options.custom_ops_allowed_in_graph)
    interface = Interface(exported, options)
    module = _translate(exported, interface, selection, options).transform(_PASSES)
    bytecode = module.serialize(options.target_version)

    outputs, structures = exported.graph.output_node().args[0], exported.call_spec
    meta = FunctionMeta(
        name="forward",
        stablehlo_version=_version_of(bytecode),
        input_signature=[signature_of(argument.node.meta["val"]) for argument in interface.arguments],
        output_signature=[signature_of(outputs[position].meta["val"]) for position in interface.results],
        input_locations=[argument.location for argument in interface.arguments],
        unused_inputs=interface.unused,
        input_pytree_spec=dump_structure(structures.in_spec),
        output_pytree_spec=dump_structure(structures.out_spec),
    )
    text = module.text(locations=options.export_node_metadata) if options.include_human_readable_text else None
    function = Function(meta, interface.extras, bytecode, text, structures.in_spec, structures.out_spec)
    return StableHLOGraphModule([function], interface.state, interface.constants, options)


def save_as_stablehlo(
    exported_model: torch.export.ExportedProgram,
    stablehlo_dir: str | os.PathLike[str],
    options: StableHLOExportOptions | None = None,
) -> None:
    """Converts the result of `torch.export.export`, and saves it in a folder."""
    exported_program_to_stablehlo(exported_model, options).save(stablehlo_dir)


def save_torch_model_as_stablehlo(
    torchmodel: torch.nn.Module,
    args: tuple[Any, ...],
    path: str | os.PathLike[str],
    options: StableHLOExportOptions | None = None,
) -> None:
    """Exports a model for arguments like these, and saves it in a folder."""
    save_as_stablehlo(torch.export.export(torchmodel, args), path, options)


def _version_of(artifact: bytes) -> str:
    return artifact[:64].partition(b"StableHLO_v")[2].partition(b"\0")[0].decode()


def _translate(
    exported: torch.export.ExportedProgram, interface: Interface, selection: Selection, options: StableHLOExportOptions
) -> Module:
    """The program with its markers and CHLO ops still in it."""
    results: list[Value] = []

    def main(*values: Value) -> list[Value]:
        given = {node: ops.constant(tensor) for node, tensor in interface.inlined.items()}
        for argument, value in zip(interface.arguments, values, strict=True):
            given[argument.node] = value
            graph.builder.name_value(value.handle, argument.location.name or argument.node.name)
        outputs = translator.run(exported.graph_module, [given.get(node) for node in placeholders])
        translator.check_supported()
        graph.builder.set_location("", "", 0)
        results.extend(as_value(outputs[position]) for position in interface.results)
        return results

    placeholders = exported.graph.find_nodes(op="placeholder")
    with new_graph() as graph, progress("Lowering", len(exported.graph.nodes) - len(placeholders), "op") as bar:
        translator = Translator(options, selection, interface.weights, bar.update)
        types = [argument.type for argument in interface.arguments]
        body = ops.region(types, main, "func.return")
        inputs = ", ".join(argument.mlir for argument in types)
        outputs = ", ".join(graph.builder.type_of(result.handle) for result in results)
        ops.emit_many(
            "func.func", types=[], regions=[body], sym_name='"main"', function_type=f"({inputs}) -> ({outputs})"
        )
    for request, names in selection.requests.items():
        if names.isdisjoint(translator.composite_names):
            warnings.warn(f"no composite was made for {request}, which the exported graph does not use", stacklevel=3)
    return Module(graph.builder.finish())
