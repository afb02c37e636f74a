"""Calling conventions, control flow, dynamic sizes, options and errors."""

import io
import json
import re

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from exporting import Function, assert_same, export
from hlokit.torch import exported_program_to_stablehlo, ops, register_lowering
from hlokit.torch.lowerings.registry import LOWERINGS
from torch import nn
from torch._higher_order_ops import associative_scan, scan
from torch._higher_order_ops import map as map_rows
from torch.export import Dim

import hlokit

X = torch.linspace(-1, 2, 6).reshape(2, 3)


@torch.library.custom_op("acme::shift", mutates_args=())
def shift(x: torch.Tensor, by: float) -> torch.Tensor:
    return x + by


shift.register_fake(lambda x, by: torch.empty_like(x))


class Shifted(nn.Module):
    def forward(self, x):
        return shift(x, 2.0)


def test_keyword_and_nested_arguments_keep_their_order():
    def model(pair, unused, factor, *, z, a):
        return {"sum": pair[0] - pair[1]["k"] * factor, "rest": [None, z / a, 3]}

    args = [X, {"k": X + 1}], X + 2, 2
    exported = torch.export.export(Function(model), args, {"z": X + 3, "a": X + 4})
    program = exported_program_to_stablehlo(exported)
    assert_same(program(*args, a=X + 5, z=X), model(*args, a=X + 5, z=X))
    direct = program.get_module().run(*(x.numpy() for x in (X, X + 1, X, X + 5)))
    assert_same(torch.from_numpy(direct[1]), X / (X + 5))
    with pytest.raises(hlokit.Error, match="argument 3 was fixed as 2"):
        program(*args[:2], 5, a=X, z=X)
    with pytest.raises(hlokit.Error, match="not arranged as they were"):
        program(*args, z=X)


def test_updated_buffers_and_arguments_follow_the_results():
    class Counting(nn.Module):
        def __init__(self):
            super().__init__()
            self.norm = nn.BatchNorm1d(3)

        def forward(self, x):
            return self.norm(x.mul_(2))

    model, ours, theirs = Counting(), X.clone(), X.clone()
    program = export(model, X.clone())
    assert [port.shape for port in program.get_module().outputs] == [(2, 3), (3,), (3,), (), (2, 3)]
    for _ in range(2):
        assert_same(program(ours), model(theirs))
    assert_same(ours, X * 4)
    assert_same({name: torch.from_numpy(array) for name, array in program.state_dict.items()}, dict(model.state_dict()))


def test_branches_and_loops():
    def model(x):
        chosen = torch.cond(x.sum() > 0, lambda: x.sin(), lambda: x * 2)
        steps, doubled = torch.while_loop(
            lambda n, y: y.abs().sum() < 50, lambda n, y: (n + 1, y + y + x), (torch.tensor(0), x.clone())
        )
        last, rows = scan(lambda total, row: (total + row, total * row), torch.ones(3), x)
        return chosen, steps, doubled, last, rows, associative_scan(torch.mul, x, 1, combine_mode="generic")

    program = export(model, X)
    for x in (X, -X):
        assert_same(program(x), program.evaluate("forward", [x], engine="xla"))
        assert_same(program(x), torch.export.export(Function(model), (X,)).module()(x))


def test_branches_may_differ_in_size_and_loops_may_count_in_integers():
    def model(x):
        rows = torch.cond(x.sum() > 0, lambda: x[:1].clone(), lambda: x.repeat(2, 1))
        return (
            rows * 2,
            torch.while_loop(lambda n, y: n < 3, lambda n, y: (n + 1, y + n), (0, x))[1],
            map_rows(torch.sin, x),
        )

    program = export(model, X)
    assert_same(program(X), (X[:1] * 2, X + 3, X.sin()))
    assert_same(program(-X)[0], X.repeat(2, 1) * -2)


def test_dynamic_sizes():
    def model(x, y):
        n = x.shape[1]
        return (
            x.reshape(-1, 2).repeat(2, 1),
            torch.cat([x, x[:, 1:], x[:, -1:]], 1)[:, ::2] * n,
            x.cumsum(1) + torch.arange(n)[:, None] / n,
            x.softmax(1).mean(1) + x.argmax(1) + x.var((0, 1)),
            F.pad(x, (0, 0, 1, n))[:, torch.tensor([-1, 1])],
            F.avg_pool1d(F.conv1d(x.mT, torch.ones(1, 2, 2), padding=2), 3, 2, 1, ceil_mode=True),
            F.scaled_dot_product_attention(x, x, x, is_causal=True).sort(1).values,
            x.slice_scatter(x[:, :1] * 2, 1, n - 1),
            y.view(-1, 2).sum(1),
        )

    half = Dim("half")
    dynamic = {0: Dim.DYNAMIC, 1: Dim.DYNAMIC}, {0: 2 * half}
    program = export(model, torch.randn(3, 6, 2), torch.randn(8), dynamic=dynamic)
    for engine, args in (
        ("interpreter", (torch.randn(2, 9, 2), torch.randn(6))),
        ("xla", (torch.randn(4, 4, 2), torch.randn(10))),
    ):
        assert_same(program.evaluate("forward", args, engine=engine), model(*args))


