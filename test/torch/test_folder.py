"""Saving and loading in torch_xla's layout, and the command line."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from exporting import FROZEN, assert_same, contents, export, tool
from hlokit.torch import StableHLOExportOptions, StableHLOGraphModule, save_torch_model_as_stablehlo
from hlokit.torch.__main__ import main
from torch import nn

import hlokit

X = torch.tensor([[1.0, 2.0]])


class Counter(nn.Module):
    """What inputs/counter was exported from."""

    def __init__(self):
        super().__init__()
        self.weight = nn.Parameter(torch.tensor([[0.5, 1.0], [2.0, -1.0]], dtype=torch.bfloat16).t())
        self.register_buffer("calls", torch.tensor(0))

    def forward(self, x, unused):
        self.calls += 1
        return {"y": x @ self.weight.float() + torch.tensor([10.0, 20.0]) * self.calls, "nothing": None}


@pytest.fixture(scope="module")
def program():
    return export(Counter(), X, X + 1)


@pytest.fixture
def saved(tmp_path):
    return Path(shutil.copytree(FROZEN, tmp_path / "saved"))


def test_layout(program, tmp_path):
    program.save(tmp_path / "new/folder")
    written = contents(tmp_path / "new/folder")
    assert set(written) == set(contents(FROZEN)) | {"functions/hlokit-files.json"}
    meta = json.loads(written["functions/forward.meta"])
    assert meta == json.loads((FROZEN / "functions/forward.meta").read_text())
    assert meta["input_locations"][0] == {"type_": "parameter", "position": -1, "name": "weight"}
    assert meta["unused_inputs"] == [
        [{"type_": "input_arg", "position": 1, "name": ""}, {"shape": [1, 2], "dtype": "float32", "dynamic_dims": []}]
    ]


def test_a_frozen_export_still_runs_and_keeps_its_state(saved):
    model, loaded = Counter(), StableHLOGraphModule.load(saved)
    assert_same(loaded(X, X), model(X, X))
    assert contents(saved) == contents(FROZEN)
    loaded.save(saved)
    assert_same(StableHLOGraphModule.load(saved)(X, X), model(X, X))


def test_saving_replaces_a_program_and_spares_other_files(saved):
    (saved / "notes.txt").write_text("mine")
    save_torch_model_as_stablehlo(nn.ReLU(), (X,), saved, StableHLOExportOptions(include_human_readable_text=False))
    files = {"functions/forward.meta", "functions/forward.bytecode", "functions/hlokit-files.json", "notes.txt"}
    assert set(contents(saved)) == files | {"functions", "data", "constants"}


def test_saving_without_weights_keeps_those_that_are_there(program, saved, tmp_path):
    for folder in saved, tmp_path / "bare":
        program.save(folder, StableHLOExportOptions(save_weights=False))
    assert contents(saved / "data") == contents(FROZEN / "data")
    with pytest.raises(hlokit.Error, match="parameter weight is missing"):
        StableHLOGraphModule.load(tmp_path / "bare")(X, X)


def test_a_state_name_stays_in_its_folder(saved, tmp_path):
    class Keyed(nn.Module):
        def __init__(self):
            super().__init__()
            self.table = nn.ParameterDict({"a/b": torch.ones(2)})

        def forward(self, x):
            return x + self.table["a/b"]

    export(Keyed(), X).save(tmp_path / "keyed")
    assert list(contents(tmp_path / "keyed/data")) == ["table.a%2Fb"]
    loaded = StableHLOGraphModule.load(tmp_path / "keyed")
    assert_same(loaded(X), X + 1)

    loaded.state_dict["../../../outside"] = np.ones(1)
    with pytest.raises(hlokit.Error, match="not a plain file name"):
        loaded.save(tmp_path / "other")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["keyed", "saved"]

    meta = saved / "functions/forward.meta"
    meta.write_text(meta.read_text().replace('"name": "weight"', '"name": "../constants/0"'))
    with pytest.raises(hlokit.Error, match="not a plain file name"):
        StableHLOGraphModule.load(saved)


def test_pickled_arrays_are_refused(saved):
    with (saved / "data/weight").open("wb") as file:
        np.save(file, np.array([{}]), allow_pickle=True)
    with pytest.raises(hlokit.Error, match=r"data/weight: .*objects"):
        StableHLOGraphModule.load(saved)


@pytest.mark.parametrize(
    "name", ["functions/forward.meta", "functions/forward.hlokit.json", "data/calls", "constants/0"]
)
def test_a_damaged_file_is_named(saved, name):
    (saved / name).write_bytes((saved / name).read_bytes()[:-3])
    with pytest.raises(hlokit.Error, match=f"cannot load .*{name}"):
        StableHLOGraphModule.load(saved)


def test_tools_open_a_folder(program, saved):
    assert len(hlokit.load(saved).inputs) == 4
    program.save(saved)
    assert [port.name for port in hlokit.load(saved).inputs] == ["weight", "calls", "c_lifted_tensor_0", "x"]
    assert "weight" in tool("info", saved).stdout
    assert "dot_general" in tool("opt", saved, "--cse").stdout
    assert "dot_general" in tool("translate", "--deserialize", saved, "--function", "forward").stdout
    assert "digraph" in tool("view", saved, "-o", saved / "g.dot").stdout + (saved / "g.dot").read_text()
    for arguments, message in [
        ([saved, "--function", "decode"], "no function 'decode'; choose one of forward"),
        ([saved / "data"], "not a saved program"),
        ([saved / "functions/forward.mlir", "--function", "f"], "only an export folder"),
    ]:
        refused = tool("info", *arguments)
        assert (refused.returncode, message in refused.stderr) == (1, True)


def test_command_line(tmp_path, capsys):
    model, archive = nn.Sequential(nn.Linear(2, 2), nn.GELU()), tmp_path / "model.pt2"
    torch.export.save(torch.export.export(model, (X,)), archive)
    output = ["-o", str(tmp_path / "out")]
    assert main([str(archive), *output, "--composite", "aten.gelu", "--composite", "torch.nn.Linear"]) == 0
    loaded = StableHLOGraphModule.load(tmp_path / "out")
    assert [composite.name for composite in loaded.get_module().composites()] == ["torch.Linear", "aten.gelu.default"]
    assert_same(loaded(X), model(X))

    for arguments, message in [
        ([__file__], "is not an archive"),
        ([str(tmp_path / "absent.pt2")], "No such file"),
        ([str(archive), "--composite", "aten.nonsense"], "no op or class named"),
        ([str(archive), "--target", "99.0.0"], "99.0.0"),
    ]:
        assert main([*arguments, *output]) == 1
        assert message in capsys.readouterr().err
