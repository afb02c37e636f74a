"""From `torch.export` to a StableHLO program."""

import os
import re
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import torch

from hlokit.module import Module
from hlokit.torch import ops
from hlokit.torch.apart import warn_of_state_apart
from hlokit.torch.assumptions import guard_inputs, guard_untraced_branches, prepare_sizes
from hlokit.torch.decompositions import decomposition_table, run_decompositions
from hlokit.torch.function import Function, dump_structure, version_of
from hlokit.torch.interface import Interface, signature_of
from hlokit.torch.kept import Selection
from hlokit.torch.ops import Value
from hlokit.torch.ops.graph import new_graph
from hlokit.torch.ops.guards import declare_guard_functions
from hlokit.torch.ops.sizes import as_value
from hlokit.torch.options import StableHLOExportOptions
from hlokit.torch.program import StableHLOGraphModule
from hlokit.torch.progress import progress
from hlokit.torch.signature import FunctionMeta
from hlokit.torch.training.joint import with_gradients
from hlokit.torch.translate import Translator, describe
from hlokit.torch.weights import Weights, refuse_traced_constants

_PASSES = "hlokit-build-composites,chlo-legalize-to-stablehlo,hlokit-check-guards,cse,symbol-dce"

Exports = torch.export.ExportedProgram | Mapping[str, torch.export.ExportedProgram]
"""A result of `torch.export.export`, or several by name, which become entries that share weights and state."""


def exported_program_to_stablehlo(
    exported_model: Exports, options: StableHLOExportOptions | None = None
) -> StableHLOGraphModule:
    """Converts the result of `torch.export.export`, or a dict of them. The program shares weights with the model."""
    originals = _by_name(exported_model)
    options = options or StableHLOExportOptions()
    selection = Selection(options.composites)
    decomposed = {}
    with progress("Decomposing", len(originals), "graph") as bar:
        for name, original in originals.items():
            decomposed[name] = _decompose(original, selection, options)
            bar.update()
    weights = Weights(decomposed, options)
    functions = [
        _convert(name, originals[name], each, weights, selection, options) for name, each in decomposed.items()
    ]
    for request, names in selection.requests.items():
        if names.isdisjoint(selection.made):
            warnings.warn(f"no composite was made for {request}, which the exported graph does not use", stacklevel=2)
    warn_of_state_apart(originals, decomposed)
    return StableHLOGraphModule(functions, weights.state, weights.constants, options)


def _by_name(exports: Exports) -> dict[str, torch.export.ExportedProgram]:
    entries = dict(exports) if isinstance(exports, Mapping) else {"forward": exports}
    if not entries:
        raise ValueError("a program needs at least one entry")
    for name, exported in entries.items():
        if not isinstance(exported, torch.export.ExportedProgram):
            raise TypeError(f"expected the result of torch.export.export, not a {type(exported).__name__}")
        if not isinstance(name, str) or not re.fullmatch(r"\w[\w.-]*", name):
            raise ValueError(f"an entry's name is a file name, of letters, digits, '_', '-' and '.', not {name!r}")
    return entries


def _decompose(
    original: torch.export.ExportedProgram, selection: Selection, options: StableHLOExportOptions
) -> torch.export.ExportedProgram:
    refuse_traced_constants(original)
    prepare_sizes(original)
    if options.gradients:
        return with_gradients(original, selection, options.custom_ops_allowed_in_graph)
    return run_decompositions(original, decomposition_table(selection, options.custom_ops_allowed_in_graph))


def _convert(
    name: str,
    original: torch.export.ExportedProgram,
    exported: torch.export.ExportedProgram,
    weights: Weights,
    selection: Selection,
    options: StableHLOExportOptions,
) -> Function:
    interface = Interface(name, original, exported, weights, options)
    module = _translate(original, exported, interface, selection, options).transform(_PASSES)
    bytecode = module.serialize(options.target_version)

    outputs, structures = exported.graph.output_node().args[0], exported.call_spec
    meta = FunctionMeta(
        name=name,
        stablehlo_version=version_of(bytecode),
        input_signature=[signature_of(argument.node.meta["val"]) for argument in interface.arguments],
        output_signature=[signature_of(outputs[position].meta["val"]) for position in interface.results],
        input_locations=[argument.location for argument in interface.arguments],
        unused_inputs=interface.unused,
        input_pytree_spec=dump_structure(structures.in_spec),
        output_pytree_spec=dump_structure(structures.out_spec),
    )
    text = module.text(locations=options.export_node_metadata) if options.include_human_readable_text else None
    return Function(meta, interface.extras, bytecode, text, structures.in_spec, structures.out_spec)


def save_as_stablehlo(
    exported_model: Exports,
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


def _guard_arguments(interface: Interface, values: Sequence[Value], ranges: Any, traced: torch.fx.GraphModule) -> None:
    pairs = [pair for pair in zip(interface.arguments, values, strict=True) if pair[0].location.type_ == "input_arg"]
    guard_inputs({each.node.name: (value, describe(each.node.meta["val"])) for each, value in pairs}, ranges, traced)
    by_position = {each.location.position: (each.node.name, value) for each, value in pairs}
    for first, second in interface.extras.same_inputs:
        if first in by_position and second in by_position:
            (name, a), (other, b) = by_position[first], by_position[second]
            message = f"{name} and {other} were one tensor on export, so they must be equal"
            ops.require(ops.equal(a, b) | (ops.is_nan(a) & ops.is_nan(b)), message)


def _translate(
    original: torch.export.ExportedProgram,
    exported: torch.export.ExportedProgram,
    interface: Interface,
    selection: Selection,
    options: StableHLOExportOptions,
) -> Module:
    """The program with its markers and CHLO ops still in it."""
    results: list[Value] = []

    def main(*values: Value) -> list[Value]:
        given = {node: ops.constant(tensor) for node, tensor in interface.inlined.items()}
        for argument, value in zip(interface.arguments, values, strict=True):
            given[argument.node] = value
            graph.builder.name_value(value.handle, argument.location.name or argument.node.name)
        _guard_arguments(interface, values, original.range_constraints, exported.graph_module)
        guard_untraced_branches(original)
        outputs = translator.run(exported.graph_module, [given.get(node) for node in placeholders])
        translator.check_supported()
        graph.builder.set_location("", "", 0)
        results.extend(as_value(outputs[position]) for position in interface.results)
        return results

    placeholders = exported.graph.find_nodes(op="placeholder")
    with (
        new_graph(ops.binary) as graph,
        progress("Lowering", len(exported.graph.nodes) - len(placeholders), "op") as bar,
    ):
        translator = Translator(options, selection, interface.weights, bar.update)
        types = [argument.type for argument in interface.arguments]
        body = ops.region(types, main, "func.return")
        inputs = ", ".join(argument.mlir for argument in types)
        outputs = ", ".join(graph.builder.type_of(result.handle) for result in results)
        names = ", ".join(f"{{jax.result_info = {ops.quoted(name)}}}" for name in interface.results.values())
        ops.emit_many(
            "func.func",
            types=[],
            regions=[body],
            sym_name='"main"',
            function_type=f"({inputs}) -> ({outputs})",
            res_attrs=f"[{names}]",
        )
        declare_guard_functions()
    return Module(graph.builder.finish())
