"""Products with weights of 8 or 4 bits, as PyTorch's CPU kernels store them."""

from functools import cache

import torch

from hlokit.torch import ops
from hlokit.torch.lowerings.quantization import dequantize_rows
from hlokit.torch.lowerings.registry import aten, register_lowering
from hlokit.torch.ops import TensorType, Value


@register_lowering(aten._weight_int8pack_mm.default)
def int8_product(out: TensorType, x: Value, weight: Value, scales: Value) -> Value:
    x = ops.widen(x)
    return ops.dot(x, dequantize_rows(weight, x.dtype, scales), 1, 1)


@cache
def _packing() -> tuple[int, bool]:
    """How many rows form a block, and whether a byte holds rows half a block apart, or else neighbours.

    That depends on the processor's vector width, so this asks PyTorch where it puts two elements.
    """

    def byte_of(row: int, column: int) -> int:
        weight = torch.zeros(128, 2, dtype=torch.int32, device="cpu")
        weight[row, column] = 1
        return int(aten._convert_weight_to_int4pack_for_cpu(weight, 1).flatten().nonzero())

    return 2 * byte_of(0, 1), byte_of(1, 0) == 1


def _unpack_blocks(packed: Value, rows: int, columns: int, is_split: bool) -> Value:
    """Each block is stored column by column, with two of its rows in a byte."""
    count = packed.shape[0] * 2 // (rows * columns)
    packed = ops.reshape(packed, [count, columns, 1, rows // 2] if is_split else [count, columns, rows // 2, 1])
    halves = ops.concatenate([packed & 15, ops.binary("shift_right_logical", packed, 4)], 2 if is_split else 3)
    return ops.reshape(ops.transpose(ops.reshape(halves, [count, columns, rows]), [0, 2, 1]), [count * rows, columns])


def _unpack(packed: Value) -> Value:
    (block, is_split), flat = _packing(), ops.flatten(packed)
    rows, columns = packed.shape[0], packed.shape[1] * 2
    whole = (rows - rows % block) * columns // 2
    parts = [_unpack_blocks(ops.narrow(flat, 0, 0, whole), block, columns, is_split)] if whole else []
    if rows % block:
        parts.append(_unpack_blocks(ops.narrow(flat, 0, whole, flat.shape[0] - whole), rows % block, columns, False))
    return ops.concatenate(parts, 0)


@register_lowering(aten._weight_int4pack_mm_for_cpu.default)
def int4_product(out: TensorType, x: Value, packed: Value, group_size: int, scales_and_zeros: Value) -> Value:
    if not ops.is_static(*packed.shape):
        raise NotImplementedError("the packed weight's shape cannot be dynamic")
    x, (groups, rows, _) = ops.widen(x), scales_and_zeros.shape
    steps = ops.reshape(ops.convert(_unpack(packed), torch.int8) - 8, [rows * groups, group_size])
    scales, offsets = (
        ops.reshape(ops.transpose(ops.narrow(scales_and_zeros, 2, part, 1), [1, 0, 2]), [rows * groups, 1])
        for part in (0, 1)
    )
    weight = dequantize_rows(steps, x.dtype, scales) + offsets
    return ops.dot(x, ops.reshape(weight, [rows, groups * group_size]), 1, 1)
