import json
import math

PROGRAM = r"""
func.func @main(%x: tensor<?x3xbf16> loc("x"), %t: !stablehlo.token) -> (tensor<?x3xbf16> {jax.result_info = "y"}) {
  %0 = call @twice(%x) : (tensor<?x3xbf16>) -> tensor<?x3xbf16>
  return %0 : tensor<?x3xbf16>
}
func.func private @twice(%x: tensor<?x3xbf16>) -> tensor<?x3xbf16> {
  %0 = stablehlo.composite "a.outer" %x {decomposition = @outer} : (tensor<?x3xbf16>) -> tensor<?x3xbf16>
  %1 = stablehlo.composite "a.outer" %0 {decomposition = @outer} : (tensor<?x3xbf16>) -> tensor<?x3xbf16>
  return %1 : tensor<?x3xbf16>
}
func.func private @outer(%x: tensor<?x3xbf16>) -> tensor<?x3xbf16> {
  %0 = stablehlo.composite "a.inner" %x {decomposition = @inner, version = 2 : i32, composite_attributes = {ATTRIBUTES}}
      : (tensor<?x3xbf16>) -> tensor<?x3xbf16>
  return %0 : tensor<?x3xbf16>
}
func.func private @inner(%x: tensor<?x3xbf16>) -> tensor<?x3xbf16> {
  %0 = stablehlo.tanh %x : tensor<?x3xbf16>
  return %0 : tensor<?x3xbf16>
}
"""
PLAIN = PROGRAM.replace("ATTRIBUTES", "axis = 1")


def test_text(tools):
    assert tools.text("hlokit info", stdin=PLAIN).splitlines() == [
        "Form: text",
        "Oldest version that can hold it: 0.19.0",
        "",
        "Function @main",
        "  input 0: tensor<?x3xbf16>  x",
        "  input 1: !stablehlo.token",
        "  output 0: tensor<?x3xbf16>  y",
        "",
        "Ops: 5",
        "      3  stablehlo.composite",
        "      1  func.call",
        "      1  stablehlo.tanh",
        "",
        "Composites:",
        "└─ a.outer x2  -> ?x3xbf16",
        "   └─ a.inner v2  {axis = 1 : i64}  -> ?x3xbf16",
    ]


def test_json(tools):
    artifact = tools.output("hlokit-translate --serialize --target=1.3.0", stdin=PLAIN)
    info = json.loads(tools.text("hlokit info --json", stdin=artifact))
    inner = {"name": "a.inner", "version": 2, "attributes": {"axis": 1}, "decomposition": "inner", "children": []}
    outer = {"name": "a.outer", "version": 0, "attributes": {}, "decomposition": "outer", "children": [inner]}
    array = {"type": "tensor<?x3xbf16>", "shape": [None, 3], "dtype": "bfloat16"}
    token = {"name": "", "type": "!stablehlo.token", "shape": None, "dtype": None}
    assert info == {
        "form": "artifact",
        "version": "1.3.0",
        "oldest_version": "0.19.0",
        "functions": [{"name": "main", "inputs": [{"name": "x", **array}, token], "outputs": [{"name": "y", **array}]}],
        "meshes": [],
        "shardings": [],
        "ops": {"stablehlo.composite": 3, "func.call": 1, "stablehlo.tanh": 1},
        "composites": [outer, outer],
    }


SHARDED = """sdy.mesh @grid = <["a"=2, "b"=2], device_ids=[3, 2, 1, 0]>
func.func @main(%x: tensor<4xf32> {sdy.sharding = #sdy.sharding<@grid, [{"a"}]>})
    -> (tensor<4xf32> {mhlo.sharding = "{replicated}"}) {
  %0 = stablehlo.abs %x {sdy.sharding = #sdy.sharding_per_value<[<@grid, [{"b"}]>]>} : tensor<4xf32>
  %1 = sdy.sharding_constraint %0 <@grid, [{"b"}]> : tensor<4xf32>
  return %1 : tensor<4xf32>
}"""


def test_meshes_and_shardings(tools):
    assert tools.text("hlokit info", stdin=SHARDED).splitlines()[4:12] == [
        '  input 0: tensor<4xf32>  <@grid, [{"a"}]>',
        "  output 0: tensor<4xf32>  {replicated}",
        "",
        "Meshes:",
        '  @grid = <["a"=2, "b"=2], device_ids=[3, 2, 1, 0]>  4 devices',
        "",
        "Shardings of ops:",
        '      2  <@grid, [{"b"}]>',
    ]
    info = json.loads(tools.text("hlokit info --json", stdin=SHARDED))
    axes = [{"name": "a", "size": 2}, {"name": "b", "size": 2}]
    assert info["meshes"] == [{"name": "grid", "axes": axes, "device_ids": [3, 2, 1, 0]}]
    assert info["shardings"] == [{"sharding": '<@grid, [{"b"}]>', "count": 2}]
    assert info["functions"][0]["inputs"][0]["sharding"] == '<@grid, [{"a"}]>'


def test_attributes_stay_what_they_are_in_json(tools):
    attributes = r"""a = -1, b = -1.0 : f32, c = 0.1 : f32, d = 0xFF800000 : f32, e = true, f = "\22\0A\FF",
        g = dense<[[1], [2]]> : tensor<2x1xi8>, h = {i = [array<i64: 3>]}, j = 18446744073709551615 : ui64,
        k = dense<0> : tensor<1000000000000000xi8>"""
    text = tools.text("hlokit info --json", stdin=PROGRAM.replace("ATTRIBUTES", attributes))
    found = json.loads(text, parse_constant=lambda name: f"{name} is not JSON")["composites"][0]["children"][0]
    expected = {"a": -1, "b": -1.0, "c": 0.1, "d": -math.inf, "e": True, "f": '"\n\ufffd', "g": [[1], [2]]}
    expected |= {"h": {"i": [[3]]}, "j": 2**64 - 1, "k": "dense<0> : tensor<1000000000000000xi8>"}
    assert repr(found["attributes"]) == repr(expected)


def test_a_program_that_no_version_holds_says_why(tools):
    text = tools.text("hlokit info", stdin="func.func @main() { %0 = arith.constant 1 : i32 return }")
    assert "can hold it: none (" in text and "arith.constant" in text.splitlines()[1]


def test_a_function_may_call_itself(tools):
    assert "Composites: none" in tools.text("hlokit info", stdin="func.func @main() { call @main() : () -> () return }")
