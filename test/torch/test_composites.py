"""Composites from `StableHLOCompositeBuilder`."""

import io
import math
import random
import re
import runpy
from pathlib import Path

import pytest
import torch
from exporting import Function, assert_same, export, outline
from hlokit.torch import StableHLOCompositeBuilder, exported_program_to_stablehlo
from torch.export import Dim

import hlokit

pytestmark = pytest.mark.filterwarnings("error::UserWarning:hlokit")
X, Y = torch.linspace(-1, 1, 6).reshape(2, 3), torch.linspace(3, 1, 6).reshape(2, 3)


def marked(name, body, *inputs, attr=None):
    builder = StableHLOCompositeBuilder(name, attr)
    inside = builder.mark_inputs(*inputs)
    results = body(*inside) if len(inputs) > 1 else body(inside)
    return builder.mark_outputs(*results) if isinstance(results, tuple) else builder.mark_outputs(results)


def ops_of(program):
    return sorted(re.findall(r"stablehlo\.(\w+)", program.get_stablehlo_text()))


def arities(program):
    types = re.findall(r'stablehlo\.composite "(.*?)".* : \((.*)\) -> (.*)', program.get_stablehlo_text())
    return [(name, inputs.count("tensor"), outputs.count("tensor")) for name, inputs, outputs in types]


