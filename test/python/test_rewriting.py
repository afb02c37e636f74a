"""Looking into a module, and rewriting it with callbacks."""

import gc
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import hlokit

PROGRAM = """!v = tensor<2xf32>
func.func @main(%x: !v, %w: tensor<2x?xbf16>, %t: !stablehlo.token) -> (!v, tensor<?xf32>) {
  %c = stablehlo.constant dense<[1.0, 0x7FC00000]> : !v
  %a = stablehlo.tanh %x : !v loc("layer/act"("model.py":7:3))
  %b = stablehlo.multiply %a, %a : !v
  %d = stablehlo.tanh %b {mhlo.sharding = "{replicated}"} : !v
  %e = stablehlo.dot_general %a, %w, contracting_dims = [0] x [0], precision = [HIGH, DEFAULT]
      : (!v, tensor<2x?xbf16>) -> tensor<?xf32>
  %f = stablehlo.tanh %e : tensor<?xf32>
  %g = stablehlo.composite "acme.grow" %d {decomposition = @grow, composite_attributes = {by = 2}} : (!v) -> !v
  return %g, %f : !v, tensor<?xf32>
}
func.func private @grow(%x: !v) -> !v {
  %0 = stablehlo.exponential %x : !v
  %1 = stablehlo.add %0, %x : !v
  return %1 : !v
}"""
X, W = np.float32([0.5, -1]), [[1, 2, 3], [4, 5, 6]]


@pytest.fixture
def module():
    return hlokit.parse(PROGRAM)


def named(module, name):
    return [op for op in module.ops() if op.name == f"stablehlo.{name}"]


def unary(op, type_="tensor<?xf32>"):
    """Through a helper whose name the program also uses."""
    return hlokit.parse(f"""func.func @main(%x: {type_}) -> {type_} {{
          %0 = call @grow(%x) : ({type_}) -> {type_}
          return %0 : {type_}
        }}
        func.func private @grow(%x: {type_}) -> {type_} {{
          %0 = stablehlo.{op} %x : {type_}
          return %0 : {type_}
        }}""")


def test_ops_come_in_order_with_their_edges(module):
    ops = module.ops()
    assert [(op.function, op.name) for op in ops[-4:]] == [
        ("main", "func.return"), ("grow", "stablehlo.exponential"), ("grow", "stablehlo.add"), ("grow", "func.return")
    ]  # fmt: skip
    tanh, multiply, dot = ops[1], ops[2], ops[4]
    assert tanh.results[0].users == [multiply, dot]
    assert multiply.operands == (tanh.results[0],) * 2 and multiply.operands[0].owner == module.ops()[1]
    assert len({*ops, *module.ops()}) == len(ops) and tanh != hlokit.parse(PROGRAM).ops()[1] and tanh != 1
    weights = dot.operands[1]
    assert (weights.owner, weights.shape, weights.dtype, weights.type) == (
        None,
        (2, None),
        "bfloat16",
        "tensor<2x?xbf16>",
    )


def test_attributes_need_no_parsing(module):
    (dot,), (constant,), (composite,) = (named(module, name) for name in ("dot_general", "constant", "composite"))
    assert dot.attributes["dot_dimension_numbers"]["lhs_contracting_dimensions"] == [0]
    assert dot.attributes["precision_config"] == ["HIGH", "DEFAULT"]
    assert composite.attributes == {"name": "acme.grow", "decomposition": "grow", "composite_attributes": {"by": 2}}
    np.testing.assert_array_equal(constant.attributes["value"], np.float32([1, np.nan]), strict=True)
    assert not constant.attributes["value"].flags.writeable


def test_a_vast_splat_takes_no_memory():
    (constant, _) = hlokit.parse(
        "func.func @f() { stablehlo.constant dense<7> : tensor<1000000x1000000xi8> return }"
    ).ops()
    assert constant.attributes["value"][-1, -1] == 7


