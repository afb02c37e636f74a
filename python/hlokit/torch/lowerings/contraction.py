"""Matrix products, distances and matrix factorizations."""

import torch

from hlokit.torch import ops
from hlokit.torch.lowerings.indexing import count_up_to
from hlokit.torch.lowerings.reduction import norm
from hlokit.torch.lowerings.registry import aten, register_lowering
from hlokit.torch.ops import Operand, TensorType, Value


def batched_dot(a: Value, b: Value, b_dim: int) -> Value:
    """Contracts the last dimension of `a` with dimension -1 or -2 of `b`; all but the last two of each broadcast."""
    batch = ops.broadcast_shapes(a.shape[:-2], b.shape[:-2])
    a, b = (ops.broadcast_to(x, [*batch, *x.shape[-2:]]) for x in (a, b))
    return ops.dot(a, b, a.rank - 1, b.rank + b_dim, len(batch))


@register_lowering(aten.matmul, aten.mm, aten.bmm, aten.mv, aten.dot, aten._int_mm)
def matmul(out: TensorType, a: Value, b: Value, *_: object) -> Value:
    a, b = ops.convert(a, out.dtype), ops.convert(b, out.dtype)
    if a.rank == 1 or b.rank <= 2:
        return ops.dot(a, b, a.rank - 1, max(b.rank - 2, 0))
    return batched_dot(a, b, -2)


@register_lowering(aten.linear)
def linear(out: TensorType, x: Value, weight: Value, bias: Value | None) -> Value:
    product = ops.dot(ops.convert(x, out.dtype), ops.convert(weight, out.dtype), x.rank - 1, weight.rank - 1)
    return product if bias is None else product + bias


@register_lowering(aten.addmm.default, aten.addmv.default, aten.baddbmm.default)
def add_product(out: TensorType, addend: Value, a: Value, b: Value, beta: Operand, alpha: Operand) -> Value:
    product = ops.scaled(matmul(out, a, b), alpha)
    return product if beta == 0 else product + ops.scaled(addend, beta)


@register_lowering(aten.bilinear)
def bilinear(out: TensorType, a: Value, b: Value, weight: Value, bias: Value | None) -> Value:
    product = ops.dot(ops.dot(a, weight, a.rank - 1, 1), b, a.rank, b.rank - 1, a.rank - 1)
    return product if bias is None else product + bias


@register_lowering(aten._grouped_mm, "transformers.grouped_mm_fallback.default")
def grouped_matmul(
    out: TensorType, rows: Value, matrices: Value, ends: Value | None, bias: Value | None = None, *_: object
) -> Value:
    """A mixture of experts. Group sizes depend on data, so each row meets every matrix and keeps its own product."""
    if bias is not None or matrices.rank != 3 or (rows.rank == 2) == (ends is None):
        raise NotImplementedError("only a stack of matrices with no bias is supported")
    if ends is None:
        return matmul(out, rows, matrices)
    row = ops.iota(rows.shape[:1])
    group = count_up_to(ends, row, True)
    products = ops.gather(ops.dot(rows, matrices, 1, 1), {0: row, 1: group})
    return ops.select(ops.spread(group < matrices.shape[0], out, [1]), products, 0)


@register_lowering(aten._cdist_forward)
def distances(out: TensorType, a: Value, b: Value, order: float, *_: object) -> Value:
    rows = ops.reshape(ops.widen(a), [*a.shape[:-1], 1, a.shape[-1]])
    columns = ops.reshape(ops.widen(b), [*b.shape[:-2], 1, *b.shape[-2:]])
    return norm(rows - columns, order, [out.rank])


@register_lowering(aten._pdist_forward)
def pair_distances(out: TensorType, x: Value, order: float) -> Value:
    count = x.shape[0]
    # Row i's pairs start at i * (2n - i - 1) / 2; solving that for i finds each pair's row.
    pair, middle = ops.iota(out.shape), ops.full((), count, torch.float64) - 0.5
    root = ops.unary("sqrt", middle * middle - ops.convert(pair, torch.float64) * 2 - 1)
    first = ops.convert(middle - root, torch.int64)
    second = pair - first * ops.binary("subtract", 2 * count - 1, first) / 2 + first + 1
    x = ops.widen(x)
    return norm(ops.gather(x, {0: first}) - ops.gather(x, {0: second}), order, [1])


@register_lowering(aten.linalg_cholesky_ex)
def cholesky(out: list[TensorType], x: Value, upper: bool, *_: object) -> list[Value]:
    factor = ops.emit("stablehlo.cholesky", x, lower=not upper)
    row, column = ops.iota(x.shape[-2:], 0), ops.iota(x.shape[-2:], 1)
    factor = ops.select(row <= column if upper else row >= column, factor, 0)
    # The second result is the order of the first leading minor that is not positive definite, or 0.
    pivots = ops.unary("real", factor) if x.dtype.is_complex else factor
    beyond = x.shape[-1] + 1
    orders = ops.select(ops.equal(row, column) & ~(pivots > 0), row + 1, beyond)
    first = ops.reduce("minimum", orders, [x.rank - 2, x.rank - 1])
    return [factor, ops.select(first < beyond, first, 0)]


@register_lowering(aten.linalg_solve_triangular)
def solve_triangular(out: TensorType, a: Value, b: Value, upper: bool, left: bool, unit_diagonal: bool) -> Value:
    return ops.emit(
        "stablehlo.triangular_solve",
        ops.broadcast_to(a, [*out.shape[:-2], *a.shape[-2:]]),
        ops.broadcast_to(b, out.shape),
        shape=out.shape,
        left_side=left,
        lower=not upper,
        unit_diagonal=unit_diagonal,
        transpose_a="#stablehlo<transpose NO_TRANSPOSE>",
    )
