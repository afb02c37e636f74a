"""Decides the arguments and results of `@main` from an exported program's signature."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import fx
from torch.export.graph_signature import ConstantArgument, InputKind, InputSpec, OutputKind

from hlokit._core import Error
from hlokit.torch.dtypes import name_of, to_numpy
from hlokit.torch.folder import state_name
from hlokit.torch.ops import TensorType, sizes
from hlokit.torch.options import StableHLOExportOptions
from hlokit.torch.signature import FunctionExtras, InputLocation, VariableSignature
from hlokit.torch.translate import describe

_STATE = (InputKind.PARAMETER, InputKind.BUFFER)
_STATE_UPDATES = (OutputKind.BUFFER_MUTATION, OutputKind.PARAMETER_MUTATION)


@dataclass(frozen=True)
class Argument:
    node: fx.Node
    location: InputLocation

    @property
    def type(self) -> TensorType:
        return sizes.type_of(describe(self.node.meta["val"]))


def signature_of(example: Any) -> VariableSignature:
    """A dynamic dimension has the size that it had in the example, or -1 if data decides it."""
    shape = getattr(example, "shape", ())
    dynamic = [dim for dim, size in enumerate(shape) if not isinstance(describe(size), int)]
    hints = [size.node.hint if isinstance(size, torch.SymInt) else size for size in shape]
    return VariableSignature(
        [-1 if hint is None else int(hint) for hint in hints], name_of(sizes.type_of(describe(example)).dtype), dynamic
    )


class Interface:
    """`@main` takes the state and constants in use, then the user's tensors; it returns results, then updates."""

    def __init__(self, exported: torch.export.ExportedProgram, options: StableHLOExportOptions) -> None:
        self._exported, self._options = exported, options
        self.arguments: list[Argument] = []
        self.inlined: dict[fx.Node, torch.Tensor] = {}
        self.weights: dict[fx.Node, int] = {}
        self.unused: list[tuple[InputLocation, VariableSignature]] = []
        self.state: dict[str, np.ndarray] = {}
        self.constants: list[np.ndarray] = []
        self.extras = FunctionExtras()
        self._positions: dict[str, int] = {}
        self._tensors: dict[str, Any] = exported.constants | exported.state_dict

        signature = exported.graph_signature
        self._updated = {spec.target for spec in signature.output_specs if spec.kind in _STATE_UPDATES}
        self._written = set(signature.user_inputs_to_mutate.values())
        for node, spec in zip(exported.graph.find_nodes(op="placeholder"), signature.input_specs, strict=True):
            if spec.kind == InputKind.USER_INPUT:
                self._add_user_input(node, spec)
            elif spec.kind in (*_STATE, InputKind.CONSTANT_TENSOR):
                self._add_weight(node, spec)
            else:
                raise Error(f"cannot export {node.name}, an input of kind {spec.kind.name}")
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
        if node.users or signature.dynamic_dims or is_written or isinstance(node.meta["val"], torch.SymInt):
            self.arguments.append(Argument(node, at))
        else:
            self.unused.append((at, signature))

    def _add_weight(self, node: fx.Node, spec: InputSpec) -> None:
        target, options = str(spec.target), self._options
        tensor = self._tensors[target]
        is_updated = target in self._updated
        is_state = spec.kind in _STATE or is_updated
        is_small_constant = not is_state and options.inline_all_constant and tensor.numel() == 1
        self.weights[node] = len(self.weights)
        if (options.weights_as_constants or is_small_constant) and not is_updated:
            if node.users:
                self.inlined[node] = tensor
            return
        if tensor.is_meta and (options.export_weights or not is_state):
            raise Error(f"{target} has no data; set export_weights=False to export a model on the meta device")
        if is_state:
            at = InputLocation("parameter", name=state_name(target))
            if options.export_weights:
                # Running the model would change a buffer that the program shared with it.
                self.state[at.name] = to_numpy(tensor.clone() if is_updated else tensor)
        elif node.users:
            at = InputLocation("constant", len(self.constants))
            self.constants.append(to_numpy(tensor))
        if node.users:
            self.arguments.append(Argument(node, at))

    def _choose_results(self) -> list[int]:
        """Positions among the graph's outputs."""
        own: list[int] = []
        updates: list[int] = []
        for position, spec in enumerate(self._exported.graph_signature.output_specs):
            if spec.kind in _STATE_UPDATES:
                self.extras.mutations.append(InputLocation("parameter", name=state_name(str(spec.target))))
                updates.append(position)
            elif spec.kind == OutputKind.USER_INPUT_MUTATION:
                self.extras.mutations.append(InputLocation("input_arg", self._positions[str(spec.target)]))
                updates.append(position)
            elif isinstance(spec.arg, ConstantArgument):
                self.extras.fixed_outputs.append((len(own) + len(self.extras.fixed_outputs), spec.arg.value))
            else:
                own.append(position)
        return own + updates
