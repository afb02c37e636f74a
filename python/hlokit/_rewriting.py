"""Checks what the callback of `Module.wrap` answers."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from hlokit._core import Op

Choice = tuple[str, Mapping[str, Any]] | tuple[str, Mapping[str, Any], int] | None
"""A composite's name, its attributes and perhaps its version; None leaves the op as it is."""

_DEEPEST_ATTRIBUTE = 32


def checked_choice(op: Op, choice: object) -> tuple[str, dict[str, Any], int] | None:
    match choice:
        case None:
            return None
        case (str(name), Mapping() as attributes):
            return name, _plain(attributes, "attributes", 0), 0
        case (str(name), Mapping() as attributes, int(version)) if 0 <= version < 2**31:
            return name, _plain(attributes, "attributes", 0), version
    raise TypeError(f"expected None, (name, attributes) or (name, attributes, version) for {op!r}, not {choice!r}")


def _plain(value: object, path: str, depth: int) -> Any:
    """Made of bool, int, float, str, list, dict and NumPy arrays alone."""
    if depth > _DEEPEST_ATTRIBUTE:
        raise ValueError(f"attributes may nest {_DEEPEST_ATTRIBUTE} deep")
    match value:
        case np.generic():
            return _plain(value.item(), path, depth + 1)
        case int() if not -(2**63) <= value < 2**63:
            raise ValueError(f"{path} is {value}, which does not fit 64 bits")
        case bool() | int() | float() | str() | np.ndarray():
            return value
        case list() | tuple():
            return [_plain(item, f"{path}[{index}]", depth + 1) for index, item in enumerate(value)]
        case Mapping():
            if not all(isinstance(key, str) and key for key in value):
                raise TypeError(f"the keys of {path} must be names, not {list(value)!r}")
            return {key: _plain(entry, f"{path}[{key!r}]", depth + 1) for key, entry in value.items()}
    raise TypeError(f"{path} is {value!r}; expected a number, a boolean, a string, an array, a list or a dict")
