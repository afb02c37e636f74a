"""Convolutions and their gradients."""

from collections.abc import Sequence

from hlokit.torch import ops
from hlokit.torch.lowerings.registry import aten, register_lowering
from hlokit.torch.ops import Shape, TensorType, Value
from hlokit.torch.ops.folding import padding_attribute
from hlokit.torch.ops.graph import tensor_type

Numbers = Sequence[int]


def per_dimension(numbers: Numbers, count: int) -> list[int]:
    """PyTorch lets one number stand for all spatial dimensions."""
    return list(numbers) * count if len(numbers) == 1 else list(numbers)


def _convolve(
    x: Value,
    kernel: Value,
    layouts: tuple[str, str],
    shape: Shape,
    padding: Sequence[Numbers],
    feature_group_count: int = 1,
    batch_group_count: int = 1,
    **window: list[int],
) -> Value:
    """`layouts` orders the two leading dimensions of `x` and the result, and of `kernel`."""
    if not ops.is_static(*(amount for amounts in (*padding, *window.values()) for amount in amounts)):
        raise NotImplementedError("the stride, padding and dilation cannot be dynamic")
    spatial = "".join(f", {dim}" for dim in range(x.rank - 2))
    data, weights = (f"[{layout}{spatial}]" for layout in layouts)
    return ops.emit(
        "stablehlo.convolution",
        x,
        ops.convert(kernel, x.dtype),
        result=tensor_type(shape, x.dtype),
        dimension_numbers=f"#stablehlo.conv<{data}x{weights}->{data}>",
        padding=padding_attribute(padding),
        feature_group_count=feature_group_count,
        batch_group_count=batch_group_count,
        **window,  # type: ignore[arg-type]
    )


def _swap_channels(weight: Value, groups: int) -> Value:
    """Turns [groups * in, out, ...] into [in, groups * out, ...]."""
    if groups == 1:
        return weight
    inputs, outputs, *size = weight.shape
    grouped = ops.reshape(weight, [groups, inputs // groups, outputs, *size])
    swapped = ops.transpose(grouped, [1, 0, *range(2, grouped.rank)])
    return ops.reshape(swapped, [inputs // groups, groups * outputs, *size])


@register_lowering(aten.convolution)
def convolution(
    out: TensorType,
    x: Value,
    weight: Value,
    bias: Value | None,
    stride: Numbers,
    padding: Numbers,
    dilation: Numbers,
    transposed: bool,
    output_padding: Shape,
    groups: int,
) -> Value:
    stride, padding, dilation, output_padding = (
        per_dimension(numbers, x.rank - 2) for numbers in (stride, padding, dilation, output_padding)
    )
    if transposed:
        kernel = ops.reverse(_swap_channels(weight, groups), range(2, x.rank))
        margins = [(size - 1) * step - pad for size, step, pad in zip(weight.shape[2:], dilation, padding, strict=True)]
        edges = [(margin, margin + extra) for margin, extra in zip(margins, output_padding, strict=True)]
        result = _convolve(
            x, kernel, ("b, f", "i, o"), out.shape, edges, groups, lhs_dilation=stride, rhs_dilation=dilation
        )
    else:
        edges = [(pad, pad) for pad in padding]
        result = _convolve(
            x, weight, ("b, f", "o, i"), out.shape, edges, groups, window_strides=stride, rhs_dilation=dilation
        )
    return result if bias is None else result + ops.broadcast_in_dim(bias, out.shape, [1])


@register_lowering(aten.convolution_backward)
def convolution_backward(
    out: list[TensorType | None],
    grad: Value,
    x: Value,
    weight: Value,
    bias_shape: Shape | None,
    stride: Numbers,
    padding: Numbers,
    dilation: Numbers,
    transposed: bool,
    output_padding: Numbers,
    groups: int,
    *_: object,
) -> list[Value]:
    """Gradients that were not asked for are dead code, and go with it."""
    stride, padding, dilation = (per_dimension(numbers, x.rank - 2) for numbers in (stride, padding, dilation))
    large, small = (grad, x) if transposed else (x, grad)
    unread = [
        size + 2 * pad - (count - 1) * step - (kernel - 1) * spacing - 1
        for size, count, kernel, step, pad, spacing in zip(
            large.shape[2:], small.shape[2:], weight.shape[2:], stride, padding, dilation, strict=True
        )
    ]
    nothing = [0] * len(unread)
    if transposed:
        source = ops.pad(grad, 0, [0, 0, *nothing], [0, 0, *(-extra for extra in _beyond(unread, stride))])
        x_grad = convolution(x, source, weight, None, stride, padding, dilation, False, nothing, groups)
    else:
        x_grad = convolution(x, grad, weight, None, stride, padding, dilation, True, unread, groups)
    edges = [(pad, pad - extra) for pad, extra in zip(padding, unread, strict=True)]
    weight_grad = _convolve(
        large, small, ("f, b", "i, o"), weight.shape, edges, 1, groups, window_strides=dilation, rhs_dilation=stride
    )
    bias_grad = ops.reduce("add", ops.widen(grad), ops.without(range(x.rank), [1]))
    return [x_grad, weight_grad, bias_grad]


def _beyond(unread: Numbers, stride: Numbers) -> list[int]:
    """The part of an output padding that would make room for a further window."""
    return [extra - extra % step for extra, step in zip(unread, stride, strict=True)]
