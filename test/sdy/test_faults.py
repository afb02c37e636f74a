"""Each broken rule gives an error at its line, and jaxlib agrees that it is broken."""

import random
import re
from pathlib import Path

import pytest
from jax.interpreters import mlir
from jaxlib.mlir import ir

import hlokit

T = "tensor<8x8xf32>"


def constraint(sharding):
    return f"%0 = sdy.sharding_constraint %free {sharding} : {T}"


def rule(text):
    return f"%0 = stablehlo.abs %free {{sdy.sharding_rule = #sdy.op_sharding_rule<{text}>}} : {T}"


def collective(op, sharding, operand="%x"):
    return f"%0 = sdy.{op} {operand} out_sharding={sharding} : {T}"


def manual(into, axes, piece="tensor<4x8xf32>", body="", out=None):
    return (
        f"%0 = sdy.manual_computation(%free) in_shardings=[{into}] out_shardings=[{out or into}] manual_axes={{{axes}}}"
        f" (%p: {piece}) {{ {body} sdy.return %p : {piece} }} : ({T}) -> {T}"
    )


ROWS = '<@m, [{"a"}, {}]>'
FAULTS = {
    constraint('<mesh<["a"=0]>, [{}, {}]>'): "needs a positive size",
    constraint('<mesh<["a"=2, "a"=2]>, [{}, {}]>'): "two axes named",
    constraint('<mesh<["a"=2], device_ids=[1, 1]>, [{}, {}]>'): "has 1 twice",
    constraint('<mesh<["a"=2], device_ids=[2, 1, 0]>, [{}, {}]>'): "has 3 device_ids",
    constraint("<mesh<[], device_ids=[-1]>, []>"): "negative device id",
    constraint("<mesh<[], device_ids=[1]>, [{}, {}]>"): "on one device",
    constraint("<@nowhere, [{}, {}]>"): "@nowhere, which is not defined",
    constraint("<@main, [{}, {}]>"): "@main, which is not defined",
    constraint("<@m, [{}]>"): r"has 1 dimension\(s\)",
    constraint('<@m, [{"z"}, {}]>'): "not in its mesh",
    constraint('<@m, [{"a"}, {"a"}]>'): "uses an axis twice",
    constraint('<@m, [{"b":(1)4}, {}], replicated={"b":(2)4}>'): "uses an axis twice",
    constraint('<@m, [{"b":(1)3}, {}]>'): "no proper factor",
    constraint('<@m, [{"b":(1)8}, {}]>'): "no proper factor",
    constraint('<@m, [{"b":(0)2}, {}]>'): "no proper factor",
    constraint('<@m, [{"b":(1)2, "b":(2)2}, {}]>'): "must be written as one",
    constraint('<@m, [{}, {}], unreduced={"b", "a"}>'): "in the order of the mesh",
    constraint("<@m, [{}p1, {}]>"): "priority to a dimension",
    constraint('<@m, [{"a"}p01, {}]>'): "expected a priority",
    constraint('<@m, [{?, "a"}, {}]>'): "nothing can follow",
    constraint('<@m, [{}, {}], spare={"a"}>'): "expected 'replicated'",
    f"%0 = stablehlo.abs %x {{sdy.sharding = #sdy.sharding{ROWS}}} : {T}": "must be a #sdy.sharding_per_value",
    f"%0 = stablehlo.abs %x {{sdy.sharding = #sdy.sharding_per_value<[]>}} : {T}": r"0 sharding\(s\) for 1",
    f"%0 = stablehlo.abs %x {{sdy.sharding = #sdy.sharding_per_value<[<@no, []>]>}} : {T}": "not defined",
    rule("([i, j], [i, j])->([i, j]) {i=8, j=8}"): "a sharding rule for 2",
    rule("([i])->([i, j]) {i=8, j=8}"): "needs 1 static dimension",
    rule("([i, i])->([i, j]) {i=8, j=8}"): "factor i twice",
    rule("([i, k])->([i, j]) {i=8, j=8}"): "has no size",
    rule("([i, j])->([i, j]) {i=8, j=8, k=8}"): "is in no operand",
    rule("([i, jk])->([i, j]) {i=8, j=8, k=1}"): "of size 1 beside",
    rule("([i, j])->([i, j]) {j=8, i=8}"): "in the order of the names",
    rule("([i, a])->([i, j]) {i=8, j=8}"): "named i to z",
    rule("([i, j])->([i, j]) {i=8, j=8} reduction={j}"): "cannot be in a result",
    rule("([i, j])->([i, j]) {i=8, j=8} permutation={j, i}"): "out of order",
    rule("([i, j])->([i, j]) {i=8, j=8} need_replication={i} permutation={i}"): "of two kinds",
    manual(ROWS, '"a"', T): "must be tensor<4x8xf32> in the body",
    manual('<@m, [{"b", "a"}, {}]>', '"a"'): "must come first",
    manual('<@m, [{"a", "b"}, {}]>', '"a", "b"'): "cannot be cut into 16",
    manual(ROWS, '"a", "z"'): 'manual axis "z" is not in the mesh',
    manual(ROWS, '"a"', out='<mesh<["a"=2]>, [{"a"}, {}]>'): "needs one mesh",
    manual(ROWS, '"a"', body=f"%1 = sdy.reshard %p {ROWS} : tensor<4x8xf32>"): "has already taken",
    f'sdy.named_computation<"f">(%x) () {{ sdy.return }} : ({T}) -> ()': "but its body has",
    collective('all_gather [{"a"}, {}]', "<@m, [{}, {}]>", "%free"): "needs an operand with a sharding",
    collective('all_gather [{"b"}, {}]', "<@m, [{}, {}]>"): "does not end in it",
    collective('all_gather [{"a"}]', "<@m, [{}, {}]>"): "must have 2 entries",
    collective('all_slice [{}, {"b"}]', ROWS): "does not lead",
    collective("all_slice [{}, {}]", '<mesh<["a"=2]>, [{"a"}, {}]>'): "cannot lead from the mesh",
    collective('all_to_all [{"a"}: 0->2]', ROWS): "out of range",
    collective('all_to_all [{"a"}: 0->0]', ROWS): "must not repeat",
    collective("collective_permute", '<@m, [{"b"}, {}]>'): r"must keep the 2 piece\(s\)",
    collective('all_reduce {"a"}', ROWS): "cannot work along",
    collective('sharded_to_unreduced [{"a"}, {}]', "<@m, [{}, {}]>"): "must be unreduced along",
    collective("replicated_to_unreduced {}", ROWS): "needs an axis",
    constraint('<@m, [{}, {}], unreduced=max{"a"}>')
    + f' %1 = sdy.reshard %0 <@m, [{{}}, {{}}], unreduced={{"a"}}> : {T}': "parts of a max along",
    f"%0 = sdy.propagation_barrier %x allowed_direction=BOTH : {T}": "must block a direction",
    f"%0 = sdy.data_flow_edge %x : {T} %1 = stablehlo.abs %x : {T}": "only user",
    f"%1 = stablehlo.abs %x : {T} %0 = sdy.func_data_flow_edge %1 : {T}": "argument of a function",
}


