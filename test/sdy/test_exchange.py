"""Sends programs with shardings both ways between hlokit and jaxlib."""

import io
import re
from pathlib import Path

import jax
import numpy as np
import pytest
from jax.interpreters import mlir
from jaxlib.mlir import ir
from jaxlib.mlir.dialects import stablehlo

import hlokit

HERE = Path(__file__).parent
# The oldest jaxlib that is tested has no reductions but sums, and wants a sharding beside each trace.
TEXT = re.sub(
    r"(?s)  func.func @extremes.*?\n  }\n| \{sdy.propagation_edges.*?]>}", "", (HERE / "syntax.mlir").read_text()
)


@pytest.fixture(scope="module")
def context():
    context = mlir.make_ir_context()
    # jaxlib loads the quant dialect only when it first converts an artifact.
    stablehlo.deserialize_portable_artifact(context, hlokit.parse("module {}").serialize())
    return context


def test_text(context):
    theirs = str(ir.Module.parse(TEXT, context))
    for generic in (False, True):
        assert str(ir.Module.parse(hlokit.parse(TEXT).text(generic=generic), context)) == theirs
    assert hlokit.parse(theirs).text() == hlokit.parse(TEXT).text()


@pytest.mark.parametrize("target", ["1.0.0", "1.15.0"])
def test_artifacts(target, context):
    # jaxlib cannot store this op, which lives only while shardings spread.
    text = TEXT.replace("sdy.func_data_flow_edge", "stablehlo.abs")
    ours = hlokit.parse(text).serialize(target)
    theirs = stablehlo.serialize_portable_artifact(ir.Module.parse(text, context), target, True)
    assert str(stablehlo.deserialize_portable_artifact(context, ours)) == str(ir.Module.parse(text, context))
    assert hlokit.parse(theirs).text() == hlokit.parse(text).text()


def test_plain_bytecode(context, tmp_path, opt):
    # Releases of MLIR pack booleans differently in plain bytecode.
    text = TEXT.replace("dense<[true, false, true]> : tensor<3xi1>", "dense<1> : tensor<3xi8>")
    file = io.BytesIO()
    ir.Module.parse(text, context).operation.write_bytecode(file)
    assert hlokit.parse(file.getvalue()).text() == hlokit.parse(text).text()
    opt(text, "--emit-bytecode", "-o", tmp_path / "ours")
    assert str(ir.Module.parse((tmp_path / "ours").read_bytes(), context)) == str(ir.Module.parse(text, context))


def test_what_jax_emits_unasked():
    def function(key, matrix):
        return jax.numpy.linalg.solve(matrix, jax.random.uniform(key, (2,)))

    key, matrix = jax.random.key(1), np.array([[2, 1], [1, 3]], np.float32)
    module = hlokit.parse(jax.export.export(jax.jit(function))(key, matrix).mlir_module_serialized)
    assert "sdy.sharding_rule" in module.text()
    np.testing.assert_allclose(module.run(jax.random.key_data(key), matrix)[0], function(key, matrix), rtol=1e-5)


def test_a_stored_artifact_keeps_opening():
    assert hlokit.load(HERE / "inputs/syntax.mlirbc").text() == hlokit.load(HERE / "syntax.mlir").text()
