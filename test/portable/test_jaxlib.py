"""Sends programs both ways between hlokit and jaxlib."""

import io
import random
import re
from pathlib import Path

import jax
import numpy as np
import pytest
from jax.interpreters import mlir
from jaxlib.mlir import ir
from jaxlib.mlir.dialects import stablehlo

import hlokit

INPUTS = Path(__file__).parent / "inputs"
NEWEST = stablehlo.get_smaller_version(stablehlo.get_current_version(), "1.27.0")
needs_1_27 = pytest.mark.skipif(NEWEST != "1.27.0", reason="needs a newer jaxlib; see `make test-newest-jax`")


@pytest.fixture(scope="module")
def context():
    context = mlir.make_ir_context()
    # jaxlib loads the quant dialect only when it first converts an artifact.
    stablehlo.deserialize_portable_artifact(context, hlokit.parse("module {}").serialize())
    return context


def their_text(artifact, context):
    module = stablehlo.deserialize_portable_artifact(context, artifact)
    return module.operation.get_asm(enable_debug_info=True)


def their_bytecode(text, context):
    file = io.BytesIO()
    ir.Module.parse(text, context).operation.write_bytecode(file)
    return file.getvalue()


def expect_exchange(text, target, context):
    """Neither side can tell who wrote an artifact. Returns the program as we read it."""
    # Parsed once, so that both sides start with the same locations.
    text = hlokit.parse(text).text(locations=True)
    ours = hlokit.parse(text).serialize(target)
    theirs = stablehlo.serialize_portable_artifact(ir.Module.parse(text, context), target)
    assert their_text(ours, context) == their_text(theirs, context)
    assert hlokit.parse(theirs).text(locations=True) == hlokit.parse(ours).text(locations=True)
    assert ours.partition(b"\0")[0] == theirs.partition(b"\0")[0]
    return hlokit.parse(theirs)


@pytest.mark.parametrize(
    ("name", "target"),
    [("sample", "1.9.0"), ("sample", NEWEST), ("ops", NEWEST), pytest.param("newest", NEWEST, marks=needs_1_27)],
)
def test_nothing_is_lost(name, target, context):
    module = hlokit.load(INPUTS / f"{name}.mlir")
    text = module.text(locations=True)
    assert expect_exchange(text, target, context).text(locations=True) == text


@pytest.mark.parametrize("name", ["sample", "ops", pytest.param("newest", marks=needs_1_27)])
def test_plain_bytecode(name, context):
    text = hlokit.load(INPUTS / f"{name}.mlir").text(locations=True)
    assert hlokit.parse(their_bytecode(text, context)).text(locations=True) == text


def test_plain_bytecode_from_before_an_op_gained_an_attribute(context):
    module = hlokit.parse("""func.func @main(%x: tensor<4xf32>) {
      %0:2 = chlo.top_k(%x, k = 2) : tensor<4xf32> -> (tensor<2xf32>, tensor<2xi32>)
      %1 = "stablehlo.collective_broadcast"(%x) {replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>}
        : (tensor<4xf32>) -> tensor<4xf32>
      return
    }""")
    assert hlokit.parse(their_bytecode(module.text(), context)).text() == module.text()


def test_unit_attributes_come_back_and_are_read_by_jaxlib(context, xla):
    module = hlokit.parse("""func.func @main(%x: tensor<f32> {a.input}) -> tensor<f32> attributes {a.all = [unit]} {
      %y = stablehlo.negate %x {a.marked} : tensor<f32>
      return %y : tensor<f32>
    }""")
    artifact = module.serialize()
    assert b"StableHLO_v1.11.0" in artifact
    assert hlokit.parse(artifact).text() == module.text() == hlokit.parse(their_text(artifact, context)).text()
    assert xla(artifact, np.float32(2)) == xla(module.serialize("1.0.0"), np.float32(2)) == [-2]


def test_a_constant_of_arith_runs_and_is_stored(xla):
    module = hlokit.parse("""func.func @main() -> tensor<2xi32> {
      %c = arith.constant dense<[3, 4]> : tensor<2xi32>
      return %c : tensor<2xi32>
    }""")
    assert module.run()[0].tolist() == xla(module.serialize())[0].tolist() == [3, 4]


def test_small_floats_in_a_module_attribute(context):
    listed = "tf32, f8E5M2, f8E4M3, f8E4M3FN, f8E5M2FNUZ, f8E4M3FNUZ, f8E4M3B11FNUZ, f8E3M4, "
    listed += "f4E2M1FN, f6E2M3FN, f6E3M2FN, f8E8M0FNU"
    assert listed in expect_exchange(f"module attributes {{a.b = [{listed}]}} {{}}", "1.0.0", context).text()


