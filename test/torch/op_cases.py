"""The table of ops. A case is a function of `a` [2, 3, 4], `b` [3, 4] and `i`, integers [3, 4] from 0 to 2."""

import math

import torch
import torch.ao.quantization.fx._decomposed
import torch.nn.functional as F

aten = torch.ops.aten


def image(a):
    """[2, 4, 5, 6], with few ties."""
    return (a.flatten().repeat(11)[:240] * torch.linspace(0.5, 1.5, 240).to(a.dtype)).reshape(2, 4, 5, 6)


def kernel(a, *shape):
    return a.flatten().repeat(10)[: math.prod(shape)].reshape(shape)


def nonzero(b):
    return torch.where(b == 0, torch.ones_like(b), b)


def unary(*names):
    return {name: lambda a, b, i, name=name: getattr(torch, name)(a) for name in names}


def binary(*names):
    return {name: lambda a, b, i, name=name: getattr(torch, name)(a, b) for name in names}


def with_scalar(scalar, *names):
    return {f"{name}_{scalar}": lambda a, b, i, name=name: getattr(aten, name).Scalar(a, scalar) for name in names}


COMPARISONS = ("eq", "ne", "lt", "le", "gt", "ge")

ELEMENTWISE = {
    **unary("abs", "acos", "acosh", "asin", "asinh", "atan", "atanh", "ceil", "cos", "cosh", "erf", "exp", "expm1"),
    **unary("floor", "isinf", "isnan", "log", "log10", "log1p", "log2", "logical_not", "neg", "reciprocal", "relu"),
    **unary("round", "rsqrt", "sigmoid", "sign", "sin", "sinh", "sqrt", "tan", "tanh", "trunc", "bitwise_not"),
    **unary("exp2", "erfc", "erfinv", "signbit", "angle", "isfinite", "nan_to_num"),
    **binary("add", "sub", "mul", "div", "atan2", "maximum", "minimum", "fmax", "fmin", "copysign", *COMPARISONS),
    **binary("logical_and", "logical_or", "logical_xor", "bitwise_and", "bitwise_or", "bitwise_xor"),
    **with_scalar(2, "add", "sub", "mul", "div", "fmod", "remainder", "bitwise_and", "bitwise_or", "bitwise_xor"),
    **with_scalar(-1.5, "add", "mul", "remainder", *COMPARISONS),
    "add_alpha": lambda a, b, i: torch.add(a, b, alpha=3),
    "mixed_types": lambda a, b, i: (a + i, a * b.double(), a + i[0, 0], a < i, torch.maximum(a, i.to(torch.int8))),
    "div_floor": lambda a, b, i: torch.div(a, nonzero(b), rounding_mode="floor"),
    "div_trunc": lambda a, b, i: (
        a.div(nonzero(b), rounding_mode="trunc"),
        aten.div.Scalar_mode(a, 2, rounding_mode="trunc"),
    ),
    "fmod": lambda a, b, i: torch.fmod(a, nonzero(b)),
    "remainder": lambda a, b, i: torch.remainder(a, nonzero(b)),
    "shifts": lambda a, b, i: (a << i.to(a.dtype), a >> 1),
    "pow": lambda a, b, i: (a ** i.to(a.dtype), 2 ** i.to(a.dtype), a**0, a**2, a**3, a**4),
    "pow_real": lambda a, b, i: (a**0.5, a**-0.5, a**-2.0, a**1.5),
    "where": lambda a, b, i: (torch.where(i > 0, a, b), torch.where(i > 0, a, 1.5), a.masked_fill(i > 0, 1)),
    "clamp": lambda a, b, i: (a.clamp(0, 2), a.clamp(min=0.5), a.clamp(b, i), a.clamp(max=b), F.hardtanh(a, 0, 1)),
    "convert": lambda a, b, i: (a.bool(), a.double(), a.half(), i.to(a.dtype), a.nan_to_num(0, 0, 0).int()),
    "gamma": lambda a, b, i: ((i + 0.5).lgamma(), i.digamma(), (i + 0.5).polygamma(1)),
    "gelu": lambda a, b, i: (F.gelu(a.nan_to_num(posinf=9, neginf=-9)), F.gelu(a, approximate="tanh")),
    "activations": lambda a, b, i: (F.elu(a, 0.7), F.selu(a), F.leaky_relu(a, 0.2), F.silu(a), F.softplus(a)),
}

