"""Fixtures that run a program in the interpreter and in XLA, and compare the results."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import hlokit

QUICK_TO_COMPILE = {"xla_backend_optimization_level": 0}
if jax.__version_info__ < (0, 11):
    QUICK_TO_COMPILE["xla_cpu_use_fusion_emitters"] = False


def assert_same(actual, expected, tolerance):
    assert [(x.dtype, x.shape) for x in actual] == [(x.dtype, x.shape) for x in expected]
    for index, (got, want) in enumerate(zip(actual, expected, strict=True)):
        if jnp.issubdtype(want.dtype, jnp.inexact):
            got, want = got.astype(complex), want.astype(complex)
            np.testing.assert_allclose(got, want, rtol=tolerance, atol=tolerance, err_msg=f"result {index}")
        else:
            np.testing.assert_array_equal(got, want, err_msg=f"result {index}")


@pytest.fixture(autouse=True)
def without_shardy():
    """JAX would put attributes of that dialect on its calls of LAPACK."""
    before = jax.config.jax_use_shardy_partitioner
    jax.config.update("jax_use_shardy_partitioner", False)
    yield
    jax.config.update("jax_use_shardy_partitioner", before)


@pytest.fixture
def compare_with_xla():
    """For a JAX function. The interpreter gets the program that JAX writes for `platform`."""

    def compare(function, *arguments, tolerance=0.0, platform="cpu"):
        with jax.enable_x64():
            jitted = jax.jit(function, keep_unused=True, compiler_options=QUICK_TO_COMPILE)
            text = jitted.trace(*arguments).lower(lowering_platforms=(platform,)).as_text()
            expected = [np.asarray(x) for x in jax.tree.leaves(jitted(*arguments))]
        assert_same(hlokit.parse(text).run(*jax.tree.leaves(arguments)), expected, tolerance)

    return compare


@pytest.fixture
def compare_cases(compare_with_xla):
    """For pairs of a function and its arguments, which XLA compiles faster as one program."""

    def compare(cases, tolerance=0.0):
        functions, arguments = zip(*cases, strict=True)
        compare_with_xla(
            lambda *lists: [function(*arrays) for function, arrays in zip(functions, lists, strict=True)],
            *map(list, arguments),
            tolerance=tolerance,
        )

    return compare


@pytest.fixture
def compare_text():
    """For ops that JAX does not write."""

    def compare(text, *arguments, tolerance=0.0):
        module = hlokit.parse(text)
        assert_same(module.run(*arguments), module.run(*arguments, engine="xla"), tolerance)

    return compare
