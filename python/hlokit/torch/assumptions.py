"""Turns what `torch.export` assumed about the sizes of the inputs into guards at the start of the program."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import sympy
import torch
from torch.export._unlift import _ok_to_generate_guards_fn
from torch.export.exported_program import _get_shape_env

from hlokit._core import Error
from hlokit.torch import ops
from hlokit.torch.ops import Size, TensorType, Value, guards, sizes
from hlokit.torch.ops.graph import current_graph, simplified
from hlokit.torch.small_sizes import untraced_branches

_REASON = "the export holds only if"
_SMALL_SIZES = "PyTorch traces as if no size were 0 or 1, so to allow those, declare it with torch.export.Dim(name)"


def prepare_sizes(exported: torch.export.ExportedProgram) -> None:
    """Readies a program from `torch.export.load` for decomposing, which is where its guards become symbolic again."""
    environment = _get_shape_env(exported.graph_module)
    if environment is None:
        return
    # Loading puts derived sizes such as `2*n` among the symbols, and PyTorch then trips over them.
    for derived in [size for size in environment.var_to_range if not size.is_Symbol]:
        del environment.var_to_range[derived]
    if (
        exported._guards_code
        and not environment.guards
        and not (exported.example_inputs and _ok_to_generate_guards_fn())
    ):
        raise Error(
            f"PyTorch cannot restore this program's guards, such as {exported._guards_code[0]};"
            " keep its example_inputs when you save it, or convert it in the process that exports it"
        )


@dataclass(frozen=True)
class _InputSize:
    name: str
    size: Size
    read: Callable[[], Value]


def _input_sizes(inputs: Mapping[str, tuple[Value, Any]]) -> Iterator[_InputSize]:
    for name, (value, expected) in inputs.items():
        if not isinstance(expected, TensorType):
            if value.dtype == torch.int64:
                yield _InputSize(name, expected, partial(ops.index, value))
            continue
        for dim, size in enumerate(expected.shape):
            if not ops.is_static(size):
                yield _InputSize(f"{name}.shape[{dim}]", size, partial(sizes.dimension, value, dim))


def guard_inputs(
    inputs: Mapping[str, tuple[Value, Any]], ranges: Mapping[sympy.Expr, Any], traced: torch.fx.GraphModule
) -> None:
    """`inputs` has each argument's value, and its type or the size that it stands for. This binds their sizes."""
    found = sorted(_input_sizes(inputs), key=lambda each: sympy.count_ops(each.size))
    for each in found:
        _bind_or_compare(each)
    environment = _get_shape_env(traced)
    if environment is None:
        return
    of_inputs = {each.size for each in found if not ops.is_static(each.size)}
    for size, bounds in ranges.items():
        if (size := environment.replace(size)) in of_inputs:
            _guard_range(size, bounds, is_dimension=any(each.size == size and ".shape[" in each.name for each in found))
    for guard in environment.guards:
        condition = environment.replace(guard.expr)
        # The other symbols are strides, or belong to the branches of a `cond`.
        if sizes.is_known(condition):
            try:
                guards.require_of_sizes(condition, _REASON)
            except NotImplementedError as reason:
                raise Error(f"cannot export the guard {condition}: {reason}") from None


def guard_untraced_branches(original: torch.export.ExportedProgram) -> None:
    for branch in untraced_branches(original):
        if sizes.is_known(branch.size):
            name = guards.spelled(branch.size)
            guards.require(
                ops.not_equal(ops.index(branch.size), branch.value),
                f"{name} is {branch.value}, for which PyTorch did not trace the model's test `{branch.condition}`;"
                " export that size on its own",
            )


def _bind_or_compare(each: _InputSize) -> None:
    """The first input to have a size defines it, and the others must agree."""
    if sizes.can_evaluate(each.size):
        guards.require_equal(each.read(), each.size, each.name)
        return
    sizes.bind(each.size, each.read)
    current_graph().size_names[each.size] = each.name
    offset, factor, _ = sizes.linear_parts(each.size) or (0, 1, None)
    if factor != 1:
        wanted = f"a multiple of {factor}" + (f" plus {offset}" if offset else "")
        is_whole = ops.equal(ops.binary("remainder", each.read() - offset, factor), 0)
        guards.require(is_whole, f"{each.name} is {{0}}, but must be {wanted}", each.read())


def _guard_range(size: sympy.Expr, bounds: Any, is_dimension: bool) -> None:
    name, value = current_graph().size_names.get(size) or guards.spelled(size), ops.index(size)
    low, high = simplified(bounds.lower), simplified(bounds.upper)
    # SymPy takes sizes to be positive, so these conditions must not pass through it.
    if isinstance(low, int) and (low > 0 or not is_dimension):
        advice = f"; {_SMALL_SIZES}" if low == 2 else ""
        guards.require(value >= low, f"{_REASON} {name} >= {low}, but it is {{0}}{advice}", value)
    if isinstance(high, int):
        guards.require(value <= high, f"{_REASON} {name} <= {high}, but it is {{0}}", value)
    current_graph().checked_scopes[-1] |= {size >= low, size <= high, size > low - 1, size < high + 1}
