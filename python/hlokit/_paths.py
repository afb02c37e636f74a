"""Paths as the extension takes them."""

import os


def file_name(path: str | os.PathLike[str]) -> bytes:
    name = os.fsencode(path)
    if b"\0" in name:
        raise ValueError("a path cannot hold a null character")
    return b"./-" if name == b"-" else name
