"""Large boolean constants cross between our MLIR and jaxlib's, which spell them differently."""

import io
import subprocess
from pathlib import Path

import numpy as np
import pytest
from jax.interpreters import mlir
from jaxlib.mlir import ir

import hlokit

OPT = Path(__file__).resolve().parents[2] / "build/bin/hlokit-opt"


@pytest.mark.parametrize("shape", [(2,), (8,), (9,), (101,), (16, 16), (3, 5, 7), (300, 301)])
def test_text_and_bytecode_go_both_ways(shape):
    mask = np.random.default_rng(0).random(shape) < 0.5
    theirs = ir.Module.parse(
        constant(mask.tobytes().hex(), f"tensor<{'x'.join(map(str, shape))}xi1>"), mlir.make_ir_context()
    )
    bytecode = io.BytesIO()
    theirs.operation.write_bytecode(bytecode)
    for form in (str(theirs).encode(), bytecode.getvalue()):
        module = hlokit.parse(form)
        np.testing.assert_array_equal(module.run()[0], mask)
        for ours in (module.text(), subprocess.check_output(OPT, input=form).decode()):
            assert str(ir.Module.parse(ours, context=mlir.make_ir_context())) == str(theirs)


def constant(digits, type):
    return f'func.func @main() -> {type} {{ %0 = stablehlo.constant dense<"0x{digits}"> : {type} return %0 : {type} }}'


def test_packed_text_is_still_read():
    assert hlokit.parse(constant("0501", "tensor<9xi1>")).run()[0].nonzero()[0].tolist() == [0, 2, 8]


def test_other_types_are_left_alone():
    assert hlokit.parse(constant("0100" * 200, "tensor<200xi16>")).text().count("dense<1>") == 1


def test_errors_after_a_constant_keep_their_column():
    text = constant("0001" * 100, "tensor<200xi1>").replace("return %0", "return %1")
    with pytest.raises(hlokit.Error, match=f":1:{text.index('%1') + 1}: error"):
        hlokit.parse(text)
