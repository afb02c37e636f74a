"""`Module.run`: arrays, kernels, threads, signals and the XLA engine."""

import gc
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import jax
import ml_dtypes
import numpy as np
import pytest

import hlokit

ROOT = Path(__file__).resolve().parents[2]
ENGINES = pytest.mark.parametrize("engine", ["interpreter", "xla"])


def function(type, *lines, rest=""):
    """The lines take %x to %y."""
    body = "\n".join(lines).replace("TYPE", type)
    return hlokit.parse(f"func.func @main(%x: {type}) -> {type} {{\n{body}\nreturn %y : {type} }}{rest}")


def doubling(type):
    return function(type, "%y = stablehlo.add %x, %x : TYPE")


def calling(type, attributes=""):
    return function(type, f"%y = stablehlo.custom_call @mine(%x) {{{attributes}}} : (TYPE) -> TYPE")


@ENGINES
@pytest.mark.parametrize(
    ("dtype", "element"),
    [
        (np.float64, "f64"),
        (np.uint64, "ui64"),
        (np.float16, "f16"),
        (np.complex64, "complex<f32>"),
        (ml_dtypes.bfloat16, "bf16"),
        (ml_dtypes.float8_e4m3fn, "f8E4M3FN"),
        (ml_dtypes.int4, "i4"),
    ],
)
def test_types_are_kept(engine, dtype, element):
    (result,) = doubling(f"tensor<3x{element}>").run(np.array([0, 1, 3], dtype), engine=engine)
    assert result.dtype == dtype and result.tolist() == [0, 2, 6] and result.flags.writeable


def test_arrays_may_have_any_layout():
    module, rng = doubling("tensor<?x?xf32>"), np.random.default_rng(0)
    base = rng.random((6, 8), np.float32)
    misaligned = np.frombuffer(b"\0" + base.tobytes(), np.float32, offset=1).reshape(6, 8)
    views = [base.T, base.astype(">f4"), np.broadcast_to(base[0], (3, 8)), base[:0], misaligned]
    views += [base[:: rng.choice([-2, -1, 1, 3]), rng.integers(8) :: rng.choice([-3, -1, 2])] for _ in range(20)]
    for view in views:
        np.testing.assert_array_equal(module.run(view)[0], view * 2)


def test_inputs_are_not_copied_and_results_are_their_own():
    array, seen = np.arange(4, dtype=np.float32), []
    (result,) = calling("tensor<4xf32>").run(array, custom_calls={"mine": lambda x: seen.append(x) or x})
    gc.collect()
    assert np.shares_memory(seen[0], array) and not seen[0].flags.writeable
    assert not np.shares_memory(result, array) and result.tolist() == [0, 1, 2, 3]


def test_a_constant_that_a_kernel_keeps_outlives_its_module():
    values, seen = list(range(100_000)), []
    lines = f"%c = stablehlo.constant dense<{values}> : tensor<100000xi64>", "%y = stablehlo.negate %x : TYPE"
    module = function(
        "tensor<f32>", *lines, "stablehlo.custom_call @keep(%c) {has_side_effect = true} : (tensor<100000xi64>) -> ()"
    )
    module.run(1, custom_calls={"keep": seen.append})
    del module
    gc.collect()
    assert seen[0].tolist() == values


@ENGINES
def test_numbers_and_lists_take_the_type_of_the_argument(engine):
    assert doubling("tensor<f32>").run(1.5, engine=engine) == [3]
    assert doubling("tensor<2xi8>").run([1, 2], engine=engine)[0].tolist() == [2, 4]


@ENGINES
@pytest.mark.parametrize("value", [np.zeros(2), np.zeros(3, "i1"), [1.5, 2], [1, 300], ["a", "b"], [[1], 2], None])
def test_a_wrong_input_is_named(engine, value):
    with pytest.raises(hlokit.Error, match="argument 0"):
        doubling("tensor<2xi8>").run(value, engine=engine)


@ENGINES
def test_the_number_of_inputs_must_fit(engine):
    with pytest.raises(hlokit.Error, match=r"1 argument.*2"):
        doubling("tensor<f32>").run(1, 2, engine=engine)


def test_a_kernel_replaces_a_decomposition():
    module = function(
        "tensor<f32>",
        '%y = stablehlo.composite "a.scale" %x {decomposition = @f, composite_attributes = {by = 3}} : (TYPE) -> TYPE',
        rest="func.func private @f(%x: tensor<f32>) -> tensor<f32> { return %x : tensor<f32> }",
    )
    assert module.run(2, composites={"a.scale": lambda x, by: x * by}) == [6]
    assert module.run(2) == [2]


@pytest.mark.parametrize(
    ("attributes", "expected"),
    [
        ('backend_config = "raw"', {"backend_config": b"raw"}),
        ("api_version = 4 : i32, backend_config = {n = -1, y = 0.5 : f32}", {"n": -1, "y": 0.5}),
    ],
)
def test_a_custom_call_gets_its_configuration(attributes, expected):
    seen = {}
    calling("tensor<f32>", attributes).run(1, custom_calls={"mine": lambda x, **given: seen.update(given) or x})
    assert seen == expected


def test_a_fault_in_a_kernel_is_located_and_keeps_its_cause():
    with pytest.raises(hlokit.Error, match=r"<string>:2:6: error: .*ZeroDivisionError") as caught:
        calling("tensor<f32>").run(1, custom_calls={"mine": lambda x: 1 / 0})
    assert isinstance(caught.value.__cause__, ZeroDivisionError)
    for wrong in (np.zeros(3, "f4"), np.zeros((), "f8"), (), "text"):
        with pytest.raises(hlokit.Error, match="<string>:2:6: error"):
            calling("tensor<f32>").run(1, custom_calls={"mine": lambda x, wrong=wrong: wrong})


def test_an_endless_run_lets_other_threads_work_and_stops_at_ctrl_c():
    module = function(
        "tensor<i1>",
        "%y = stablehlo.while(%i = %x) : TYPE cond { stablehlo.return %i : TYPE } do { stablehlo.return %i : TYPE }",
    )
    assert module.run(False) == [False]
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        threading.Timer(0.1, signal.raise_signal, [signal.SIGINT]).start()
        module.run(True)
    signal.signal(signal.SIGINT, previous)
    assert module.run(False) == [False]


def test_threads_run_one_module_at_once():
    module = doubling("tensor<100000xi32>")
    with ThreadPoolExecutor(4) as pool:
        sums = pool.map(lambda n: module.run(np.full(100_000, n, "i4"))[0].sum(), range(32))
    assert list(sums) == [200_000 * n for n in range(32)]


def test_the_memory_limit_applies():
    with pytest.raises(hlokit.Error, match="memory"):
        doubling("tensor<1000000xf32>").run(np.zeros(1_000_000, "f4"), memory_limit=1 << 20)


def test_xla_takes_dynamic_shapes_and_any_function_name():
    shape = jax.ShapeDtypeStruct(jax.export.symbolic_shape("n, 2"), np.float32)
    polymorphic = hlokit.parse(jax.export.export(jax.jit(lambda x: x + x.sum(0)))(shape).mlir_module())
    for rows in (1, 3):
        assert polymorphic.run(np.ones((rows, 2), "f4"), engine="xla")[0].tolist() == [[rows + 1] * 2] * rows
    assert hlokit.parse(doubling("tensor<f32>").text().replace("@main", "@f")).run(2, engine="xla") == [4]


def test_xla_faults_raise_an_error():
    with pytest.raises(hlokit.Error, match="mine"):
        calling("tensor<f32>").run(1, engine="xla")
