"""Walks a functional FX graph and lowers each node."""

import itertools
import operator
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import sympy
import torch
from sympy.logic.boolalg import BooleanAtom
from torch import fx
from torch.utils import _pytree as pytree

from hlokit._core import Error
from hlokit.torch import ops
from hlokit.torch.boundaries import Boundary
from hlokit.torch.kept import ModuleCall, Selection, module_calls
from hlokit.torch.locations import location_of, op_name, origin_of
from hlokit.torch.lowerings import custom
from hlokit.torch.lowerings.registry import LOWERINGS, bound_arguments
from hlokit.torch.markers import MARK
from hlokit.torch.memory import is_check_of_strides
from hlokit.torch.ops import TensorType, Value, guards, sizes
from hlokit.torch.ops.graph import current_graph, simplified, tensor_type
from hlokit.torch.options import StableHLOExportOptions

aten = torch.ops.aten
SYMBOLIC = torch.SymInt | torch.SymFloat | torch.SymBool
_READS_SCALAR = (aten._local_scalar_dense.default, aten.item.default, operator.getitem)
_DIVISIONS = (operator.floordiv, operator.mod, operator.truediv)


def describe(example: Any) -> Any:
    """What `torch.export` recorded for a node, as types, SymPy expressions and numbers."""
    if isinstance(example, torch.Tensor):
        return tensor_type([describe(size) for size in example.shape], example.dtype)
    if isinstance(example, SYMBOLIC):
        expression = example.node.expr
        return bool(expression) if isinstance(expression, BooleanAtom) else simplified(expression)
    return [describe(item) for item in example] if isinstance(example, list | tuple) else example


def _conform(value: Any, expected: Any) -> Any:
    """Gives a lowering's result the type and the symbols that `torch.export` expects."""
    if isinstance(expected, list):
        return [_conform(*pair) for pair in zip(value, expected, strict=True)]
    if not isinstance(expected, TensorType):
        if isinstance(value, Value):
            sizes.bind_scalar(expected, value)
        return expected
    if value is None:
        return None
    if value.rank != expected.rank or any(
        a != b and ops.is_static(a, b) for a, b in zip(value.shape, expected.shape, strict=True)
    ):
        raise Error(f"the lowering gave {value.mlir} where PyTorch has {expected.mlir}")
    value = ops.convert(value, expected.dtype)
    for dim, (found, size) in enumerate(zip(value.shape, expected.shape, strict=True)):
        # After `torch._check(n == 3)`, PyTorch writes 3 for a size that data decides, and its assertions say 3 == 3.
        if isinstance(found, sympy.Dummy) and sizes.is_known(size):
            guards.require_equal(ops.index(found), size, f"size {dim} of the result")
            if value.mlir != expected.mlir:
                value = ops.emit("stablehlo.convert", value, result=expected)
    value = replace(value, shape=expected.shape)
    sizes.bind_sizes(value)
    return value


def _is_empty(expected: Any) -> bool:
    return isinstance(expected, TensorType) and 0 in expected.shape and all(map(sizes.is_known, expected.shape))


class Translator:
    """What the walks over a program's graph and its subgraphs share."""

    def __init__(
        self,
        options: StableHLOExportOptions,
        selection: Selection,
        weights: dict[fx.Node, int],
        advance: Callable[[], object],
    ) -> None:
        self.options, self.selection, self.weights, self.advance = options, selection, weights, advance
        self.unsupported: dict[str, list[str]] = defaultdict(list)
        self._numbers = itertools.count()

    def run(self, module: fx.GraphModule, arguments: Sequence[Any], parent: fx.Node | None = None) -> list[Any]:
        """Adds the module's ops to the current region and returns its results."""
        return _Walk(self, module, parent).run(arguments)

    def new_boundary(self, name: str) -> Boundary:
        self.selection.made.add(name)
        return Boundary(name, next(self._numbers))

    def check_supported(self) -> None:
        if not self.unsupported:
            return
        lines = ["cannot export these ops; register a lowering for each, or allow its namespace as custom calls:"]
        for problem, places in self.unsupported.items():
            distinct = list(dict.fromkeys(filter(None, places)))
            lines += [f"  {problem}", *(f"    {place}" for place in distinct[:3])]
            if len(distinct) > 3:
                lines.append(f"    and in {len(distinct) - 3} more places")
        raise Error("\n".join(lines))