class Nested(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.inner = StableHLOCompositeBuilder("t.inner", {"scale": 0.5}, version=3)

    def forward(self, x, y):
        outer = StableHLOCompositeBuilder("t.outer")
        x, y = outer.mark_inputs(x, y)
        for _ in range(2):
            a, b = self.inner.mark_inputs(x, y)
            x = self.inner.mark_outputs(a + b)
        return outer.mark_outputs(x, x - y)


@pytest.mark.parametrize("strict", [False, True])
@pytest.mark.parametrize("step", ["direct", "saved", "decomposed"])
def test_nesting_gives_exactly_the_models_ops(strict, step):
    exported = torch.export.export(Nested(), (X, Y), strict=strict)
    if step == "saved":
        torch.export.save(exported, file := io.BytesIO())
        exported = torch.export.load(io.BytesIO(file.getvalue()))
    program = exported_program_to_stablehlo(exported.run_decompositions() if step == "decomposed" else exported)
    (outer,) = program.get_module().composites()
    assert outline([outer]) == "t.outer(t.inner t.inner)"
    assert (outer.children[0].version, outer.children[0].attributes) == (3, {"scale": 0.5})
    assert ops_of(program) == ["add", "composite", "composite", "composite", "subtract"]
    assert_same(program(X, Y), Nested()(X, Y))


@pytest.mark.parametrize("seed", range(3))
def test_random_trees_keep_their_shape(seed):
    generator = random.Random(seed)

    def grow(depth):
        return f"t.n{generator.randrange(3)}", [grow(depth - 1) for _ in range(generator.randint(1, 2) if depth else 0)]

    def apply(tree, x, y):
        def body(x, y):
            for child in tree[1]:
                x, y = apply(child, y, x)
            return x.sin() + y, y.cos()

        return marked(tree[0], body, x, y)

    def show(tree):
        return tree[0] + (f"({' '.join(map(show, tree[1]))})" if tree[1] else "")

    tree = grow(4)
    program = export(lambda x, y: apply(tree, x, y), X, Y)
    assert outline(program.get_module().composites()) == show(tree)
    assert_same(program(X, Y), apply(tree, X, Y))


def test_the_example_runs(capsys):
    runpy.run_path(str(Path(__file__).parents[2] / "examples/nested_export.py"), run_name="__main__")
    assert re.findall(r'composite "(.*?)"', capsys.readouterr().out) == ["abc.Model", "abc.SubModule"]


def test_one_builder_may_nest_in_itself():
    builder = StableHLOCompositeBuilder("t.again")

    def recurse(x, depth=3):
        return builder.mark_outputs(recurse(builder.mark_inputs(x).sin(), depth - 1)) if depth else x

    assert outline(export(recurse, X).get_module().composites()) == "t.again(t.again(t.again))"


def test_unused_repeated_and_passed_through_tensors_keep_their_positions():
    def model(x, y):
        return marked("t.odd", lambda a, b, c: (b.sin(), c, b * c), x, y, y)[1:]

    program = export(model, X, Y)
    assert arities(program) == [("t.odd", 3, 3)]
    assert_same(program(X, Y), model(X, Y))


def test_dynamic_sizes_add_no_operand():
    def model(x, y):
        return marked("t.flat", lambda y: y.reshape(-1) + 1, x + y)

    batch = Dim("batch")
    program = export(model, X, Y, dynamic=({0: batch}, {0: batch}))
    assert arities(program) == [("t.flat", 1, 1)]
    assert_same(program(X.repeat(3, 1), Y.repeat(3, 1)), model(X, Y).repeat(3))


def test_a_size_made_inside_is_read_from_the_result():
    def model(x):
        return marked("t.positive", lambda x: x[x > 0], x) + 1

    program = export(model, X)
    assert arities(program) == [("t.positive", 1, 1)]
    assert_same(program(Y), model(Y))


def test_inside_a_branch():
    def model(x):
        return torch.cond(x.sum() > 0, lambda x: marked("t.branch", torch.sin, x), torch.cos, (x,))

    program = export(model, Y)
    assert outline(program.get_module().composites()) == "t.branch"
    assert_same(program(Y), Y.sin())


class Cache(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("keys", torch.zeros(4, 3))

    def forward(self, key, position):
        builder = StableHLOCompositeBuilder("t.cache")
        keys, key, position = builder.mark_inputs(self.keys, key, position)
        keys[:, 0] += 1
        keys.index_copy_(0, position, key)
        return builder.mark_outputs(keys, keys.sum(0))[1]


@pytest.mark.parametrize("strict", [False, True])
def test_a_region_updates_a_buffer(strict):
    model = Cache()
    program = export(model, X[:1], torch.tensor([0]), strict=strict)
    assert arities(program) == [("t.cache", 3, 2)]
    for step in range(3):
        expected = model(X[:1] + step, torch.tensor([step]))
        assert_same(program(X[:1] + step, torch.tensor([step])), expected)
    assert_same(torch.from_numpy(program.state_dict["keys"]), model.keys)


def test_attributes_stay_what_they_were():
    attr = {"text": 'a "b"\\\n\té', "whole": 2.0, "n": -(2**63), "on": True, "low": -math.inf, "d": {"k": ["x", 1]}}
    (composite,) = export(lambda x: marked("t.text", torch.sin, x, attr=attr), X).get_module().composites()
    assert (composite.name, composite.attributes) == ("t.text", attr)
    assert isinstance(composite.attributes["whole"], float)


def test_eager_mode_is_the_identity():
    builder, x = StableHLOCompositeBuilder("t.same"), X.clone().requires_grad_()
    assert builder.mark_inputs(x) is x
    builder.mark_outputs(x * 3, x)[0].sum().backward()
    assert_same(x.grad, torch.full_like(x, 3))


@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        (lambda: StableHLOCompositeBuilder("plain"), "'plain': the name needs a namespace"),
        (lambda: StableHLOCompositeBuilder("t.a", {"k": X}), "'t.a': an attribute must be"),
        (lambda: StableHLOCompositeBuilder("t.a", [1]), "'t.a': attr must be a dict"),
        (lambda: StableHLOCompositeBuilder("t.a", version=-1), "'t.a': the version must be"),
        (lambda: StableHLOCompositeBuilder("t.a").mark_inputs(X, None), "'t.a': input 1 is a NoneType"),
        (lambda: StableHLOCompositeBuilder("t.a").mark_outputs(), "'t.a': mark_outputs needs at least one"),
    ],
)
def test_bad_arguments_name_the_builder(misuse, message):
    with pytest.raises(ValueError, match=message):
        misuse()


@pytest.mark.parametrize("side", ["inputs", "outputs"])
def test_half_a_boundary_names_the_builder_and_the_line(side):
    class Half(torch.nn.Module):
        def forward(self, x):
            return getattr(StableHLOCompositeBuilder("t.half"), f"mark_{side}")(x.sin())

    with pytest.raises(hlokit.Error, match=rf"'t.half': mark_{side} at .*test_composites.py:\d+ has no"):
        export(Half(), X)


def test_overlapping_boundaries_name_both():
    def model(x):
        first, second = StableHLOCompositeBuilder("t.first"), StableHLOCompositeBuilder("t.second")
        return second.mark_outputs(first.mark_outputs(second.mark_inputs(first.mark_inputs(x).sin()).cos()).tanh())

    with pytest.raises(hlokit.Error, match=r"(?s)(?=.*t\.first)(?=.*t\.second)"):
        export(Function(model), X)
