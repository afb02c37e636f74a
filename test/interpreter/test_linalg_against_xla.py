"""The custom calls that JAX writes for linear algebra and for an approximate top k."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax

import hlokit

TOLERANCES = {"float32": 2e-4, "float64": 1e-10, "complex64": 2e-4, "complex128": 1e-10}


def matrices(seed, dtype, *shape):
    draw = np.random.default_rng(seed)
    values = draw.normal(size=shape)
    return (values + 1j * draw.normal(size=shape) if "complex" in dtype else values).astype(dtype)


@pytest.mark.parametrize("dtype", TOLERANCES)
def test_factorizations(compare_with_xla, dtype):
    def factor(square, tall):
        wide = tall.swapaxes(-1, -2)
        values, vectors = jnp.linalg.eigh(square)
        u, singular, vt = jnp.linalg.svd(tall, full_matrices=False)
        # A vector's sign or phase follows from the last bits, so only what does not depend on it is compared.
        return [
            lax.linalg.lu(wide),
            jnp.linalg.solve(square, tall[:, :4]),
            jnp.linalg.inv(square),
            jnp.linalg.det(square),
            jnp.linalg.qr(tall),
            jnp.linalg.qr(tall, mode="complete"),
            lax.linalg.qr(wide, pivoting=True),
            [values, abs(vectors), jnp.linalg.eigvalsh(square, UPLO="U", symmetrize_input=False)],
            [singular, u @ vt, abs(jnp.linalg.svd(wide)[0]), jnp.linalg.svd(wide, compute_uv=False)],
            lax.linalg.svd(tall, full_matrices=False, algorithm=lax.linalg.SvdAlgorithm.QR)[1],
        ]

    compare_with_xla(factor, matrices(0, dtype, 2, 4, 4), matrices(1, dtype, 2, 6, 3), tolerance=TOLERANCES[dtype])


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("shape", [(170, 150), (150, 150), (70, 200), (200, 70)])
def test_factors_of_matrices_that_lapack_takes_in_blocks(dtype, shape):
    x = matrices(0, dtype, *shape)
    with jax.enable_x64():
        text = jax.jit(lambda x: (jax.scipy.linalg.lu(x), jnp.linalg.qr(x))).lower(x).as_text()
    permutation, lower, upper, q, r = hlokit.parse(text).run(x)
    np.testing.assert_allclose(permutation @ lower @ upper, x, rtol=0, atol=500 * np.finfo(dtype).eps)
    np.testing.assert_allclose(q @ r, x, atol=1000 * np.finfo(dtype).eps)


@pytest.mark.parametrize("dtype", ["float64", "complex128"])
@pytest.mark.parametrize(("side", "columns"), [(48, 1), (49, 41), (230, 139)])
def test_cholesky_and_solves_across_blocks_and_wide_strips(dtype, side, columns):
    root, b = matrices(0, dtype, side, side), matrices(1, dtype, side, columns)
    a = root @ root.conj().T / side + np.eye(side)
    broken = a - np.diag(np.arange(side) == side - 1) * 99

    def solve(a, broken, b):
        lower = jnp.linalg.cholesky(a)
        return lower, jax.scipy.linalg.cho_solve((lower, True), b), jnp.linalg.cholesky(broken)

    with jax.enable_x64():
        lower, x, failed = hlokit.parse(jax.jit(solve).lower(a, broken, b).as_text()).run(a, broken, b)
    np.testing.assert_allclose(lower, np.linalg.cholesky(a), rtol=0, atol=1e-12)
    np.testing.assert_allclose(a @ x, b, rtol=0, atol=1e-12)
    assert np.isnan(failed[np.tril_indices(side)]).all()


@pytest.mark.parametrize("scale", [1e-280, 1e280])
def test_complex_matrices_whose_squares_are_out_of_range(scale):
    root, b = matrices(0, "complex128", 60, 60), matrices(1, "complex128", 60, 5)
    a = root @ root.conj().T / 60 + np.eye(60)

    def solve(a, b):
        return jnp.linalg.cholesky(a), jax.scipy.linalg.solve_triangular(a, b, lower=True)

    with jax.enable_x64():
        lower, x = hlokit.parse(jax.jit(solve).lower(a, b).as_text()).run(a * scale, b * scale)
    np.testing.assert_allclose(lower / scale**0.5, np.linalg.cholesky(a), rtol=0, atol=1e-12)
    np.testing.assert_allclose(np.tril(a) @ x, b, rtol=0, atol=1e-12)


def test_singular_empty_and_undefined_matrices(compare_with_xla):
    def factor(singular, undefined, none):
        return [
            jnp.linalg.det(singular),
            jnp.linalg.svd(undefined, compute_uv=False),
            jnp.isnan(jnp.linalg.eigvalsh(undefined)).any(-1),
            jnp.linalg.inv(none),
        ]

    undefined = np.stack([np.eye(3), np.full((3, 3), np.nan)]).astype("f4")
    compare_with_xla(factor, np.ones((3, 3), "f4"), undefined, np.ones((0, 2, 2), "f4"), tolerance=1e-6)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("@lapack_sgetrf_ffi(%a) : (A) -> (A, A)", "needs 1 operands and 3 results"),
        ("@lapack_sgeqrf_ffi(%v) : (V) -> (A, V)", "needs matrices of float32"),
        ("@lapack_sorgqr_ffi(%a, %v) : (A, V) -> (A)", "no more columns than rows"),
        ("@lapack_sorgqr_ffi(%a, %a) : (A, A) -> (A)", "a vector of float32 for each matrix"),
        ("@lapack_sgesdd_ffi(%a) : (A) -> (A)", "needs the option 'mode'"),
        ("@ApproxTopK(%a, %v) : (A, V) -> (A)", "needs a reduction_dim"),
        ("@ApproxTopK(%a, %v) {mhlo.backend_config = {reduction_dim = 0}} : (A, V) -> (A)", "compares two elements"),
    ],
)
def test_a_malformed_call_is_an_error(call, message):
    call = call.replace("(A", "(!A").replace(" A", " !A").replace("(V", "(!V").replace(" V", " !V")
    module = hlokit.parse(f"""!A = tensor<2x3xf32>
      !V = tensor<2xf32>
      func.func @main(%a: !A, %v: !V) {{ stablehlo.custom_call {call}\n return }}""")
    with pytest.raises(hlokit.Error, match=message):
        module.run(np.ones((2, 3), "f4"), np.ones(2, "f4"))


def test_approximate_top_k(compare_with_xla):
    def take(x):
        return [
            lax.approx_max_k(x, 4),
            lax.approx_min_k(x, 2, reduction_dimension=0),
            lax.approx_max_k(x, 3, aggregate_to_topk=False),
        ]

    compare_with_xla(take, matrices(2, "float32", 5, 700))