class _Walk:
    def __init__(self, translator: Translator, module: fx.GraphModule, parent: fx.Node | None) -> None:
        self.translator, self.module = translator, module
        self.values: dict[fx.Node, Any] = {}
        enclosing = (parent.meta.get("nn_module_stack") or {}) if parent else {}
        # A graph with its backward pass has markers around its kept modules already.
        classes = {} if translator.options.gradients else translator.selection.classes
        self.module_calls = module_calls(module.graph, classes, enclosing)
        self.open_calls: list[tuple[ModuleCall, Boundary, dict[fx.Node, Value]]] = []
        self.open_marks: dict[str, list[tuple[Boundary, fx.Node, dict[int, Value]]]] = defaultdict(list)
        self.marked_inputs: dict[int, Value] = {}
        self.marked_outputs: dict[int, Value] = {}

    def run(self, arguments: Sequence[Any]) -> list[Any]:
        graph = self.module.graph
        for node, argument in zip(graph.find_nodes(op="placeholder"), arguments, strict=True):
            expected = describe(node.meta.get("val", argument))
            self.values[node] = expected if argument is None else _conform(argument, expected)
        for node in graph.nodes:
            if node.op == "call_function":
                self._visit(node)
        for _, node, _ in itertools.chain.from_iterable(self.open_marks.values()):
            raise Error(f"composite {node.args[1]!r}: mark_inputs {origin_of(node)} has no mark_outputs after it")
        return pytree.tree_leaves(self._load(graph.output_node().args[0], graph.output_node()))

    def _load(self, arguments: Any, user: fx.Node) -> Any:
        def load(node: fx.Node) -> Any:
            if node.op != "get_attr":
                return _follow(self.values[node], self.marked_outputs)
            attribute = operator.attrgetter(str(node.target))(self.module)
            if isinstance(attribute, torch.Tensor):
                return ops.constant(attribute)
            return lambda *values: self.translator.run(attribute, values, user)

        return fx.node.map_arg(arguments, load)

    def _visit(self, node: fx.Node) -> None:
        current_graph().builder.set_location(*location_of(node, self.translator.options.export_node_metadata))
        for call in self.module_calls.get(node, ()):
            self._enter_module(call)
        if node.target is MARK:
            self._mark(node)
        else:
            self.values[node] = self._lower(node)
        while self.open_calls and self.open_calls[-1][0].nodes[-1] is node:
            self._leave_module()
        self.translator.advance()

    def _lower(self, node: fx.Node) -> Any:
        expected = describe(node.meta.get("val"))
        if is_check_of_strides(node):
            return None
        is_scalar = isinstance(expected, sympy.Basic | int | float)
        if is_scalar and node.target not in _READS_SCALAR and not custom.is_custom(node.target):
            if node.target in _DIVISIONS:
                self._require_divisor(self._load(node.args[1], node))
            return expected
        args, kwargs = self._load((node.args, node.kwargs), node)
        if node.target is operator.getitem:
            if args[0][args[1]] is None and isinstance(expected, TensorType) and node.users:
                problem = f"{op_name(node.all_input_nodes[0])}: its result {args[1]} is not supported"
                return self._skip(node, problem, expected)
            return args[0][args[1]]
        if node.target is aten.alias.default:
            # After an update in place, torch.export remakes a view from its base, which would bypass the marker.
            return _follow(args[0], self.marked_inputs)
        arguments = bound_arguments(node.target, args, kwargs)
        try:
            return _conform(self._apply(node, expected, arguments), expected)
        except NotImplementedError as reason:
            return self._skip(node, f"{op_name(node)}: {reason}" if str(reason) else op_name(node), expected)
        except Error as error:
            raise Error(f"cannot export {op_name(node)} {origin_of(node)}: {error}") from error

    def _skip(self, node: fx.Node, problem: str, expected: Any) -> Any:
        self.translator.unsupported[problem].append(str(origin_of(node)))
        return _conform(custom.stand_in(expected), expected)

    @staticmethod
    def _require_divisor(divisor: Any) -> None:
        if isinstance(divisor, sympy.Expr) and not divisor.is_positive and sizes.is_known(divisor):
            guards.require_of_sizes(sympy.Ne(divisor, 0), "a division needs")

    def _apply(self, node: fx.Node, expected: Any, arguments: list[Any]) -> Any:
        if getattr(node.target, "namespace", None) in self.translator.options.custom_ops_allowed_in_graph:
            return custom.custom_call(node.target, expected, arguments)
        if _is_empty(expected):
            return ops.full(expected.shape, 0, expected.dtype)
        if node.target in (aten.as_strided.default, aten.as_strided_copy.default):
            arguments = self._from_storage(node, arguments)
        if str(node.target) not in LOWERINGS:
            raise NotImplementedError
        return LOWERINGS[str(node.target)](expected, *arguments)

    def _from_storage(self, node: Any, arguments: list[Any]) -> list[Any]:
        """`as_strided` addresses the memory under its operand, so it gets that memory's owner, in memory order."""
        source = node.args[0]
        offset = describe(source.meta["val"].storage_offset()) if arguments[3] is None else arguments[3]
        while getattr(source.target, "is_view", False) and not _fills_storage(source.meta["val"]):
            source = source.args[0]
        owner = source.meta["val"]
        if not torch._prims_common.is_non_overlapping_and_dense_or_false(owner):
            raise NotImplementedError("its operand has gaps or overlaps in memory")
        memory = ops.transpose(self._load(source, node), owner.dim_order())
        return [memory, *arguments[1:3], offset - describe(owner.storage_offset())]

    def _mark(self, node: Any) -> None:
        nodes, name, identity, is_input, attr, version = node.args
        values, applications = self._load(nodes, node), self.open_marks[f"{identity} {name}"]
        if is_input:
            boundary = self.translator.new_boundary(name)
            marked = boundary.enter(values)
            applications.append((boundary, node, dict(_by_handle(values, marked))))
            self.marked_inputs |= applications[-1][2]
        elif applications:
            boundary, _, inputs = applications.pop()
            marked = boundary.leave(values, attr, version)
            for handle in inputs:
                self.marked_inputs.pop(handle, None)
            self.marked_outputs.update(_by_handle(values, marked))
        else:
            raise Error(f"composite {name!r}: mark_outputs {origin_of(node)} has no mark_inputs before it")
        self.values.update(zip(nodes, marked, strict=True))

    def _enter_module(self, call: ModuleCall) -> None:
        boundary, inputs = self.translator.new_boundary(call.name), call.inputs(self.translator.weights)
        self.open_calls.append((call, boundary, {node: self.values[node] for node in inputs}))
        self.values.update(zip(inputs, boundary.enter(self._load(inputs, call.nodes[0])), strict=True))

    def _leave_module(self) -> None:
        call, boundary, outer_values = self.open_calls.pop()
        outputs = call.outputs()
        self.values.update(zip(outputs, boundary.leave(self._load(outputs, call.nodes[0])), strict=True))
        self.values.update(outer_values)


def _by_handle(values: Sequence[Value], marked: Sequence[Value]) -> Iterator[tuple[int, Value]]:
    """Pairs for a dict in which a value that is marked twice leads to its first marker."""
    return zip([value.handle for value in reversed(values)], reversed(marked), strict=True)


def _follow(value: Any, replacements: dict[int, Value]) -> Any:
    while isinstance(value, Value) and value.handle in replacements:
        value = replacements[value.handle]
    return value


def _fills_storage(tensor: torch.Tensor) -> bool:
    size = describe(tensor.untyped_storage().nbytes()) == describe(tensor.numel() * tensor.element_size())
    return size and torch._prims_common.is_non_overlapping_and_dense_or_false(tensor)