def program(line):
    return f"""sdy.mesh @m = <["a"=2, "b"=8]>
    func.func @main(%x: {T} {{sdy.sharding = #sdy.sharding{ROWS}}}, %free: {T}) {{
      {line}
      return
    }}"""


@pytest.fixture(scope="module")
def context():
    return mlir.make_ir_context()


@pytest.mark.parametrize("line", FAULTS, ids=FAULTS.values())
def test_a_fault_is_explained_at_its_line(line, context):
    with pytest.raises(hlokit.Error, match=rf":3:\d+: error: .*{FAULTS[line]}"):
        hlokit.parse(program(line))
    with pytest.raises(ir.MLIRError):
        ir.Module.parse(program(line), context)


@pytest.mark.parametrize("sharding", ["#sdy.sharding<@nowhere, []>", "#sdy.sharding<mesh<[]>, [{}]>", '"text"'])
@pytest.mark.parametrize("signature", ["(tensor<f32> {sdy.sharding = X})", "() -> (tensor<f32> {sdy.sharding = X})"])
def test_signatures_are_verified(signature, sharding):
    with pytest.raises(hlokit.Error, match=r":2:1: error: .*(argument|result) #0"):
        hlokit.parse("sdy.mesh @m = <[]>\nfunc.func private @f" + signature.replace("X", sharding))


@pytest.mark.parametrize(("sizes", "fault"), [([1] * 257, "limit of 256"), ([1 << 32] * 2, "64 bits")])
def test_a_mesh_has_limits(sizes, fault):
    axes = ", ".join(f'"a{index}"={size}' for index, size in enumerate(sizes))
    with pytest.raises(hlokit.Error, match=fault):
        hlokit.parse(f"sdy.mesh @m = <[{axes}]>")


def test_a_damaged_artifact_is_refused_or_whole():
    sound = hlokit.load(Path(__file__).with_name("syntax.mlir")).serialize()
    generator, faults = random.Random(0), []
    for _ in range(600):
        damaged = bytearray(sound)
        damaged[generator.randrange(len(damaged))] = generator.choice([1, 3, 5, 7, generator.randrange(256)])
        try:
            module = hlokit.parse(bytes(damaged))
        except hlokit.Error as error:
            faults.append(str(error))
        else:
            assert hlokit.parse(module.text()).text() == module.text()
    assert any(re.search("sdy attribute|sharding|mesh", fault) for fault in faults)
