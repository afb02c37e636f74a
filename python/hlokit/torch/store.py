"""Replaces some files of a folder in one step, even if the process is killed on the way.

1. The new files are written under `.hlokit-saving/`, with a manifest of them and a list of the old ones that must go.
2. That is renamed to `.hlokit-saved/`. From this moment the folder holds the new program, because readers take a file
   from there if it is there, and the entries from the manifest. hlokit/portable/ExportFolder.cpp reads the same way.
3. The old files go, and the new ones move to their places, the manifest last.

The next save first throws away a `.hlokit-saving/` that it finds, and finishes a `.hlokit-saved/`.
"""

import fcntl
import json
import os
import re
import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from hlokit._core import Error

PARTS = ("constants", "data", "functions")
SEPARATORS = r"/\\\x00"
MANIFEST = "functions/hlokit-files.json"
_STAGED, _COMMITTED, _STALE = ".hlokit-saving", ".hlokit-saved", "stale.json"


@dataclass
class Manifest:
    files: list[str]
    """What saves wrote, and so what a save may remove."""

    unclaimed: list[str]
    """Arrays that a save without a manifest may have written. They give way to a weight of their name, or else stay."""


def file_name(part: str, name: str) -> str:
    if part not in PARTS or name in ("", ".", "..") or re.search(f"[{SEPARATORS}]", name):
        raise Error(f"{name!r} is not a plain file name, so it cannot be in {part}/")
    return f"{part}/{name}"


@contextmanager
def blaming(path: Path) -> Iterator[None]:
    """Turns whatever goes wrong in reading a file into an error that names it."""
    try:
        yield
    except (Error, OSError, EOFError, ValueError, LookupError, TypeError, AttributeError, RecursionError) as reason:
        raise Error(f"cannot load {path}: {getattr(reason, 'strerror', None) or reason}") from None


def find(folder: Path, name: str) -> Path:
    waiting = folder / _COMMITTED / name
    return waiting if waiting.exists() else folder / name


def _checked(names: list[str]) -> list[str]:
    return [file_name(*name.split("/", 1)) for name in names]


def read_manifest(folder: Path) -> Manifest | None:
    """None for a folder that torch_xla or hlokit 0.1 saved."""
    if not (path := find(folder, MANIFEST)).exists():
        return None
    with blaming(path):
        fields = json.loads(path.read_bytes())
        return Manifest(_checked(fields["files"]), _checked(fields["unclaimed"]))


@contextmanager
def locked(folder: Path, mode: int = fcntl.LOCK_SH) -> Iterator[None]:
    """Keeps saves apart from each other and from loads. The lock ends with its process."""
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        # Some network file systems cannot lock a folder, which is no reason to refuse them.
        with suppress(OSError):
            fcntl.flock(descriptor, mode)
        yield
    finally:
        os.close(descriptor)


@contextmanager
def staging(folder: Path) -> Iterator[Path]:
    """Clears up after an earlier save, and gives a place for the files that `commit` will bring in."""
    is_new, stage = not folder.exists(), folder / _STAGED
    folder.mkdir(parents=True, exist_ok=True)
    with locked(folder, fcntl.LOCK_EX):
        shutil.rmtree(stage, ignore_errors=True)
        try:
            _finish(folder)
            for part in PARTS:
                (stage / part).mkdir(parents=True)
            yield stage
        finally:
            shutil.rmtree(stage, ignore_errors=True)
            if is_new and not any(folder.iterdir()):
                folder.rmdir()


def commit(folder: Path, manifest: Manifest, stale: Collection[str]) -> None:
    for part in (folder / part for part in PARTS):
        if os.path.lexists(part) and not (part.is_dir() and os.access(part, os.W_OK)):
            raise Error(f"{part} is in the way: it must be a folder that can be written to")
    stage = folder / _STAGED
    (stage / _STALE).write_text(json.dumps(sorted(stale)))
    (stage / MANIFEST).write_text(json.dumps(asdict(manifest), indent=1))
    stage.rename(folder / _COMMITTED)
    _finish(folder)


def _finish(folder: Path) -> None:
    waiting = folder / _COMMITTED
    if (waiting / MANIFEST).exists():
        with blaming(waiting / _STALE):
            stale = _checked(json.loads((waiting / _STALE).read_bytes()))
        names = [f"{part}/{path.name}" for part in PARTS for path in (waiting / part).iterdir()]
        # Other tools start from functions/*.meta, so those go first and come last: they never meet a mix of two saves.
        metas = [name for name in names if name.startswith("functions/") and name.endswith(".meta")]
        names.sort(key=lambda name: (name == MANIFEST, name in metas))
        for name in [*metas, *reversed(stale)]:
            (folder / name).unlink(missing_ok=True)
        for part in PARTS:
            (folder / part).mkdir(exist_ok=True)
        for name in names:
            # A move to another disk is a copy, which must not write into a file that a loaded program has mapped.
            (folder / name).unlink(missing_ok=True)
            shutil.move(waiting / name, folder / name)
    if waiting.exists():
        shutil.rmtree(waiting)
