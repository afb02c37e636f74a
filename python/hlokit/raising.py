"""Raising with patterns that are modules in memory."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from hlokit import _core
from hlokit.module import Module


@dataclass(frozen=True)
class Pattern:
    """An operation to raise, given by a module whose public functions compute it.

    `name` is that of the composites. `captures` maps the positions of scalar arguments to names: each matches any
    constant, which becomes the attribute of that name.
    """

    module: Module
    name: str | None = None
    captures: Mapping[int, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not isinstance(self.module, Module):
            raise TypeError(f"a pattern needs a hlokit.Module, not {self.module!r}")
        for position, name in self.captures.items():
            if not (isinstance(position, int) and 0 <= position < 2**31 and isinstance(name, str)):
                raise TypeError(f"captures maps positions of arguments to names, not {position!r} to {name!r}")


def raise_composites(
    module: Module,
    patterns: Iterable[Pattern | Module] = (),
    *,
    only: Iterable[str] = (),
    exclude: Iterable[str] = (),
    profile: str | os.PathLike[str] = "",
    explain: bool = False,
) -> Module:
    """A new module after `hlokit-raise-composites`, which also finds `patterns`. `exclude` is its option `except`."""
    given = [each if isinstance(each, Pattern) else Pattern(each) for each in patterns]
    fields = [(each.module._core, each.name or "", dict(each.captures)) for each in given]
    return Module(
        _core.raise_composites(module._core, fields, _names(only), _names(exclude), os.fsencode(profile), explain)
    )


def _names(names: Iterable[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)
