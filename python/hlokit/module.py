"""A program, and the ways to get one."""

import os

from hlokit import _core


class Module:
    """A verified program. It never changes, so threads may share it."""

    def __init__(self, core: _core.Module) -> None:
        self._core = core

    def transform(self, pipeline: str) -> "Module":
        """A new module after a pass pipeline, such as `"hlokit-raise-composites{only=gelu},cse"`."""
        return Module(self._core.transform(pipeline))

    def text(self, *, locations: bool = False, generic: bool = False) -> str:
        """The program as MLIR text."""
        return self._core.text(locations, generic)

    def __str__(self) -> str:
        return self.text()


def load(path: str | os.PathLike[str]) -> Module:
    """Opens a file of text, MLIR bytecode or a portable artifact, whatever its name."""
    return Module(_core.load(os.fsencode(path)))


def parse(program: str | bytes) -> Module:
    """Reads text, MLIR bytecode or a portable artifact from memory."""
    return Module(_core.parse(program.encode() if isinstance(program, str) else bytes(memoryview(program))))
