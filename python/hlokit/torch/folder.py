"""A program on disk, in torch_xla's layout."""

import json
import os
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

import numpy as np

from hlokit._arrays import map_npy
from hlokit._core import Error
from hlokit.torch import store
from hlokit.torch.dtypes import FROM_NAME, NUMPY_TYPES
from hlokit.torch.function import Function, load_structure
from hlokit.torch.progress import progress
from hlokit.torch.signature import FunctionExtras, FunctionMeta, InputLocation
from hlokit.torch.store import Manifest, blaming, file_name, find

_EXTRAS = ".hlokit.json"


def state_name(name: str) -> str:
    """The name with any path separator, which a `ModuleDict` key may hold, escaped as in a URL."""
    return re.sub(f"[%{store.SEPARATORS}]", lambda match: f"%{ord(match[0]):02X}", name)


def _file_of(at: InputLocation) -> str:
    return file_name("data", at.name) if at.type_ == "parameter" else f"constants/{at.position}"


def _array_files(locations: Iterable[InputLocation]) -> list[str]:
    return [_file_of(at) for at in locations if at.type_ != "input_arg"]


def _in_part(part: str, names: Iterable[str]) -> list[str]:
    return [name for name in names if name.startswith(f"{part}/")]


def save(
    folder: Path,
    functions: Sequence[Function],
    state: Mapping[str, np.ndarray] | None,
    constants: Sequence[np.ndarray],
    with_text: bool,
) -> None:
    """If `state` is None, or lacks a weight that the program needs, the weights that the folder holds stay."""
    arrays = {file_name("data", name): array for name, array in (state or {}).items()}
    arrays |= {f"constants/{position}": array for position, array in enumerate(constants)}
    contents = {name: data for function in functions for name, data in _function_files(function, with_text).items()}
    needed = _array_files(at for function in functions for at in function.meta.input_locations)
    keeps_weights = state is None or not arrays.keys() >= set(needed)

    with store.staging(folder) as stage:
        earlier, new = store.read_manifest(folder) or _infer_manifest(folder), [*arrays, *contents]
        replaceable = {*earlier.files, *earlier.unclaimed, *_array_files(_locations_in(folder, earlier.files))}
        for name in new:
            path = folder / name
            if os.path.lexists(path) and (name not in replaceable or path.is_dir()):
                raise Error(f"{path} is in the way, and is not part of a saved program")
        with progress("Saving", sum(array.nbytes for array in arrays.values()), "B") as bar:
            for name, array in arrays.items():
                with (stage / name).open("xb") as file:
                    np.save(file, _storable(array), allow_pickle=False)
                bar.update(array.nbytes)
        for name, data in contents.items():
            (stage / name).write_bytes(data)

        left = [name for name in earlier.files if not (stage / name).exists() and (folder / name).is_file()]
        kept = _in_part("data", left) if keeps_weights else []
        unclaimed = [name for name in earlier.unclaimed if name not in arrays and (folder / name).exists()]
        store.commit(folder, Manifest(new + kept, unclaimed), set(left) - set(kept))


def _function_files(function: Function, with_text: bool) -> dict[str, bytes]:
    contents = {".meta": json.dumps(asdict(function.meta)).encode(), ".bytecode": function.bytecode}
    if with_text and function.text is not None:
        contents[".mlir"] = function.text.encode()
    if function.extras != FunctionExtras():
        contents[_EXTRAS] = json.dumps(asdict(function.extras)).encode()
    return {file_name("functions", function.meta.name + suffix): data for suffix, data in contents.items()}


def _storable(array: np.ndarray) -> np.ndarray:
    """Row-major, and as raw bytes where .npy has no name for the type."""
    array = np.require(array, requirements="C")
    return array if array.dtype.isbuiltin != 2 else array.view(f"V{array.itemsize}")


def _metas_among(names: Iterable[str]) -> list[str]:
    return [name for name in _in_part("functions", names) if name.endswith(".meta")]


def _listing(folder: Path, pattern: str) -> list[str]:
    paths = sorted(folder.glob(pattern), key=lambda path: (path.stem != "forward", path))
    return [f"{path.parent.name}/{path.name}" for path in paths if not path.name.startswith(".")]


