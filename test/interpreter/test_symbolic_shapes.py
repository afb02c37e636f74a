"""One export with symbolic sizes gives, at each size, what JAX computes at that size."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import export, lax

import hlokit


def heavy_ops(x, state):
    rows, columns = x.shape
    positions = jnp.argsort(x[:, 0])
    image, kernel = x[None, None], x[None, None, :2, :3]
    return {
        "product": x @ x.T,
        "convolution": lax.conv_general_dilated(image, kernel, (2, 1), "SAME"),
        "gather": x[positions],
        "scatter": x.at[positions // 2].add(x),
        "pooling": lax.reduce_window(x, -np.inf, lax.max, (2, 2), (1, 2), "SAME"),
        "sums": jnp.cumsum(x, axis=1),
        "pair_sums": lax.reduce_window((x, -x), (0.0, 0.0), lambda a, b: (a[0] + b[0], a[1] + b[1]), (rows, 1)),
        "top": lax.top_k(x, columns - 1),
        "fft": jnp.fft.rfft(x[:, :4]),
        "cholesky": jnp.linalg.cholesky(x @ x.T + jnp.eye(rows)),
        "solve": jnp.linalg.solve(x @ x.T + jnp.eye(rows), x),
        "singular": jnp.linalg.svd(x, compute_uv=False),
        "approximate_top": lax.approx_max_k(x, columns - 1),
        "bits": lax.rng_bit_generator(state, x.shape),
        "erf": lax.erf(x),
    }


def test_heavy_ops():
    state = np.arange(4, dtype=np.uint32)
    symbolic = jax.ShapeDtypeStruct(export.symbolic_shape("r, c", constraints=["r >= 2", "c >= 4"]), np.float32)
    module = hlokit.parse(export.export(jax.jit(heavy_ops))(symbolic, state).mlir_module())
    for shape in [(2, 4), (7, 9)]:
        x = np.random.default_rng(0).standard_normal(shape, np.float32)
        expected = jax.tree.leaves(jax.jit(heavy_ops)(x, state))
        for got, want in zip(module.run(x, state), expected, strict=True):
            assert got.dtype == want.dtype
            np.testing.assert_allclose(got, want, rtol=0, atol=1e-4)
