"""Checks that the program makes as it runs, where eager mode would raise. See hlokit/ir/Guards.h for their form."""

from collections.abc import Mapping
from typing import Any

import sympy
import torch
from torch.utils._sympy.printers import PythonPrinter

from hlokit.torch.ops import arithmetic, elements, folding, shaping, sizes, sources
from hlokit.torch.ops.graph import Operand, Size, TensorType, Value, current_graph, emit_many, quoted, region


def _function_name(count: int) -> str:
    return f"hlokit.guard.{count}"


def require(condition: Value, message: str, *numbers: Operand) -> None:
    """A run fails unless all of `condition` is true. `{0}`, `{1}` and so on in `message` stand for the integers."""
    holds = folding.reduce("minimum", elements.convert(condition, torch.bool), range(condition.rank))
    current_graph().guard_counts.add(len(numbers))
    attributes: dict[str, Any] = {"callee": f"@{_function_name(len(numbers))}", "hlokit.guard": quoted(message)}
    emit_many("func.call", holds, *map(sources.index, numbers), types=[], **attributes)


def require_in_range(indices: Value, size: Size, what: str, *, from_end: bool = False) -> None:
    """Each index must be less than `size`, and not negative unless it may count `from_end`."""
    indices = elements.convert(indices, torch.int64)
    least, most = (folding.reduce(name, indices, range(indices.rank)) for name in ("minimum", "maximum"))
    low, count = sources.index(-size if from_end else 0), sources.index(size)
    culprit = arithmetic.select(least < low, least, most)
    require((least >= low) & (most < count), f"index {{0}} is out of range for {what} of size {{1}}", culprit, count)


class _NamingPrinter(PythonPrinter):
    def __init__(self, names: Mapping[sympy.Basic, str]) -> None:
        super().__init__()
        self.names = names

    def _print_Symbol(self, symbol: sympy.Basic) -> str:
        return self.names.get(symbol, str(symbol))

    def _print_ToFloat(self, expression: sympy.Basic) -> str:
        return f"float({self._print(expression.args[0])})"


def spelled(expression: sympy.Basic) -> str:
    """As Python, with sizes under the names of the arguments that have them."""
    return str(_NamingPrinter(current_graph().size_names).doprint(expression))


def require_of_sizes(condition: sympy.Basic | bool, reason: str, advice: str = "") -> None:
    """Like `require`, for a condition on symbolic sizes. One that has been checked on the way here adds nothing."""
    checked = current_graph().checked_scopes
    condition = sympy.sympify(condition)
    if condition == sympy.true or any(condition in scope for scope in checked):
        return
    checked[-1].add(condition)
    symbols = sorted((symbol for symbol in condition.free_symbols if symbol.is_integer), key=spelled)
    found = " and ".join(f"{spelled(symbol)} is {{{position}}}" for position, symbol in enumerate(symbols))
    message = f"{reason} {spelled(condition)}{found and f', but {found}'}{advice and f'; {advice}'}"
    require(sizes.evaluate(condition), message, *symbols)


def require_equal(found: Value, expected: Size, what: str) -> None:
    found = elements.convert(shaping.reshape(found, ()), torch.int64)
    wanted = "{1}" if isinstance(expected, int) else f"{spelled(expected)}, which is {{1}}"
    require(arithmetic.equal(found, expected), f"{what} is {{0}}, but must be {wanted}", found, expected)


def declare_guard_functions() -> None:
    """Adds the empty functions that the guards call."""
    for count in sorted(current_graph().guard_counts):
        types = [TensorType((), torch.bool), *[TensorType((), torch.int64)] * count]
        emit_many(
            "func.func",
            types=[],
            regions=[region(types, lambda *_: [], "func.return")],
            sym_name=quoted(_function_name(count)),
            sym_visibility='"private"',
            function_type=f"({', '.join(each.mlir for each in types)}) -> ()",
        )