LAYOUT = {
    "view": lambda a, b, i: (
        a.view(6, 4),
        a[None, :, None],
        a[:1].squeeze(0),
        a[:1, :1].squeeze((0, 1)),
        aten.alias(a),
    ),
    "permute": lambda a, b, i: (a.permute(2, 0, -2).clone(), b.t(), a.flip(0, -1)),
    "expand": lambda a, b, i: (b[:, :1].expand(2, -1, 5), b.repeat(2, 1, 3)),
    "cat": lambda a, b, i: (torch.cat([a, b[None], a[:0]]), torch.cat([b, i], -1), torch.cat([a.new_zeros(0), b])),
    "slice": lambda a, b, i: (a[:, 1:], a[..., -3:9:2], a[:, 5:], a[-1], a[:, -9:2], *a.split([1, 0, 3], -1)),
    "slice_scatter": lambda a, b, i: (a.slice_scatter(a[..., :2], 2, 1, 4, 2), a.slice_scatter(a[:, :1], 1, -1)),
    "select_scatter": lambda a, b, i: a.select_scatter(b, 0, -1),
    "diagonal": lambda a, b, i: (a.diagonal(1, 1, 2), a.diagonal(-1, -1, 0), b.diagonal_scatter(b[:, 0], 1), a.tril()),
    "as_strided": lambda a, b, i: (a.as_strided((3, 2), (5, 2), 1), a[1].t().as_strided((2, 2), (1, 3), 2)),
    "unfold": lambda a, b, i: a.unfold(1, 2, 1),
    "pad": lambda a, b, i: F.pad(a, (1, -1, 0, 2), value=1),
    "mirror_pad": lambda a, b, i: [F.pad(x, (1, 2) * (x.dim() - 2), "reflect") for x in (a, image(a), image(a)[None])],
    "edge_pad": lambda a, b, i: [F.pad(x, (1, 2) * (x.dim() - 2), "replicate") for x in (image(a), image(a)[None])],
    "fold": lambda a, b, i: F.fold(a.transpose(1, 2)[..., :2], (2, 3), 2),
    "resize": lambda a, b, i: a.clone().resize_(5, 2),
    "bits": lambda a, b, i: (a.view(torch.uint8), a.view(torch.int32)),
    "full": lambda a, b, i: (
        torch.full((2,), 3, dtype=a.dtype),
        torch.full_like(a, 1),
        a.clone().fill_(2),
        torch.eye(2),
    ),
    "empty": lambda a, b, i: (torch.empty(2).copy_(b[0, :2]), torch.empty_strided((3, 4), (1, 3)).copy_(b)),
    "arange": lambda a, b, i: (torch.arange(9, 1, -3, dtype=a.dtype), torch.arange(0.1, 1, 0.25), torch.arange(0)),
    "copy": lambda a, b, i: aten.copy(a, i),
}

INDEXING = {
    "index": lambda a, b, i: (a[:, i], a[:, i - 3, i], a[i[0] % 2, :, i[1]], a[..., i[0, 0:1]]),
    "index_put": lambda a, b, i: (b.index_put((i[:1, 0] - 3,), b[0]), b.index_put((i > 0,), b[0, 0])),
    "index_add": lambda a, b, i: (b.index_put((i[0], i[1]), b[0], accumulate=True), a.index_add(2, i[0], a)),
    "index_copy": lambda a, b, i: a.index_copy(1, i[0, :1], a[:, 2:]),
    "index_select": lambda a, b, i: (a.index_select(-1, i[0]), a.index_select(1, i[0, 0]), a.index_select(0, i[0, :0])),
    "take": lambda a, b, i: aten.take(a, i - 1),
    "embedding": lambda a, b, i: F.embedding(i, b),
    "embedding_backward": lambda a, b, i: aten.embedding_dense_backward(b, i[:, 0], 5, 1, False),
    "gather": lambda a, b, i: (b.gather(0, i[:2]), b.gather(-1, i[:, :1])),
    "scatter": lambda a, b, i: (b.scatter(1, i[:2, :1], a[0]), b.scatter(0, i, 1), b.scatter_add(0, i, a[0])),
    **{
        f"scatter_{how}": lambda a, b, i, how=how: [
            b.scatter_reduce(0, i, a[0], how, include_self=own) for own in (False, True)
        ]
        for how in ("sum", "prod", "mean", "amax", "amin")
    },
    "masked_scatter": lambda a, b, i: a.masked_scatter(i > 0, a.flip(0)),
    "search": lambda a, b, i: (torch.bucketize(a, i[0].cumsum(0)), torch.searchsorted(i.cumsum(1), i + 1, right=True)),
    **{
        f"bag_{mode}": lambda a, b, i, mode=mode: F.embedding_bag(
            i.flatten(), b, torch.tensor([0, 2, 2, 7]), mode=mode, padding_idx=1
        )
        for mode in ("sum", "mean", "max")
    },
}

