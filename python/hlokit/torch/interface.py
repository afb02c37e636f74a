"""Decides the arguments and results of `@main` from an exported program's signature."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import fx
from torch.export.graph_signature import ConstantArgument, InputKind, InputSpec, OutputKind
from torch.utils import _pytree as pytree

from hlokit._core import Error
from hlokit.torch.dtypes import name_of
from hlokit.torch.function import leaf_keys
from hlokit.torch.memory import reads_layouts, repeated_inputs
from hlokit.torch.ops import TensorType, sizes
from hlokit.torch.options import StableHLOExportOptions
from hlokit.torch.signature import FunctionExtras, InputLocation, Layout, VariableSignature
from hlokit.torch.translate import describe
from hlokit.torch.weights import STATE_UPDATES, WEIGHTS, Weights, tensors_of

_READS_METADATA = ("aten.sym_", "aten._assert_tensor_metadata")


@dataclass(frozen=True)
class Argument:
    node: fx.Node
    location: InputLocation

    @property
    def type(self) -> TensorType:
        return sizes.type_of(describe(self.node.meta["val"]))


def _hint(size: int | torch.SymInt) -> int:
    hint = size.node.hint if isinstance(size, torch.SymInt) else size
    return -1 if hint is None else int(hint)


def _is_read(node: fx.Node) -> bool:
    return any(not str(user.target).startswith(_READS_METADATA) for user in node.users)


def _is_built_in(structure: pytree.TreeSpec) -> bool:
    return structure.type in (None, tuple, list, dict) and all(map(_is_built_in, structure.children()))


def signature_of(example: Any) -> VariableSignature:
    """A dynamic dimension has the size that it had in the example, or -1 if data decides it."""
    shape = getattr(example, "shape", ())
    dynamic = [dim for dim, size in enumerate(shape) if not isinstance(describe(size), int)]
    return VariableSignature(list(map(_hint, shape)), name_of(sizes.type_of(describe(example)).dtype), dynamic)


class Interface:
    """`@main` takes the state and constants in use, then the user's tensors; it returns results, then updates."""

    def __init__(
        self,
        entry: str,
        original: torch.export.ExportedProgram,
        exported: torch.export.ExportedProgram,
        shared: Weights,
        options: StableHLOExportOptions,
    ) -> None:
        """`exported` is `original` after decomposing."""
        self._entry, self._exported, self._shared, self._options = entry, exported, shared, options
        self.arguments: list[Argument] = []
        self.inlined: dict[fx.Node, torch.Tensor] = {}
        self.weights: dict[fx.Node, int] = {}
        self.unused: list[tuple[InputLocation, VariableSignature]] = []
        self.extras = FunctionExtras(same_inputs=repeated_inputs(original))
        self._positions: dict[str, int] = {}
        self._places: dict[str, InputLocation] = {}
        self._tensors = tensors_of(exported)
        self._reads_layouts = reads_layouts(original)

        signature, structure = exported.graph_signature, exported.call_spec.in_spec
        self._written = set(signature.user_inputs_to_mutate.values())
        for node, spec in zip(exported.graph.find_nodes(op="placeholder"), signature.input_specs, strict=True):
            if spec.kind == InputKind.USER_INPUT:
                self._add_user_input(node, spec)
            elif spec.kind in WEIGHTS:
                self._add_weight(node, spec)
            else:
                raise Error(f"cannot export {node.name}, an input of kind {spec.kind.name}")
        if not _is_built_in(structure):
            self.extras.input_paths = list(map("/".join, leaf_keys(structure)))
        self.results = self._choose_results()

    def _add_user_input(self, node: fx.Node, spec: InputSpec) -> None:
        at = InputLocation("input_arg", self._positions.setdefault(node.name, len(self._positions)))
        if isinstance(spec.arg, ConstantArgument):
            self.extras.fixed_inputs.append((at.position, spec.arg.value))
            self.unused.append((at, VariableSignature([], type(spec.arg.value).__name__)))
            return
        signature = signature_of(node.meta["val"])
        # Even an input that nothing reads may be the one source of a size, or be overwritten.
        is_written = node.name in self._written
        example = node.meta["val"]
        if node.users or signature.dynamic_dims or is_written or not isinstance(example, torch.Tensor):
            self.arguments.append(Argument(node, at))
        else:
            self.unused.append((at, signature))
        # Whether `reshape` and `contiguous` make a copy, which an update would not reach, depends on strides too.
        if isinstance(example, torch.Tensor) and (self._reads_layouts or is_written or not _is_read(node)):
            offset = _hint(example.storage_offset()) if self._reads_layouts else None
            self.extras.layouts.append(Layout(at.position, signature.shape, list(map(_hint, example.stride())), offset))

    def _add_weight(self, node: fx.Node, spec: InputSpec) -> None:
        target, options = str(spec.target), self._options
        tensor = self._tensors[target]
        if node.users:
            self._shared.check_overlap(target, tensor)
        is_updated = self._shared.is_updated(tensor)
        is_state = spec.kind != InputKind.CONSTANT_TENSOR or is_updated
        is_small_constant = not is_state and options.inline_all_constant and tensor.numel() == 1
        self.weights[node] = len(self.weights)
        if (options.weights_as_constants or is_small_constant) and not is_updated:
            if node.users:
                self.inlined[node] = tensor
            return
        if tensor.is_meta and (options.export_weights or not is_state):
            raise Error(f"{target} has no data; set export_weights=False to export a model on the meta device")
        if is_state:
            at = self._places[target] = self._shared.place_state(self._entry, target, tensor)
        elif node.users:
            at = self._shared.place_constant(tensor)
        if node.users:
            self.arguments.append(Argument(node, at))

    def _choose_results(self) -> dict[int, str]:
        """Positions among the graph's outputs, each with a name."""
        own: dict[int, str] = {}
        updates: dict[int, str] = {}
        keys = iter(leaf_keys(self._exported.call_spec.out_spec))
        for position, spec in enumerate(self._exported.graph_signature.output_specs):
            if spec.kind in STATE_UPDATES:
                self.extras.mutations.append(at := self._places[str(spec.target)])
                updates[position] = f"updated.{at.name}"
            elif spec.kind == OutputKind.USER_INPUT_MUTATION:
                self.extras.mutations.append(InputLocation("input_arg", self._positions[str(spec.target)]))
                updates[position] = f"updated.{spec.target}"
            elif isinstance(spec.arg, ConstantArgument):
                self.extras.fixed_outputs.append((len(own) + len(self.extras.fixed_outputs), spec.arg.value))
                next(keys)
            else:
                path = next(keys)
                if self._options.gradients:
                    path = ("gradient", *path[1:]) if spec.kind == OutputKind.GRADIENT_TO_PARAMETER else path[1:]
                own[position] = ".".join(path if path and not path[0].isdigit() else ("output", *path))
        return own | updates
