"""Loops, and the running totals that may need one."""

from collections.abc import Callable, Sequence

from hlokit.torch.ops import arithmetic, lookup, shaping, sources
from hlokit.torch.ops.folding import combiner, neutral, reduce_windows
from hlokit.torch.ops.graph import Value, emit_many, is_static, region


def loop(
    carried: Sequence[Value], condition: Callable[..., Value], body: Callable[..., Sequence[Value]]
) -> list[Value]:
    regions = [region(carried, condition), region(carried, body)]
    return emit_many("stablehlo.while", *carried, types=carried, regions=regions)


def running(name: str, x: Value, dim: int) -> Value:
    """Each element combined with all those before it along `dim`."""
    if x.rank == 0:
        return x
    length, start, ones = x.shape[dim], neutral(name, x.dtype), [1] * x.rank
    if is_static(length):
        size, padding = shaping.replaced(ones, dim, length), shaping.replaced([(0, 0)] * x.rank, dim, (length - 1, 0))
        return reduce_windows([x], [start], combiner(name, x.dtype), size, ones, padding, ones, x.shape)[0]

    # A window cannot have a dynamic size, so each step doubles the span that an element covers.
    def step(span: Value, total: Value) -> list[Value]:
        earlier = sources.iota([length]) - span
        exists = shaping.broadcast_in_dim(earlier >= 0, x.shape, [dim])
        addend = arithmetic.select(exists, lookup.gather(total, {dim: earlier}, dim), start)
        return [span * 2, arithmetic.binary(name, addend, total)]

    return loop([sources.index(1), x], lambda span, _: span < length, step)[1]