def _locations_in(folder: Path, names: Iterable[str]) -> list[InputLocation]:
    """Of the entries among these files that can be read."""
    locations = []
    for name in _metas_among(names):
        with suppress(Error):
            locations += _load_meta(folder / name).input_locations
    return locations


def _infer_manifest(folder: Path) -> Manifest:
    """Without a manifest, a save is known to have written just what its entries lead to."""
    files: list[str] = []
    for name in _listing(folder, "functions/*.meta"):
        with suppress(Error):
            files += _array_files(_load_meta(folder / name).input_locations)
            stem = name.removesuffix(".meta")
            files += [stem + suffix for suffix in (".meta", ".bytecode", ".mlir", _EXTRAS)]
            files += _array_files(_load_extras(folder / (stem + _EXTRAS)).mutations)
    files = [name for name in dict.fromkeys(files) if (folder / name).exists()]
    return Manifest(files, sorted(set(_stored_weights(folder)) - set(files)) if files else [])


def _stored_weights(folder: Path) -> list[str]:
    """The arrays in data/ that may be weights. A user's own would end in .npy, as a weight's name does not."""

    def is_array(path: Path) -> bool:
        with suppress(OSError), path.open("rb") as file:
            return file.read(len(np.lib.format.MAGIC_PREFIX)) == np.lib.format.MAGIC_PREFIX
        return False

    names = [name for name in _listing(folder, "data/*") if not name.endswith(".npy")]
    return [name for name in names if (folder / name).is_file() and is_array(folder / name)]


def _load_meta(path: Path) -> FunctionMeta:
    with blaming(path):
        meta = FunctionMeta.from_json(json.loads(path.read_bytes()))
        for at, _ in zip(meta.input_locations, meta.input_signature, strict=True):
            if at.type_ == "parameter":
                _file_of(at)
            elif at.type_ not in ("input_arg", "constant") or not isinstance(at.position, int) or at.position < 0:
                raise ValueError(f"an input cannot come from {at}")
        return meta


def _load_extras(path: Path) -> FunctionExtras:
    with blaming(path):
        return FunctionExtras.from_json(json.loads(path.read_bytes()))


def _load_function(folder: Path, stem: str, present: Collection[str]) -> Function:
    meta = _load_meta(path := find(folder, stem + ".meta"))
    with blaming(path):
        structures = load_structure(meta.input_pytree_spec), load_structure(meta.output_pytree_spec)
    extras = _load_extras(find(folder, stem + _EXTRAS)) if stem + _EXTRAS in present else FunctionExtras()
    with blaming(path := find(folder, stem + ".mlir")):
        text = path.read_text("utf-8-sig", "replace") if stem + ".mlir" in present and path.exists() else None
    with blaming(path := find(folder, stem + ".bytecode")):
        return Function(meta, extras, path.read_bytes(), text, *structures)


def _load_array(path: Path, dtype: str | None) -> np.ndarray:
    with blaming(path):
        array = map_npy(path)
        return array.view(NUMPY_TYPES[FROM_NAME[dtype]]) if dtype and array.dtype.kind == "V" else array


def load(folder: Path) -> tuple[list[Function], dict[str, np.ndarray], list[np.ndarray]]:
    """The functions, the state and the constants."""
    if not folder.is_dir():
        raise Error(f"{folder} is not a saved program: it is no folder")
    with store.locked(folder):
        manifest = store.read_manifest(folder)
        files = manifest.files if manifest else _listing(folder, "functions/*") + _stored_weights(folder)
        functions = [_load_function(folder, name.removesuffix(".meta"), files) for name in _metas_among(files)]
        if not functions:
            raise Error(f"{folder} is not a saved program: it has no functions/*.meta")
        inputs = [pair for f in functions for pair in zip(f.meta.input_locations, f.meta.input_signature, strict=True)]
        dtypes = {_file_of(at): signature.dtype for at, signature in inputs if at.type_ != "input_arg"}

        def array(name: str) -> np.ndarray:
            return _load_array(find(folder, name), dtypes.get(name))

        weights = [name for name in dict.fromkeys(_in_part("data", [*files, *dtypes])) if find(folder, name).exists()]
        count = max((at.position + 1 for at, _ in inputs if at.type_ == "constant"), default=0)
        state = {name.removeprefix("data/"): array(name) for name in weights}
        return functions, state, [array(f"constants/{position}") for position in range(count)]