REDUCTIONS = {
    "sum": lambda a, b, i: (a.sum(), a.sum((0, -1), keepdim=True), a[:0].sum(0), a[0, 0, 0].sum(0)),
    "sum_as": lambda a, b, i: a.sum(1, dtype=torch.float64),
    "prod": lambda a, b, i: (b[0].prod(), a.prod(1), a[:0].prod(0)),
    "mean": lambda a, b, i: (a.mean(), a.mean(-1), a[:0].mean(0)),
    "var": lambda a, b, i: (a.var(), a.var(1, correction=0), aten.var.dim(a, [0, 2]), a.std(1), *torch.var_mean(a, 2)),
    "extremes": lambda a, b, i: (
        a.amax(),
        a.amin((0, 1)),
        a.max(),
        *a.max(1),
        *a.min(-1, keepdim=True),
        *a[0, 0, 0].max(0),
    ),
    "positions": lambda a, b, i: (a.argmax(), a.argmin(1), a.argmax(keepdim=True)),
    "any": lambda a, b, i: (a.any(), a.any(1), a.any((0, 2)), aten.any.dims(a, []), a.all(0), a[:0].any()),
    "running": lambda a, b, i: (a.cumsum(1), a.cumprod(0), a[0, 0, 0].cumsum(0), *a.cummax(2)),
    "sort": lambda a, b, i: (a.sort().values, *a.sort(dim=1, descending=True, stable=True), a.kthvalue(2).values),
    "median": lambda a, b, i: (a.median(), a.median(2).values),
    "topk": lambda a, b, i: (a.topk(2).values, a.topk(1, 0, largest=False).values, a.topk(0).indices),
    "norm": lambda a, b, i: [torch.linalg.vector_norm(a, order, 1) for order in (0, 1, 2, 3, math.inf)],
    "softmax": lambda a, b, i: (a.softmax(1), a.log_softmax(-1), a[0, 0, 0].softmax(0)),
}


def convolution_gradients(a, weight, *settings):
    result = aten.convolution(image(a), weight, None, *settings)
    return result, *aten.convolution_backward(result / 8, image(a), weight, [result.shape[1]], *settings, [True] * 3)


def max_pool_gradient(a):
    pooled, positions = aten.max_pool2d_with_indices(image(a), [3], [2], [1])
    return aten.max_pool2d_with_indices_backward(pooled, image(a), [3], [2], [1], [1], False, positions)


def average_pool_gradient(a, *settings):
    pooled = aten.avg_pool2d(image(a), *settings)
    return pooled, aten.avg_pool2d_backward(pooled, image(a), *settings)


def layer_norm_gradients(a, b):
    result = aten.native_layer_norm(a, [3, 4], b, b, 1e-3)
    return *result, *aten.native_layer_norm_backward(a.flip(0), a, [3, 4], *result[1:], b, b, [True] * 3)


def group_norm_gradients(x, scale):
    result = aten.native_group_norm(x, scale, scale, 2, 4, 30, 2, 1e-3)
    return *result, *aten.native_group_norm_backward(x.flip(0), x, *result[1:], scale, 2, 4, 30, 2, [True] * 3)


def batch_norm_training(x, b):
    mean, variance = b[0].clone(), b[1].abs()
    return aten._native_batch_norm_legit(x, b[2], None, mean, variance, True, 0.25, 1e-3)[0], mean, variance


def requantized(x, scales, zeros):
    quantized, limits = torch.ops.quantized_decomposed, (-128, 127, torch.int8)
    whole, by_channel = (0.01, 3, *limits), (scales, zeros, 2, *limits)
    return (
        quantized.dequantize_per_tensor(quantized.quantize_per_tensor(x.float(), *whole), *whole),
        quantized.dequantize_per_channel(quantized.quantize_per_channel(x.float(), *by_channel), *by_channel),
    )