def test_views_say_what_they_are(module):
    tanh = named(module, "tanh")[0]
    assert tanh.location == "layer/act at model.py:7:3"
    assert repr(tanh) == "<Op stablehlo.tanh : (tensor<2xf32>) -> tensor<2xf32>, from layer/act at model.py:7:3>"
    assert repr(tanh.operands[0]) == "<Value tensor<2xf32>, argument 0 of @main>"
    assert "acme.grow" in repr(named(module, "composite")[0].results[0])
    with pytest.raises(AttributeError):
        tanh.name = "other"


def test_views_outlive_their_module_and_their_callback():
    kept = []
    hlokit.parse(PROGRAM).wrap(lambda op: kept.append(op) or ("acme.op", {}))
    hlokit.parse(PROGRAM).replace("stablehlo.tanh", lambda op: kept.append(op) or unary("sine"))
    value, array = hlokit.parse(PROGRAM).ops()[1].results[0], hlokit.parse(PROGRAM).ops()[0].attributes["value"]
    gc.collect()
    hlokit.parse(PROGRAM.replace("tanh", "sine"))
    assert [user.name for user in value.users] == ["stablehlo.multiply", "stablehlo.dot_general"] and array[0] == 1
    assert all(op == op.results[0].owner for op in kept) and kept[-1].name == "stablehlo.tanh"


def test_wrap_names_the_chosen_ops(module):
    attributes = {"tile": 32, "fast": True, "gain": 0.1, "mode": 'a"\n', "sizes": [1, [2.5]], "more": {"x": -1}}
    given = attributes | {"table": np.float32([[1, 2]]), "count": np.int8(3), "pair": (1, 2)}
    wrapped = module.wrap(lambda op: ("acme.act", given, 3) if op.name == "stablehlo.tanh" else None)
    made = [composite for composite in hlokit.parse(wrapped.serialize()).composites() if composite.name == "acme.act"]
    assert [(each.version, each.attributes) for each in made] == [
        (3, attributes | {"table": [[1, 2]], "count": 3, "pair": [1, 2]})
    ] * 3
    assert named(wrapped, "composite")[1].attributes["mhlo.sharding"] == "{replicated}"
    for actual, expected in zip(wrapped.run(X, W, None), module.run(X, W, None), strict=True):
        np.testing.assert_array_equal(actual, expected)


def test_replace_asks_once_for_each_distinct_op_and_shares_bodies(module):
    asked = []
    replaced = module.replace("stablehlo.tanh", lambda op: asked.append(op.results[0].shape) or unary("sine"))
    assert asked == [(2,), (None,)] and len(named(replaced, "sine")) == 1 and not named(replaced, "tanh")
    assert replaced.text().count('mhlo.sharding = "{replicated}"') == 1
    grown, product = replaced.run(X, W, None)
    inner = np.sin(np.sin(X) ** 2)
    np.testing.assert_allclose(grown, np.exp(inner) + inner, rtol=1e-6)
    np.testing.assert_allclose(product, np.sin(np.sin(X) @ W), atol=1e-5)


def test_a_replaced_composite_loses_its_name_and_its_decomposition(module):
    replaced = module.replace("acme.grow", lambda op: unary("negate", "tensor<2xf32>"))
    assert replaced.composites() == [] and not named(replaced, "exponential")
    np.testing.assert_allclose(replaced.run(X, W, None)[0], -np.tanh(np.tanh(X) ** 2), rtol=1e-6)
    assert module.replace("acme.grow", lambda op: None).text() == module.text()


def test_a_replacement_is_not_replaced_again(module):
    assert len(named(module.replace("stablehlo.tanh", lambda op: unary("tanh")), "tanh")) == 1


def test_ops_with_other_regions_are_distinct():
    reduce = "stablehlo.reduce(%x init: %z) applies stablehlo.{} across dimensions = [0] : (tensor<2xf32>, !s) -> !s"
    body = "\n".join(reduce.format(op) for op in ("add", "maximum", "add"))
    asked = []
    hlokit.parse(f"!s = tensor<f32> func.func @f(%x: tensor<2xf32>, %z: !s) {{ {body} return }}").replace(
        "stablehlo.reduce", asked.append
    )
    assert len(asked) == 2


