"""A save removes only what an earlier save wrote, and may be killed at any point."""

import itertools
import os
import shutil
import signal
import sys

import numpy as np
import pytest
import torch
from exporting import FROZEN, assert_same, contents, export
from hlokit.torch import StableHLOExportOptions, StableHLOGraphModule

import hlokit

X = torch.tensor([[1.0, 2.0]])
OLD_ANSWER = torch.tensor([[12.5, 20.0]])
THEIRS = ("notes.txt", "data/train.csv", "data/mean.npy", "functions/handler.py", "functions/a.meta", "constants/7")


class Scaled(torch.nn.Module):
    """It has a weight and a constant under the same names as the frozen program, and one more weight."""

    def __init__(self):
        super().__init__()
        self.weight, self.bias = torch.nn.Parameter(torch.full((2, 2), 3.0)), torch.nn.Parameter(torch.ones(2))

    def forward(self, x, y):
        return {"y": x @ self.weight + self.bias + y * torch.tensor([5.0, 7.0])}


@pytest.fixture(scope="module")
def program():
    return export(Scaled(), X, X + 1)


@pytest.fixture(params=["saved by 0.1", "saved by this version"])
def folder(request, tmp_path):
    if request.param == "saved by 0.1":
        shutil.copytree(FROZEN, tmp_path / "saved")
    else:
        StableHLOGraphModule.load(FROZEN).save(tmp_path / "saved")
    return tmp_path / "saved"


def add_their_files(folder):
    for name in THEIRS:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("mine")
    return dict.fromkeys(THEIRS, b"mine")


def test_only_the_earlier_saves_files_go(program, folder, tmp_path):
    theirs = add_their_files(folder)
    with (folder / "data/statistics").open("wb") as file:
        np.save(file, np.ones(3))
    theirs["data/statistics"] = (folder / "data/statistics").read_bytes()
    program.save(tmp_path / "alone")
    for _ in range(2):
        program.save(folder)
        assert contents(folder) | {"functions/hlokit-files.json": 0} == (
            contents(tmp_path / "alone") | theirs | {"functions/hlokit-files.json": 0}
        )
    loaded = StableHLOGraphModule.load(folder)
    assert set(loaded.state_dict) == {"weight", "bias"}
    assert_same(loaded(X, X), Scaled()(X, X))


def test_a_project_folder_may_hold_a_program_but_loses_no_file_to_it(program, tmp_path):
    theirs = add_their_files(tmp_path)
    (tmp_path / "data/bias").write_text("mine")
    before = contents(tmp_path)
    with pytest.raises(hlokit.Error, match="data/bias is in the way"):
        program.save(tmp_path)
    assert contents(tmp_path) == before
    (tmp_path / "data/bias").unlink()
    program.save(tmp_path)
    assert theirs.items() <= contents(tmp_path).items()


def test_an_unused_weight_of_an_old_save_gives_way(program, tmp_path):
    folder = shutil.copytree(FROZEN, tmp_path / "saved")
    shutil.copy(folder / "data/calls", folder / "data/bias")
    StableHLOGraphModule.load(FROZEN).save(folder, StableHLOExportOptions(save_weights=False))
    program.save(folder)
    assert_same(StableHLOGraphModule.load(folder)(X, X), Scaled()(X, X))


def test_an_export_without_weights_keeps_those_that_are_there(program, tmp_path):
    program.save(tmp_path)
    export(Scaled(), X, X + 1, export_weights=False).save(tmp_path)
    assert_same(StableHLOGraphModule.load(tmp_path)(X, X), Scaled()(X, X))
    StableHLOGraphModule.load(FROZEN).save(tmp_path)
    assert set(contents(tmp_path / "data")) == {"weight", "calls"}


def test_a_save_that_fails_changes_nothing(program, folder, monkeypatch):
    def fill_the_disk(file, *_, **__):
        file.write(b"half")
        raise OSError("the disk is full")

    before = contents(folder.parent)
    monkeypatch.setattr(np, "save", fill_the_disk)
    for path in folder, folder.with_name("new"):
        with pytest.raises(OSError, match="the disk is full"):
            program.save(path)
    assert contents(folder.parent) == before


def test_a_manifest_cannot_reach_outside(program, tmp_path):
    program.save(tmp_path / "saved")
    (tmp_path / "saved/functions/hlokit-files.json").write_text('{"files": ["data/../../x"], "unclaimed": []}')
    with pytest.raises(hlokit.Error, match=r"hlokit-files\.json: .* not a plain file name"):
        program.save(tmp_path / "saved")


def is_killed_saving(program, folder, step):
    """Saves in a child process, which kills itself just before its `step`-th change to the file system."""
    if child := os.fork():
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        assert status in (0, -signal.SIGKILL)
        return status != 0
    steps = itertools.count()

    def watch(event, arguments):
        writes = event == "open" and arguments[2] & os.O_CREAT
        if (writes or event in ("os.rename", "os.remove", "os.rmdir", "os.mkdir")) and next(steps) == step:
            os.kill(os.getpid(), signal.SIGKILL)

    try:
        sys.addaudithook(watch)
        program.save(folder)
        os._exit(0)
    finally:
        os._exit(1)


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_save_may_be_killed_at_every_step(program, folder, tmp_path):
    (folder / "data/train.csv").write_text("mine")
    clean, new_answer = shutil.copytree(folder, tmp_path / "clean"), Scaled()(X, X)["y"]
    program.save(clean)
    is_new = []
    for step in itertools.count():
        copy = shutil.copytree(folder, tmp_path / str(step))
        if not is_killed_saving(program, copy, step):
            break
        loaded = StableHLOGraphModule.load(copy)
        is_new.append("bias" in loaded.state_dict)
        assert_same(loaded(X, X)["y"], new_answer if is_new[-1] else OLD_ANSWER)
        assert hlokit.load(copy).text() == loaded.get_module().text()
        program.save(copy)
        assert contents(copy) == contents(clean)
    assert is_new == sorted(is_new)
    assert min(is_new.count(False), is_new.count(True)) > 10
