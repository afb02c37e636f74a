"""Has a back end write its own file for prepared programs."""

import os
from collections.abc import Mapping

from hlokit import _core
from hlokit._core import Error
from hlokit._paths import file_name
from hlokit._worker import Worker


def compile_entries(
    entries: Mapping[str, tuple[_core.Module, _core.Preparation]], path: str | os.PathLike[str]
) -> None:
    if not entries:
        raise ValueError("there are no entries to save")
    if any(how.output_kind(module, os.fsencode(path)) != "compiled" for module, how in entries.values()):
        raise Error(f"error: {os.fsdecode(path)}: not every entry was prepared for a back end that writes such a file")
    first, preparation = next(iter(entries.values()))
    with Worker(preparation.engine()) as worker:
        compiled = worker.compile({name: module for name, (module, _) in entries.items()})
        _core.copy_file(first, os.fsencode(compiled), file_name(path))