def test_a_dynamic_integer_argument():
    program = export(lambda x, n: x.repeat(n, 1) + n, X, 3, dynamic=(None, Dim.DYNAMIC))
    assert_same(program(X, 4), X.repeat(4, 1) + 4)


def test_weights_are_shared_or_inlined():
    model = nn.Linear(3, 2)
    assert np.shares_memory(export(model, X).state_dict["weight"], model.weight.detach().numpy())
    assert [port.name for port in export(model, X).get_module().inputs] == ["weight", "bias", "input"]
    inlined = export(model, X, weights_as_constants=True)
    assert (len(inlined.get_module().inputs), inlined.state_dict) == (1, {})
    assert_same(inlined(X), model(X))


def test_a_model_without_data_needs_its_weights_left_out():
    model, x = nn.Linear(3, 2, device="meta"), X.to("meta")
    with pytest.raises(hlokit.Error, match="weight has no data"):
        export(model, x)
    with pytest.raises(hlokit.Error, match="parameter weight is missing"):
        export(model, x, export_weights=False)(X)


@pytest.mark.parametrize(("inline", "count"), [(True, 2), (False, 3)])
def test_lifted_constants(inline, count):
    program = export(lambda x: x * torch.tensor([1.0, 2, 3]) + torch.tensor(4.0), X, inline_all_constant=inline)
    assert len(program.get_module().inputs) == count
    assert_same(program(X), X * torch.tensor([1, 2, 3]) + 4)


@pytest.mark.parametrize("is_terminal", [False, True])
def test_progress_shows_only_on_a_terminal(is_terminal, monkeypatch, tmp_path):
    class Stream(io.StringIO):
        def isatty(self):
            return is_terminal

    monkeypatch.setattr("sys.stderr", stream := Stream())
    export(nn.Linear(3, 2), X).save(tmp_path)
    assert [step in stream.getvalue() for step in ("Decomposing", "Lowering", "Saving")] == [is_terminal] * 3


def test_target_version():
    assert b"StableHLO_v1.9.0" in export(torch.sin, X, target_version="1.9.0").get_stablehlo_bytecode()


def test_locations_hold_the_module_path_and_the_line():
    model = nn.Sequential(nn.ReLU(), nn.Sequential(Shifted()))
    located = export(model, X, custom_ops_allowed_in_graph={"acme"}).get_module().text(locations=True)
    assert '"1.0/acme.shift.default"' in located
    assert f'test_export.py":{Shifted.forward.__code__.co_firstlineno + 1}:' in located
    assert "nn_module_stack" in export(nn.Sequential(nn.ReLU()), X, export_node_metadata=True).get_stablehlo_text()


def test_unsupported_ops_are_reported_together():
    model = nn.Sequential(Shifted(), Function(torch.special.airy_ai), Shifted())
    with pytest.raises(hlokit.Error) as caught:
        export(model, X)
    assert re.search(r"acme.shift.default\n +in 0 at .*test_export.py:\d+\n +in 2 at", str(caught.value))
    assert re.search(r"aten.special_airy_ai.default\n +in 1 at", str(caught.value))


def test_an_allowed_op_is_a_custom_call():
    text = export(Shifted(), X, custom_ops_allowed_in_graph={"acme"}).get_stablehlo_text()
    (config,) = re.findall(r'custom_call @acme\.shift\.default\(%arg0\) {backend_config = "(.*)"}', text)
    assert json.loads(config.replace("\\22", '"')) == {"by": 2.0}


def test_a_user_may_add_a_lowering(monkeypatch):
    monkeypatch.setitem(LOWERINGS, "acme.shift.default", None)
    register_lowering(torch.ops.acme.shift)(lambda out, x, by: x + by)
    assert_same(export(Shifted(), X)(X), X + 2)
    for wrong, message in [
        (lambda out, x, by: ops.flatten(x), "the lowering gave tensor<6xf32> where PyTorch has tensor<2x3xf32>"),
        (lambda out, x, by: ops.emit("stablehlo.add", x), "cannot take 1 operands"),
        (lambda out, x, by: ops.emit("stablehlo.transpose", x, permutation=[0, 0]), "stablehlo.transpose"),
        (lambda out, x, by: ops.emit("stablehlo.shift", x), "unknown op"),
    ]:
        register_lowering(torch.ops.acme.shift)(wrong)
        with pytest.raises(hlokit.Error, match=f"(?s)cannot export acme.shift.default .*{message}"):
            export(Shifted(), X)