LAYERS = {
    "matmul": lambda a, b, i: (b @ b.t(), a @ b.t(), b @ a.mT, a @ b[0], b[0] @ a.mT, b[0] @ b[1], a[:, None] @ a.mT),
    "mm": lambda a, b, i: (b.mm(b.t()), a.bmm(a.mT), b[:, :0].mm(b[:0]), b.t().addmm(b.t(), b[:, :3], beta=2, alpha=3)),
    "linear": lambda a, b, i: (F.linear(a, b, b[:, 0]), torch.einsum("bij,kj->bki", a, b)),
    "distances": lambda a, b, i: (torch.cdist(a, b, 1.5), torch.cdist(a, b), F.pdist(a.flatten(0, 1), 1)),
    "convolution": lambda a, b, i: (
        F.conv1d(a, kernel(a, 2, 3, 2), b[0, :2], padding=1),
        F.conv3d(image(a)[None], kernel(a, 1, 2, 2, 2, 2)),
    ),
    "grouped": lambda a, b, i: convolution_gradients(
        a, kernel(a, 6, 2, 2, 3), [2, 2], [1, 0], [2, 1], False, [0, 0], 2
    ),
    "transposed": lambda a, b, i: convolution_gradients(
        a, kernel(a, 4, 3, 2, 3), [2, 1], [1, 0], [1, 2], True, [1, 1], 2
    ),
    "max_pool": lambda a, b, i: (
        *F.max_pool2d(image(a), 2, 2, 1, (1, 2), True, True),
        *F.max_pool3d(image(a), 2, return_indices=True),
    ),
    "max_pool_gradient": lambda a, b, i: max_pool_gradient(a),
    "avg_pool": lambda a, b, i: (F.avg_pool1d(a, 3, 2, 1, True), F.avg_pool3d(image(a), 2, divisor_override=3)),
    "avg_pool_gradient": lambda a, b, i: [
        average_pool_gradient(a, [3, 3], [2, 2], [1, 1], True, pad, None) for pad in (False, True)
    ],
    "adaptive": lambda a, b, i: (
        F.adaptive_avg_pool1d(a, 3),
        F.adaptive_avg_pool2d(image(a), (7, 3)),
        F.adaptive_avg_pool3d(image(a), 2),
    ),
    "adaptive_gradient": lambda a, b, i: aten._adaptive_avg_pool2d_backward(image(a)[..., :3, :4], image(a)),
    "adaptive_max": lambda a, b, i: F.adaptive_max_pool2d(image(a), (2, 4), return_indices=True),
    "resample": lambda a, b, i: [F.interpolate(image(a), (7, 4), mode=mode) for mode in ("nearest", "bilinear")],
    "antialias": lambda a, b, i: [
        F.interpolate(image(a), (7, 4), mode=mode, align_corners=corners, antialias=True)
        for mode, corners in (("bilinear", False), ("bicubic", False), ("bicubic", True))
    ],
    "bilinear": lambda a, b, i: F.bilinear(a, a[..., :3], a.mT, b[0, :2]),
    "quantize": lambda a, b, i: requantized(a, b[0].abs() / 50, i[0]),
    "grid_sample": lambda a, b, i: F.grid_sample(image(a), a.reshape(2, 3, 2, 2).tanh(), align_corners=False),
    "layer_norm": lambda a, b, i: (F.layer_norm(a, [4]), F.rms_norm(a, [4], b[0], 1e-3)),
    "layer_norm_gradients": lambda a, b, i: layer_norm_gradients(a, b),
    "group_norm": lambda a, b, i: group_norm_gradients(image(a), b[0]),
    "batch_norm": lambda a, b, i: (F.batch_norm(image(a), b[0], b[1].abs(), b[2]), F.instance_norm(image(a))),
    "batch_norm_training": lambda a, b, i: batch_norm_training(image(a), b),
    "dropout": lambda a, b, i: (*aten.native_dropout(a, 0.5, False), *aten.native_dropout(a, 1.0, True)),
    "attention": lambda a, b, i: [
        F.scaled_dot_product_attention(image(a), image(a)[:, :2, :4], image(a)[:, 2:, :4], enable_gqa=True, **how)
        for how in (
            {"is_causal": True},
            {"attn_mask": b[:1], "scale": 0.1},
            {"attn_mask": torch.ones(5, 4).tril(-1) > 0},
        )
    ],
    "fft": lambda a, b, i: (
        torch.fft.rfft2(a, norm="ortho"),
        torch.fft.irfftn(torch.fft.fft(a), (2, 5), (0, 2)),
        torch.fft.ifft(a, dim=0),
    ),
    "complex": lambda a, b, i: (
        torch.view_as_real(torch.polar(a, b) * torch.complex(b, a).conj()),
        torch.view_as_complex(b.view(6, 2)).abs(),
    ),
    "cholesky": lambda a, b, i: torch.linalg.solve_triangular(
        torch.linalg.cholesky(b @ b.t() + torch.eye(3)), a, upper=False
    ),
}

DATA_DEPENDENT = {
    "nonzero": lambda a, b, i: (a.nonzero(), (i > 5).nonzero()),
    "mask": lambda a, b, i: (a[:, i > 0], a.masked_select(i == 1).sum(), b.index_put((i > 0,), b[i > 0] * 2)),
    "item": lambda a, b, i: (a * b[0, 0].item(), torch.ones(i.sum().item() + 1)),
    "slice": lambda a, b, i: (a[:, : i[0, 0].item() - 2], a[:, i[0, 1].item() :], a[0, 0, 0].nonzero()),
    "counts": lambda a, b, i: (i.flatten().bincount(), b.repeat_interleave(i[0], 1), i.float().histc(3, 0, 2)),
}
