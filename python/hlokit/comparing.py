"""Compares two programs, holds a back end to the interpreter, and cuts test cases out of a program."""

import os
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from numpy.typing import ArrayLike

from hlokit import _core
from hlokit._arrays import Array
from hlokit._paths import file_name
from hlokit.module import Module

Backend = str | Callable[[Module, list[Array]], Any]
"""`"xla"`, `"iree"`, `"litert"`, a shell command, or a function from a module and its inputs to its results."""

Fault = Literal["wrong values", "wrong outputs", "refusal", "crash", "timeout"]


@dataclass(frozen=True, eq=False)
class Case:
    """A program with its inputs and the results to expect."""

    module: Module
    inputs: list[Array] = field(repr=False)
    expected: list[Array] = field(repr=False)

    @staticmethod
    def load(folder: str | os.PathLike[str]) -> "Case":
        return _case(_core.load_case(file_name(folder)))

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Writes program.mlir, inputs.npz and expected.npz."""
        _core.save_case(self.module._core, {"inputs": self.inputs, "expected": self.expected}, file_name(folder))


@dataclass(frozen=True)
class Place:
    """An op. `composite` is its name if it is one, and `within` lists what is around it, the outermost first."""

    op: str
    composite: str
    source: str
    within: tuple[str, ...]


@dataclass(frozen=True)
class ResultVerdict:
    """How one result did in one trial. `outside` counts the elements that are out of tolerance."""

    agrees: bool
    largest_error: float
    outside: int


@dataclass(frozen=True)
class Trial:
    number: int
    description: str
    results: list[ResultVerdict]


@dataclass(frozen=True, eq=False)
class Verdict:
    """True only if agreement was shown. With results that are all NaN, it neither agrees nor differs.

    If it differs, the last trial is the one that did, and `inputs` are its inputs.
    """

    agrees: bool
    differs: bool
    trials: list[Trial] = field(repr=False)
    inputs: list[Array] | None = field(repr=False)
    report: str = field(repr=False)

    def __bool__(self) -> bool:
        return self.agrees

    def __str__(self) -> str:
        return self.report


@dataclass(frozen=True, eq=False)
class Diff(Verdict):
    """With the first op of each program whose inputs agree and whose results do not."""

    in_first: Place | None
    in_second: Place | None


@dataclass(frozen=True, eq=False)
class Check(Verdict):
    """With the smallest case that goes wrong, the places of its ops, and how often the back end ran."""

    fault: Fault | None
    case: Case | None = field(repr=False)
    places: list[Place]
    runs: int


def diff(
    a: Module,
    b: Module,
    inputs: Sequence[ArrayLike] | None = None,
    *,
    seed: int = 0,
    trials: int | None = None,
    trial: int | None = None,
    dynamic_size: int | None = None,
    atol: float | None = None,
    rtol: float | None = None,
) -> Diff:
    """Holds `b` to `a`, as `hlokit diff` does."""
    (a, inputs), (b, _) = a._as_called(inputs), b._as_called(inputs)
    options = _options(inputs, seed=seed, trials=trials, trial=trial, dynamic_size=dynamic_size, atol=atol, rtol=rtol)
    fields = _core.diff(a._core, b._core, options)
    places: dict[str, Any] = {side: fields[side] and Place(*fields[side]) for side in ("in_first", "in_second")}
    return Diff(**_with_trials(fields) | places)


def check(
    module: Module | Case,
    backend: Backend,
    inputs: Sequence[ArrayLike] | None = None,
    *,
    output: str | os.PathLike[str] | None = None,
    timeout: float | None = None,
    progress: Callable[[str], object] | None = None,
    seed: int = 0,
    trials: int | None = None,
    trial: int | None = None,
    dynamic_size: int | None = None,
    atol: float | None = None,
    rtol: float | None = None,
) -> Check:
    """Holds a back end to the interpreter, as `hlokit check` does. A `Case` is run once, and not cut down.

    The smallest case is also saved in `output`, even on Ctrl-C. `progress` gets a line after each run. A back end that
    is a function runs in this process, so `timeout` cannot stop it; an exception from it counts as a refusal.
    """
    expected = None
    if isinstance(module, Case):
        if inputs is not None:
            raise ValueError("a case brings its own inputs")
        inputs, expected = module.inputs, module.expected
        module = module.module
    module, inputs = module._as_called(inputs)
    options = _options(
        inputs, seed=seed, trials=trials, trial=trial, dynamic_size=dynamic_size, atol=atol, rtol=rtol, timeout=timeout
    )
    options |= {"expected": expected, "progress": progress, "python": os.fsencode(sys.executable)}
    options["output"] = b"" if output is None else file_name(output)
    fields = _core.check(module._core, file_name(backend) if isinstance(backend, str) else _asking(backend), options)
    fields["case"] = fields["case"] and _case(fields["case"])
    fields["places"] = [Place(*place) for place in fields["places"]]
    return Check(**_with_trials(fields))


def extract(
    module: Module,
    inputs: Sequence[ArrayLike] | None = None,
    *,
    composite: str | Sequence[str] = (),
    op: str | Sequence[str] = (),
    seed: int = 0,
    dynamic_size: int | None = None,
) -> dict[str, Case]:
    """A case for each distinct composite or op, under the name that `hlokit extract` gives its folder."""
    module, inputs = module._as_called(inputs)
    composites, ops = ([names] if isinstance(names, str) else list(names) for names in (composite, op))
    found = _core.extract(module._core, composites, ops, _options(inputs, seed=seed, dynamic_size=dynamic_size))
    return {name: _case(fields) for name, fields in found.items()}


def _options(inputs: Sequence[ArrayLike] | None, **numbers: float | None) -> dict[str, Any]:
    if hasattr(inputs, "dtype"):
        raise TypeError("inputs must be a list with an array for each argument")
    for name, number in numbers.items():
        may_be_zero = name not in ("trials", "trial", "timeout")
        if number is not None and not (number > 0 or (may_be_zero and number == 0)):
            raise ValueError(f"{name} must be {'0 or more' if may_be_zero else 'more than 0'}, not {number}")
    return {"inputs": None if inputs is None else list(inputs), **numbers}


def _asking(backend: Callable[[Module, list[Array]], Any]) -> Callable[[_core.Module, list[Array]], list[Any] | str]:
    if not callable(backend):
        raise TypeError(f"a back end is a name, a command or a function, not {type(backend).__name__}")

    def ask(module: _core.Module, inputs: list[Array]) -> list[Any] | str:
        try:
            results = backend(Module(module), inputs)
        except Exception as error:
            return f"it raised {error!r}"
        return [] if results is None else list(results) if isinstance(results, tuple | list) else [results]

    return ask


def _case(fields: tuple[_core.Module, list[Array], list[Array]]) -> Case:
    return Case(Module(fields[0]), fields[1], fields[2])


def _with_trials(fields: dict[str, Any]) -> dict[str, Any]:
    trials = [Trial(number, text, [ResultVerdict(*each) for each in rows]) for number, text, rows in fields["trials"]]
    return fields | {"trials": trials}
