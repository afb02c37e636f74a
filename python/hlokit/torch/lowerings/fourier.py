"""Fourier transforms, one dimension at a time, since StableHLO transforms at most the last three."""

from hlokit.torch import ops
from hlokit.torch.lowerings.registry import aten, register_lowering
from hlokit.torch.ops import Shape, Size, TensorType, Value, sizes


def _transform(x: Value, kind: str, dim: int, length: Size) -> Value:
    if not ops.is_static(length):
        raise NotImplementedError("the length of a transform cannot be dynamic")
    swap = ops.replaced(ops.replaced(range(x.rank), dim, x.rank - 1), x.rank - 1, dim)
    result = ops.emit(
        "stablehlo.fft", ops.transpose(x, swap), fft_type=f"#stablehlo<fft_type {kind}>", fft_length=[length]
    )
    return ops.transpose(result, swap)


def _transform_all(x: Value, kind: str, dims: list[int]) -> Value:
    for dim in dims:
        x = _transform(x, kind, dim, x.shape[dim])
    return x


def _normalized(x: Value, shape: Shape, dims: list[int], normalization: int, is_inverse: bool) -> Value:
    """PyTorch divides by the count to the power 0, 1/2 or 1; StableHLO's inverse has divided by it already."""
    return ops.scaled(x, sizes.product(shape[dim] for dim in dims) ** (is_inverse - normalization / 2))


@register_lowering(aten._fft_c2c)
def complex_to_complex(out: TensorType, x: Value, dims: list[int], normalization: int, forward: bool) -> Value:
    return _normalized(_transform_all(x, "FFT" if forward else "IFFT", dims), x.shape, dims, normalization, not forward)


@register_lowering(aten._fft_r2c)
def real_to_complex(out: TensorType, x: Value, dims: list[int], normalization: int, one_sided: bool) -> Value:
    if not one_sided:
        return complex_to_complex(out, ops.convert(x, out.dtype), dims, normalization, True)
    result = _transform_all(_transform(x, "RFFT", dims[-1], x.shape[dims[-1]]), "FFT", dims[:-1])
    return _normalized(result, x.shape, dims, normalization, False)


@register_lowering(aten._fft_c2r)
def complex_to_real(out: TensorType, x: Value, dims: list[int], normalization: int, length: Size) -> Value:
    half = ops.narrow(x, dims[-1], 0, length // 2 + 1)
    result = _transform(_transform_all(half, "IFFT", dims[:-1]), "IRFFT", dims[-1], length)
    return _normalized(result, out.shape, dims, normalization, True)
