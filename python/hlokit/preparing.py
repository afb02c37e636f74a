"""A program that is ready for a back end."""

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple

from hlokit import _core
from hlokit._core import Error

if TYPE_CHECKING:
    from hlokit.module import Module


class Left(NamedTuple):
    """Composites of one name that became plain ops for one reason."""

    name: str
    reason: str
    uses: int


class Prepared:
    """What `Module.prepare` gives: the new `module`, and what was done to it."""

    def __init__(self, module: "Module", preparation: _core.Preparation) -> None:
        self.module = module
        self._preparation = preparation
        self.report = preparation.describe()
        """What `hlokit prepare` prints."""
        self.named = dict(preparation.named())
        """How often the back end will see each of its composites and custom calls."""
        self.left = [Left(*row) for row in preparation.left()]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Replaces a file atomically: with text if its name ends in .mlir, with what the installed back end compiles
        if it ends as that back end's files do (.tflite, .vmfb), and otherwise with an artifact."""
        from hlokit.module import _file_name

        kind = self._kind(path)
        if kind == "compiled":
            save_entries({"main": self}, path)
        elif kind == "text":
            self.module.save(path)
        else:
            self._preparation.save_artifact(self.module._core, _file_name(path))

    def __str__(self) -> str:
        return self.report

    def _kind(self, path: str | os.PathLike[str]) -> str:
        return self._preparation.output_kind(self.module._core, os.fsencode(path))


def save_entries(entries: Mapping[str, Prepared], path: str | os.PathLike[str]) -> None:
    """Compiles programs into one .tflite file, with a signature for each name. Equal weights are stored once."""
    from hlokit._worker import Worker
    from hlokit.module import _file_name

    if not entries:
        raise ValueError("there are no entries to save")
    if any(entry._kind(path) != "compiled" for entry in entries.values()):
        raise Error(f"error: {os.fsdecode(path)}: not every entry was prepared for a back end that writes such a file")
    first = next(iter(entries.values()))
    with Worker(first._preparation.engine()) as worker:
        compiled = worker.compile({name: entry.module._core for name, entry in entries.items()})
        _core.copy_file(first.module._core, os.fsencode(compiled), _file_name(path))
