"""Finds branches such as `if x.shape[0] == 1` in a model's source.

`torch.export` traces as if no dynamic size were 0 or 1, so it takes the other side and records no guard. A named `Dim`
still admits those sizes.
"""

import ast
import operator
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import sympy
import torch
from torch import fx

from hlokit.torch.locations import functions_behind

_COMPARISONS = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.In: lambda a, b: a in b,
    ast.NotIn: lambda a, b: a not in b,
}


@dataclass(frozen=True)
class _Read:
    """A size of one of a function's parameters: a dimension, or None for the number of elements."""

    parameter: str
    dim: int | None


@dataclass(frozen=True)
class Untraced:
    """The model takes a branch that the export lacks when `size` is `value`."""

    size: sympy.Expr
    value: int
    condition: str


def _literal(expression: ast.expr) -> Any:
    try:
        return ast.literal_eval(expression)
    except (ValueError, TypeError):
        return None


def _shape_owner(expression: ast.expr) -> str | None:
    match expression:
        case ast.Attribute(ast.Name(name), "shape") | ast.Call(ast.Attribute(ast.Name(name), "size"), []):
            return name
    return None


class _Function:
    def __init__(self, source: Any) -> None:
        self._source = source
        self._parameters = [each.arg for each in (*source.args.args, *source.args.kwonlyargs) if each.arg != "self"]
        self._locals: dict[str, _Read | None] = {}
        for statement in ast.walk(source):
            if isinstance(statement, ast.Assign):
                self._assign(statement.targets[0], statement.value)

    def _assign(self, target: ast.expr, value: ast.expr) -> None:
        match target, value:
            case ast.Name(name), _:
                self._locals[name] = self._locals.get(name) or self._read(value)
            case ast.Tuple(targets), ast.Tuple(values):
                for pair in zip(targets, values, strict=False):
                    self._assign(*pair)
            case ast.Tuple(targets), ast.Subscript(whole, ast.Slice(None, _, None)) | whole if _shape_owner(whole):
                dim = 0
                for position, each in enumerate(targets):
                    self._assign(each, ast.Subscript(whole, ast.Constant(dim)))
                    dim = position + 1 - len(targets) if isinstance(each, ast.Starred) else dim + 1

    def _read(self, expression: ast.expr) -> _Read | None:
        match expression:
            case ast.Name(name):
                return self._locals.get(name)
            case ast.Subscript(whole, dim) if isinstance(_literal(dim), int) and (owner := _shape_owner(whole)):
                return _Read(owner, _literal(dim))
            case ast.Call(ast.Attribute(ast.Name(name), "size"), [dim]) if isinstance(_literal(dim), int):
                return _Read(name, _literal(dim))
            case ast.Call(ast.Attribute(ast.Name(name), "numel"), []):
                return _Read(name, None)
            # Other parameters with a length are lists and caches more often than tensors.
            case ast.Call(ast.Name("len"), [ast.Name(name)]) if [name] == self._parameters[:1]:
                return _Read(name, 0)
        return None

    def _outcomes(self, test: ast.AST) -> tuple[_Read | None, list[bool]]:
        """The size that an expression tests, and its truth for the sizes from 0 to 3."""
        match test:
            case ast.Compare(left, [op], [right]) if compare := _COMPARISONS.get(type(op)):
                is_list = isinstance(op, ast.In | ast.NotIn)
                if isinstance(number := _literal(right), tuple | list | set if is_list else int):
                    return self._read(left), [compare(size, number) for size in range(4)]
                if isinstance(number := _literal(left), int) and not is_list:
                    return self._read(right), [compare(number, size) for size in range(4)]
            case ast.If(size) | ast.IfExp(size) | ast.UnaryOp(ast.Not(), size):
                return self._read(size), [False, True, True, True]
        return None, []

    def special_cases(self) -> Iterator[tuple[_Read, int, str]]:
        for test in ast.walk(self._source):
            read, outcomes = self._outcomes(test)
            if read and read.parameter in self._parameters and outcomes[2] == outcomes[3]:
                condition = ast.unparse(getattr(test, "test", test))
                yield from ((read, size, condition) for size in (0, 1) if outcomes[size] != outcomes[2])


def _sizes(read: _Read, nodes: set[fx.Node], arguments: dict[str, fx.Node]) -> Iterator[Any]:
    """Which tensor a parameter was is not recorded, so unless its name tells, any that the function got may be it."""
    entering = {source for node in nodes for source in node.all_input_nodes} - nodes
    for node in [arguments[read.parameter]] if read.parameter in arguments else sorted(entering):
        if isinstance(tensor := node.meta.get("val"), torch.Tensor):
            if read.dim is None:
                yield tensor.numel()
            elif -tensor.ndim <= read.dim < tensor.ndim:
                yield tensor.shape[read.dim]


def untraced_branches(exported: torch.export.ExportedProgram) -> list[Untraced]:
    if not exported.range_constraints:
        return []
    nodes_by_function: dict[ast.AST, set[fx.Node]] = defaultdict(set)
    outermost = set()
    for node in exported.graph.nodes:
        functions = functions_behind(node)
        outermost.update(functions[:1])
        for function in functions:
            nodes_by_function[function].add(node)
    arguments = {node.name: node for node in exported.graph.find_nodes(op="placeholder")}
    found = {
        (size.node.expr, value): condition
        for function, nodes in nodes_by_function.items()
        for read, value, condition in _Function(function).special_cases()
        for size in _sizes(read, nodes, arguments if function in outermost else {})
        if isinstance(size, torch.SymInt)
    }
    return [Untraced(size, value, condition) for (size, value), condition in found.items()]
