"""Attributes of other dialects stop no command. Their ops stop all but those that only look."""

import json
from pathlib import Path

import numpy as np
import pytest

import hlokit

ATTRIBUTES = """#tiles = #acme.tiled<32>
module attributes {acme.chip = #acme<chip "v2">} {
  func.func @main(%x: tensor<2xf32> {acme.kind = #acme.kind<input>}) -> tensor<2xf32> {
    %y = stablehlo.negate %x {acme.layout = [#tiles]} : tensor<2xf32>
    return %y : tensor<2xf32>
  }
}
"""
OP = ATTRIBUTES.replace("    return", '    "acme.touch"(%y) : (tensor<2xf32>) -> ()\n    return')


@pytest.mark.parametrize("writer", ["hlokit-opt", "hlokit-opt --emit-bytecode", "hlokit-translate --serialize"])
def test_attributes_are_carried_in_every_form(tools, reader, writer):
    content = tools.output(writer, stdin=ATTRIBUTES)
    tools.output(reader, stdin=content)
    assert hlokit.parse(content).text().count("#acme") == 3


@pytest.mark.parametrize("engine", ["interpreter", "xla"])
def test_a_program_with_them_is_rewritten_and_run(engine):
    module = hlokit.parse(ATTRIBUTES).transform("stablehlo-wrap-in-composite{op-names=stablehlo.negate}")
    assert "#acme.tiled<32>" in module.text()
    assert module.run(np.float32([1, 2]), engine=engine)[0].tolist() == [-1, -2]


@pytest.mark.parametrize(
    "command", ["hlokit-opt", "hlokit-opt --pass-pipeline=builtin.module(cse)", "hlokit-translate --deserialize"]
)
def test_attributes_do_not_let_ops_through(tools, command):
    assert ':5:5: error: this program uses the dialect "acme"' in tools.refusal(command, stdin=OP)
    assert "acme.touch" in tools.text(command, "--allow-unregistered-dialect", stdin=OP)


@pytest.mark.parametrize("flags", [[], ["--emit-bytecode"]])
def test_info_and_view_carry_ops(tools, flags):
    content = tools.output("hlokit-opt --allow-unregistered-dialect", *flags, stdin=OP)
    assert json.loads(tools.output("hlokit info --json", stdin=content))["ops"]["acme.touch"] == 1
    tools.output("hlokit view -o a.dot", stdin=content)
    assert "acme.touch" in Path("a.dot").read_text()
