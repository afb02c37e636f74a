"""A program on disk, in torch_xla's layout."""

import json
import os
import re
import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

import numpy as np

from hlokit._core import Error
from hlokit.torch.dtypes import FROM_NAME, NUMPY_TYPES
from hlokit.torch.function import Function, load_structure
from hlokit.torch.progress import progress
from hlokit.torch.signature import FunctionExtras, FunctionMeta

_SEPARATORS = r"/\\\x00"
_EXTRAS = ".hlokit.json"


def state_name(name: str) -> str:
    """The name with any path separator, which a `ModuleDict` key may hold, escaped as in a URL."""
    return re.sub(f"[%{_SEPARATORS}]", lambda match: f"%{ord(match[0]):02X}", name)


def _inside(folder: Path, name: str) -> Path:
    if name in ("", ".", "..") or re.search(f"[{_SEPARATORS}]", name):
        raise Error(f"{name!r} is not a plain file name, so it cannot be in {folder.name}/")
    return folder / name


def save(
    folder: Path,
    functions: Sequence[Function],
    state: Mapping[str, np.ndarray] | None,
    constants: Sequence[np.ndarray],
    with_text: bool,
) -> None:
    """With no `state`, the weights that the folder holds stay."""
    parts = (
        ["constants", "functions"]
        if state is None and (folder / "data").is_dir()
        else ["constants", "data", "functions"]
    )
    with _replacing(folder, parts) as stage:
        files = {_inside(stage / "data", name): array for name, array in (state or {}).items()}
        files |= {stage / "constants" / str(position): array for position, array in enumerate(constants)}
        with progress("Saving", sum(array.nbytes for array in files.values()), "B") as bar:
            for path, array in files.items():
                with path.open("wb") as file:
                    np.save(file, _storable(array), allow_pickle=False)
                bar.update(array.nbytes)
        for function in functions:
            contents = {".meta": json.dumps(asdict(function.meta)).encode(), ".bytecode": function.bytecode}
            if with_text and function.text is not None:
                contents[".mlir"] = function.text.encode()
            if function.extras != FunctionExtras():
                contents[_EXTRAS] = json.dumps(asdict(function.extras)).encode()
            for suffix, content in contents.items():
                _inside(stage / "functions", function.meta.name + suffix).write_bytes(content)


def _storable(array: np.ndarray) -> np.ndarray:
    """Row-major, and as raw bytes where .npy has no name for the type."""
    array = np.require(array, requirements="C")
    return array if array.dtype.isbuiltin != 2 else array.view(f"V{array.itemsize}")


@contextmanager
def _replacing(folder: Path, parts: Sequence[str]) -> Iterator[Path]:
    """A place in which to fill `parts`, which on success take the place of those in `folder`. Other files stay."""
    is_new = not folder.exists()
    if not any(folder.glob("functions/*.meta")):
        for part in parts:
            if (folder / part).is_file() or any((folder / part).glob("*")):
                raise Error(f"{folder / part} is in the way, and is not part of a saved program")
    folder.parent.mkdir(parents=True, exist_ok=True)
    scratch = Path(tempfile.mkdtemp(prefix=".saving-", dir=folder.parent if is_new else folder))
    try:
        stage = scratch / "new"
        for part in parts:
            (stage / part).mkdir(parents=True)
        yield stage
        # A reader starts from functions/, so that goes first and comes back last: it never meets a mix of two saves.
        old = [(folder / part, scratch / part) for part in reversed(parts) if os.path.lexists(folder / part)]
        _rename_all([(stage, folder)] if is_new else old + [(stage / part, folder / part) for part in parts])
    finally:
        shutil.rmtree(scratch)


def _rename_all(moves: Sequence[tuple[Path, Path]]) -> None:
    done = []
    try:
        for source, target in moves:
            source.rename(target)
            done.append((source, target))
    except BaseException:
        for source, target in reversed(done):
            target.rename(source)
        raise


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, EOFError, ValueError, LookupError, TypeError, AttributeError, RecursionError) as reason:
        raise Error(f"cannot load {path}: {getattr(reason, 'strerror', None) or reason}") from None


def _load_function(path: Path) -> Function:
    with _reading(path):
        meta = FunctionMeta.from_json(json.loads(path.read_bytes()))
        for at, _ in zip(meta.input_locations, meta.input_signature, strict=True):
            if at.type_ == "parameter":
                _inside(path.parent.with_name("data"), at.name)
            elif at.type_ not in ("input_arg", "constant") or not isinstance(at.position, int) or at.position < 0:
                raise ValueError(f"an input cannot come from {at}")
        structures = load_structure(meta.input_pytree_spec), load_structure(meta.output_pytree_spec)
    with _reading(file := path.with_suffix(_EXTRAS)):
        extras = FunctionExtras.from_json(json.loads(file.read_bytes())) if file.exists() else FunctionExtras()
    with _reading(file := path.with_suffix(".mlir")):
        text = file.read_text("utf-8-sig") if file.exists() else None
    with _reading(file := path.with_suffix(".bytecode")):
        return Function(meta, extras, file.read_bytes(), text, *structures)


def _load_array(path: Path, dtype: str | None) -> np.ndarray:
    """The file is mapped, not read, and changes to the array do not reach it."""
    with _reading(path):
        array = np.asarray(np.lib.format.open_memmap(path, mode="c"))
        return array.view(NUMPY_TYPES[FROM_NAME[dtype]]) if dtype and array.dtype.kind == "V" else array


def load(folder: Path) -> tuple[list[Function], dict[str, np.ndarray], list[np.ndarray]]:
    """The functions, with `forward` first, the state and the constants."""
    paths = sorted(folder.glob("functions/*.meta"), key=lambda path: (path.stem != "forward", path))
    functions = [_load_function(path) for path in paths if not path.name.startswith(".")]
    if not functions:
        raise Error(f"{folder} is not a saved program: it has no functions/*.meta")
    dtypes = {
        str(at): signature.dtype
        for function in functions
        for at, signature in zip(function.meta.input_locations, function.meta.input_signature, strict=True)
    }
    files = [path for path in sorted(folder.glob("data/*")) if not path.name.startswith(".")]
    state = {path.name: _load_array(path, dtypes.get(f"parameter {path.name}")) for path in files}
    count = sum(path.name.isdigit() for path in folder.glob("constants/*"))
    constants = [_load_array(folder / "constants" / str(i), dtypes.get(f"constant {i}")) for i in range(count)]
    return functions, state, constants