def test_a_replacement_brings_its_meshes_weights_and_recursion(module):
    other = hlokit.parse("""!v = tensor<2xf32>
        sdy.mesh @grow = <["x"=2]>
        func.func private @forever(%x: !v) -> !v { %0 = call @forever(%x) : (!v) -> !v  return %0 : !v }
        func.func private @outside(!v) -> !v
        func.func @main(%x: !v) -> !v {
          %w = stablehlo.constant dense_resource<w> : !v
          %0 = sdy.sharding_constraint %w <@grow, [{"x"}]> : !v
          %1 = call @forever(%0) : (!v) -> !v
          %2 = call @outside(%1) : (!v) -> !v
          return %2 : !v
        }
        {-# dialect_resources: { builtin: { w: "0x040000000000803F00000040" } } #-}""")
    replaced = module.replace("stablehlo.exponential", lambda op, given=other: given)
    del other
    assert all(part in replaced.text() for part in ('<@grow_0, [{"x"}]>', "sdy.mesh @grow_0", "call @outside"))
    np.testing.assert_array_equal(named(replaced, "constant")[-1].attributes["value"], [1, 2])


class Stop(BaseException):
    pass


@pytest.mark.parametrize("rewrite", [hlokit.Module.wrap, lambda module, ask: module.replace("stablehlo.tanh", ask)])
def test_an_exception_passes_through_and_changes_nothing(module, rewrite):
    before, asked = module.text(), []

    def ask(op):
        asked.append(op)
        if len(asked) == 2:
            raise Stop
        return ("acme.op", {}) if rewrite is hlokit.Module.wrap else unary("sine")

    with pytest.raises(Stop):
        rewrite(module, ask)
    assert len(asked) == 2 and module.text() == before


def endless():
    items = []
    items.append(items)
    return {"items": items}


@pytest.mark.parametrize(
    ("action", "error", "message"),
    [
        (lambda m: m.wrap(lambda op: "acme.op"), TypeError, r"expected None, \(name, attributes\).* for <Op"),
        (lambda m: m.wrap(lambda op: ("matmul", {})), hlokit.Error, "model.py:7:3.*needs a namespace"),
        (lambda m: m.wrap(lambda op: ("a.b", {"x": [None]})), TypeError, r"attributes\['x'\]\[0\] is None"),
        (lambda m: m.wrap(lambda op: ("a.b", {"x": 2**63})), ValueError, "64 bits"),
        (lambda m: m.wrap(lambda op: ("a.b", {1: 2})), TypeError, "must be names"),
        (lambda m: m.wrap(lambda op: ("a.b", endless())), ValueError, "may nest"),
        (lambda m: m.replace("stablehlo.tanh", lambda op: "text"), TypeError, "expected None or a Module"),
        (lambda m: m.replace("stablehlo.tanh", lambda op: m), hlokit.Error, "model.py:7:3.*cannot replace"),
        (lambda m: m.replace("stablehlo.tanh", lambda op: unary("sine", "tensor<2xf32>")), hlokit.Error, r"\?xf32"),
        (lambda m: m.replace("stablehlo.tanh", lambda op: unary("sine", "tensor<?xf64>")), hlokit.Error, "f64"),
        (lambda m: m.replace("stablehlo.tnah", print), hlokit.Error, "it is no op"),
        (lambda m: m.replace("func.return", print), hlokit.Error, "no call can stand in"),
    ],
)
def test_a_wrong_answer_is_explained(module, action, error, message):
    with pytest.raises(error, match=message):
        action(module)


def test_callbacks_may_use_the_module_and_threads_may_share_it(module):
    def work(_):
        return module.wrap(lambda op: ("acme.op", {"ops": len(module.transform("cse").ops())})).text()

    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(work, range(8)))) == 1


def test_nothing_here_imports_torch():
    script = f"""import sys, hlokit
module = hlokit.parse({PROGRAM!r})
module.wrap(lambda op: ("a.b", op.attributes)).replace("a.b", lambda op: None).ops()
assert not {{"torch", "jax"}} & set(sys.modules)"""
    subprocess.run([sys.executable, "-c", script], check=True)
