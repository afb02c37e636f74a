"""Programs of several entries, their passes, and the names of their results."""

import collections
import warnings

import numpy as np
import pytest
import torch
from exporting import assert_same, contents, export, outline, tool
from hlokit.torch import StableHLOExportOptions, StableHLOGraphModule, exported_program_to_stablehlo
from torch import nn
from torch.export import Dim

import hlokit

X = torch.tensor([1.0, -2.0])


class Memory(nn.Module):
    def __init__(self):
        super().__init__()
        self.layer, self.total = nn.Linear(2, 2), nn.Buffer(torch.zeros(2))

    def forward(self, x, writes):
        if writes:
            self.total.add_(x)
        return nn.functional.silu(self.layer(x)) + self.total


class Wrapper(nn.Module):
    def __init__(self, inner):
        super().__init__()
        self.inner = inner

    def forward(self, x):
        return self.inner(x, False)


@pytest.mark.parametrize("as_constants", [False, True])
def test_entries_share_weights_and_state(as_constants, tmp_path):
    model = Memory()
    entries = {"read": torch.export.export(Wrapper(model), (X,)), "write": torch.export.export(model, (X, True))}
    exported_program_to_stablehlo(entries, StableHLOExportOptions(weights_as_constants=as_constants)).save(tmp_path)
    assert len(contents(tmp_path / "data")) == (1 if as_constants else 3)
    plain = StableHLOGraphModule.load(tmp_path)
    raised = plain.transform("hlokit-raise-composites")
    assert [outline(raised.get_module(name).composites()) for name in entries] == ["hlokit.silu"] * 2
    first = model(X, False)
    for _ in range(2):
        assert_same(raised.evaluate("write", (X, True)), model(X, True))
        assert_same(raised.evaluate("read", (X,)), model(X, False))
    assert_same(plain.evaluate("read", (X,)), first)

    assert len(hlokit.load(tmp_path, "write").outputs) == 2
    assert "choose one of read, write" in tool("info", tmp_path).stderr
    with pytest.raises(hlokit.Error, match="choose one of 'read', 'write'"):
        plain(X)


def test_weights_are_baked_in_after_saving_and_state_is_not(tmp_path):
    model = Memory()
    entries = {"read": torch.export.export(Wrapper(model), (X,)), "write": torch.export.export(model, (X, True))}
    exported_program_to_stablehlo(entries).save(tmp_path)
    prepared = StableHLOGraphModule.load(tmp_path).prepare("litert")
    StableHLOGraphModule.load(tmp_path).bake_weights().save(tmp_path)
    assert list(contents(tmp_path / "data")) == ["inner.total"]
    expected = model(X, True), model(X, False)
    for program in (StableHLOGraphModule.load(tmp_path), prepared):
        assert_same((program.evaluate("write", (X, True)), program.evaluate("read", (X,))), expected)
    assert [port.name for port in prepared.entries["read"].module.inputs] == ["inner.total", "x"]


def test_a_prepared_program_keeps_its_guards_and_types():
    table = nn.Embedding(5, 2, dtype=torch.bfloat16)
    prepared = export(table, torch.tensor([1, 2]), dynamic=({0: Dim("n")},)).prepare("litert", dynamic_size=1)
    assert_same(prepared(torch.tensor([4])), table(torch.tensor([4])))
    with pytest.raises(hlokit.Error, match="index 7 is out of range"):
        prepared(torch.tensor([7]))


def test_entries_that_are_converted_apart_are_reported():
    model = Memory()
    with warnings.catch_warnings(action="error", category=UserWarning):
        export(model, X, True)
        export(model, X, True, weights_as_constants=True)
    with pytest.warns(UserWarning, match="each have a copy of total.*convert them together"):
        export(model, X, False)


def test_an_entry_may_not_hold_a_view_of_what_another_updates():
    writer, reader = Memory(), Memory()
    reader.total = writer.total[:1]
    entries = {"write": torch.export.export(writer, (X, True)), "read": torch.export.export(Wrapper(reader), (X,))}
    with pytest.raises(hlokit.Error, match=r"inner\.total is a view of the memory of total"):
        exported_program_to_stablehlo(entries)


def test_different_models_keep_their_own_weights():
    models = {"a": nn.Linear(2, 2), "b": nn.Linear(2, 2)}
    models["b"].bias.data = models["a"].bias.data.clone()
    program = exported_program_to_stablehlo({name: torch.export.export(each, (X,)) for name, each in models.items()})
    assert set(program.state_dict) == {"weight", "bias", "b.weight"}
    assert_same(program.evaluate("b", (X,)), models["b"](X))
    with pytest.raises(hlokit.Error, match="each have their own total"):
        exported_program_to_stablehlo({name: torch.export.export(Memory(), (X, True)) for name in "ab"})
    with pytest.raises(ValueError, match="is a file name"):
        exported_program_to_stablehlo({"../a": torch.export.export(models["a"], (X,))})


def test_a_transformed_program_can_be_saved(tmp_path):
    program = export(lambda x: x.flip(0), torch.ones(3), dynamic=({0: Dim("n")},))
    program.transform("stablehlo-refine-arguments{types=tensor<2xf32>},stablehlo-refine-shapes").save(tmp_path)
    assert_same(StableHLOGraphModule.load(tmp_path)(X), X.flip(0))
    assert b'"shape": [2], "dtype": "float32", "dynamic_dims": []' in contents(tmp_path)["functions/forward.meta"]
    np.testing.assert_equal(program(torch.arange(3.0)).numpy(), [2, 1, 0])


def test_results_have_names():
    pair = collections.namedtuple("Pair", "low high")
    for function, names in [
        (lambda x: x + 1, ["output"]),
        (lambda x: (None, x + 1, x.add_(1) * 2), ["output.1", "output.2", "updated.args_0"]),
        (lambda x: {'a"': x + 1, "b": pair(x - 1, [x * 2])}, ['a"', "b.low", "b.high.0"]),
    ]:
        assert [port.name for port in export(function, X.clone()).get_module().outputs] == names