@pytest.mark.parametrize("size", [0, 1, 2, 7, 8, 9, 16, 1001])
def test_booleans(size, context):
    first = np.arange(size) == 0
    for values in (first, ~first, first & False, first | True, np.random.default_rng(size).random(size) < 0.5):
        # jaxlib prints this text, and gives more than a hundred elements in hexadecimal.
        text = jax.jit(lambda values=values: jax.numpy.asarray(values)).lower().as_text()
        np.testing.assert_array_equal(expect_exchange(text, "1.0.0", context).run()[0], values)


class RandomProgram:
    """Nested regions that may use outer values, with random attributes and locations."""

    INTEGERS = ("i4", "i8", "i16", "i32", "i64", "ui8", "ui32", "ui64")
    FLOATS = ("f16", "bf16", "f32", "f64", "f8E5M2", "f8E4M3FNUZ", "f8E3M4")

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.count = 0

    def scalar(self):
        pick = self.random.choice
        if pick([True, False]):
            type_ = pick(self.FLOATS if self.random.random() < 0.05 else self.FLOATS[:4])
            return type_, lambda: pick(["0.0", "-0.0", "1.5", "-0.375"])
        type_ = pick(self.INTEGERS)
        bits = int(re.sub(r"\D", "", type_))
        least = 0 if type_[0] == "u" else -(2 ** (bits - 1))
        return type_, lambda: str(pick([least, least + 2**bits - 1, least + self.random.getrandbits(bits)]))

    def attribute(self, depth):
        type_, number = self.scalar()
        size = self.random.randrange(1, 4)
        match self.random.randrange(7 if depth else 5):
            case 0:
                return f"{number()} : {type_}"
            case 1:
                return f"dense<[{', '.join(number() for _ in range(size))}]> : tensor<{size}x{type_}>"
            case 2:
                return '"' + "".join(f"\\{byte:02X}" for byte in self.random.randbytes(size**5 - 1)) + '"'
            case 3:
                return f"tuple<tensor<?x{2 ** self.random.randrange(62)}x{type_}>, !stablehlo.token>"
            case 4:
                return self.random.choice(["true", "false", "#stablehlo<precision HIGH>"])
            case 5:
                return f"[{', '.join(self.attribute(depth - 1) for _ in range(size - 1))}]"
        return "{" + ", ".join(f"k{key} = {self.attribute(depth - 1)}" for key in range(size - 1)) + "}"

    def location(self, depth):
        match self.random.randrange(5 if depth else 2):
            case 0:
                return "unknown"
            case 1:
                return f'"f.py":{self.random.randrange(1, 10**6)}:{self.random.randrange(200)}'
            case 2:
                return f'"n{self.random.randrange(50)}"({self.location(depth - 1)})'
            case 3:
                return f"callsite({self.location(depth - 1)} at {self.location(depth - 1)})"
        return f"fused[{self.location(depth - 1)}, {self.location(depth - 1)}]"

    def block(self, values, depth, terminator):
        pick, values, lines = self.random.choice, list(values), []
        for _ in range(self.random.randrange(1 + 5 * depth)):
            self.count += 1
            name = f"%v{self.count}"
            op, operands, regions = pick(["add", "maximum"]), [pick(values), pick(values)], ""
            if self.random.random() < 0.4:
                op, operands = pick(["tanh", "exponential", "abs"]), operands[:1]
            elif depth and self.random.random() < 0.3:
                op, operands = "map", operands[:1]
                visible = [f"{name}a", *pick([values, []])]
                body = self.block(visible, depth - 1, "stablehlo.return")
                regions = f"({{ ^bb0({name}a: !s loc({self.location(1)})):\n{body} }})"
            attributes = ["dimensions = array<i64>"] * (op == "map") + [f"a = {self.attribute(3)}"] * pick([0, 1])
            lines.append(
                f'{name} = "stablehlo.{op}"({", ".join(operands)}) {regions} {{{", ".join(attributes)}}}'
                f" : ({', '.join(['!s'] * len(operands))}) -> !s loc({self.location(3)})"
            )
            values.append(name)
        return "\n".join([*lines, f"{terminator} {pick(values)} : !s"])

    def text(self):
        body = self.block(["%x"], 4, "return")
        return f"""!s = tensor<f32>
          module attributes {{m.a = {self.attribute(2)}}} {{
            func.func @main(%x: !s {{a.b = {self.attribute(2)}}}) -> !s {{ {body} }}
          }}"""


@pytest.mark.parametrize("seed", range(100))
def test_random_programs(seed, context):
    text = RandomProgram(seed).text()
    target = random.Random(seed).choice(["0.9.0", "0.10.0", "0.12.0", "0.14.0", "0.15.0", "1.6.0", "1.9.0", NEWEST])
    module = hlokit.parse(text)
    try:
        module.serialize(target)
    except hlokit.Error as error:
        with pytest.raises(ValueError):
            stablehlo.serialize_portable_artifact(ir.Module.parse(text, context), target)
        target = re.search(r"needs version (\S+)", str(error))[1]
    assert expect_exchange(text, target, context).text() == module.text()
