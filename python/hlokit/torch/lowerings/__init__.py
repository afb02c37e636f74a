"""Lowerings of ATen ops, a file to a family. Importing one registers its ops."""

from hlokit.torch.lowerings import (  # noqa: F401
    activations,
    attention,
    binary,
    contraction,
    control_flow,
    convolution,
    creation,
    fourier,
    indexing,
    layout,
    normalization,
    packed,
    pooling,
    quantization,
    reduction,
    resampling,
    unary,
)
