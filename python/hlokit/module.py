"""A program, and the ways to get one."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Literal, NamedTuple

from numpy.typing import ArrayLike

from hlokit import _core
from hlokit._arrays import Array
from hlokit._engine import Engine, PreparedProgram
from hlokit._paths import file_name
from hlokit._rewriting import Choice, checked_choice

Kernel = Callable[..., Any]
"""Gets operands as read-only arrays and attributes as keywords, and returns an array or a tuple of them."""

_ARTIFACT_SUFFIXES = (".mlirbc", ".bytecode", ".bc")


@dataclass(frozen=True)
class Composite:
    """One application of a composite, with those inside it."""

    name: str
    version: int
    attributes: dict[str, Any]
    decomposition: str
    children: list["Composite"]

    def walk(self) -> Iterator["Composite"]:
        """This composite and all inside it, each before its children."""
        pending = [self]
        while pending:
            composite = pending.pop()
            yield composite
            pending += reversed(composite.children)


@dataclass(frozen=True)
class Port:
    """An input or an output. A dynamic size is None, and so are the shape and dtype of what is no array."""

    name: str
    type: str
    shape: tuple[int | None, ...] | None
    dtype: str | None


class Module:
    """A verified program. It never changes, so threads may share it."""

    def __init__(self, core: _core.Module) -> None:
        self._core = core
        self._by_platform: dict[str, Module] = {}

    def transform(self, pipeline: str) -> "Module":
        """A new module after a pass pipeline, such as `"hlokit-raise-composites{only=gelu},cse"`."""
        return Module(self._core.transform(pipeline))

    def bind(self, arguments: Mapping[int | str, ArrayLike]) -> "Module":
        """A new module in which the arguments of these names or positions are constants."""
        positions: dict[int | str, int] = {port.name: i for i, port in enumerate(self.inputs) if port.name}
        positions |= {i: i for i in range(len(self.inputs))}
        if unknown := [key for key in arguments if key not in positions]:
            raise _core.Error(f"error: the program has no argument {unknown[0]!r}")
        return Module(_core.bind(self._core, {positions[key]: value for key, value in arguments.items()}))

    def prepare(
        self,
        backend: str | os.PathLike[str],
        *,
        shapes: Mapping[int | str, Sequence[int]] | None = None,
        dynamic_size: int | None = None,
        keep: Sequence[str] = (),
    ) -> "Prepared":
        """Does all that a back end needs. `backend` names a shipped profile, such as "litert", or a profile's file.

        `shapes` fixes those of arguments, by name or position, and `dynamic_size` all other dynamic sizes. `keep`
        names more composites that the back end knows.
        """
        if dynamic_size is not None and dynamic_size <= 0:
            raise ValueError(f"dynamic_size must be positive, not {dynamic_size}")
        texts = [f"{key}={'x'.join(map(str, shape))}" for key, shape in (shapes or {}).items()]
        names = [keep] if isinstance(keep, str) else list(keep)
        core, preparation = _core.prepare(self._core, file_name(backend), texts, dynamic_size or 0, names)
        return Prepared(Module(core), preparation)

    def composites(self) -> list[Composite]:
        """The outermost composites in program order, through regions and calls."""
        return self._core.composites(Composite)

    def ops(self) -> list[_core.Op]:
        """Read-only views of the ops of every function, in the order of the text, each before those in its regions."""
        return _core.ops(self._core)

    def wrap(self, choose: Callable[[_core.Op], Choice]) -> "Module":
        """A new module in which each op for which `choose` gives `(name, attributes)` is a composite of that name."""
        return Module(_core.wrap(self._core, lambda op: checked_choice(op, choose(op))))

    def replace(self, name: str, provide: Callable[[_core.Op], "Module | None"]) -> "Module":
        """A new module in which the composites or ops of this name call the module that `provide` gives for them.

        `provide` is asked once for each distinct op, and None leaves those as they are.
        """

        def checked(op: _core.Op) -> _core.Module | None:
            answer = provide(op)
            if answer is not None and not isinstance(answer, Module):
                raise TypeError(f"expected None or a Module for {op!r}, not {answer!r}")
            return None if answer is None else answer._core

        return Module(_core.replace(self._core, name, checked))

    @property
    def inputs(self) -> list[Port]:
        """The arguments of `@main`, or of the only function."""
        return self._ports("inputs")

    @property
    def outputs(self) -> list[Port]:
        """The results of `@main`, or of the only function."""
        return self._ports("outputs")

    def text(self, *, locations: bool = False, generic: bool = False) -> str:
        """The program as MLIR text."""
        return self._core.text(locations, generic)

    def serialize(self, target: str | None = None, *, locations: bool = True) -> bytes:
        """A portable artifact for "X.Y.Z" or "current"; by default for the oldest version from 1.0.0 on that fits."""
        return self._core.serialize(target or "", locations)

    def save(self, path: str | os.PathLike[str], target: str | None = None, *, locations: bool | None = None) -> None:
        """Replaces a file atomically: with an artifact if there is a target or the name ends in .mlirbc, .bytecode
        or .bc, and otherwise with text. By default an artifact has locations and text has none."""
        is_artifact = target is not None or os.fsdecode(path).lower().endswith(_ARTIFACT_SUFFIXES)
        self._core.save(file_name(path), is_artifact, target or "", is_artifact if locations is None else locations)

    def run(
        self,
        *inputs: ArrayLike,
        engine: Literal["interpreter", "xla", "iree", "litert"] = "interpreter",
        custom_calls: Mapping[str, Kernel] | None = None,
        composites: Mapping[str, Kernel] | None = None,
        memory_limit: int | None = None,
        seed: int | None = None,
    ) -> list[Array]:
        """Runs `@main`, or the only function. The inputs are neither copied nor changed.

        `custom_calls` and `composites` give kernels by name, `memory_limit` caps the run's own arrays in bytes, and
        `seed` (0 by default) decides what `stablehlo.rng` draws. These are for the interpreter.
        """
        module, inputs = self._as_called(inputs, engine)
        if module is not self:
            return module.run(
                *inputs,
                engine=engine,
                custom_calls=custom_calls,
                composites=composites,
                memory_limit=memory_limit,
                seed=seed,
            )
        if engine in ("xla", "iree", "litert"):
            if custom_calls or composites or memory_limit is not None or seed is not None:
                raise ValueError("kernels, a seed and a memory limit need engine='interpreter'")
            # Other engines drop guards.
            if self._guards:
                self._guards.run(*inputs)
            return getattr(self, f"_{engine}").run(inputs)
        if engine != "interpreter":
            raise ValueError(f"engine must be 'interpreter', 'xla', 'iree' or 'litert', not {engine!r}")
        if memory_limit is not None and memory_limit <= 0:
            raise ValueError(f"memory_limit must be positive, not {memory_limit}")
        if seed is not None and not 0 <= seed < 2**64:
            raise ValueError(f"seed must be from 0 to 2**64 - 1, not {seed}")
        has_kernels = custom_calls or composites
        plan = _core.Plan(self._core, {**(custom_calls or {})}, {**(composites or {})}) if has_kernels else self._plan
        return plan.run(inputs, memory_limit or 0, seed or 0)

    def __str__(self) -> str:
        return self.text()

    def __reduce__(self) -> tuple[Any, ...]:
        return parse, (self._core.bytecode(),)

    @cached_property
    def _plan(self) -> _core.Plan:
        return _core.Plan(self._core, {}, {})

    @cached_property
    def _exported_call(self) -> tuple[int, list[int]] | None:
        """For a saved `Exported`, how many inputs JAX takes, and which of those `@main` does."""
        return self._core.exported_call()

    def _as_called(self, inputs: Any, engine: str = "interpreter") -> tuple["Module", Any]:
        """The program and the inputs of `@main` for inputs as JAX takes them, or for None.

        That program has no platform index and no tokens. Inputs that already fit `@main` are left as they are.
        """
        if not self._exported_call:
            return self, inputs
        count, kept = self._exported_call
        if inputs is not None and len(inputs) == count:
            inputs = tuple(inputs[position] for position in kept)
        if len(kept) == len(self.inputs) or (inputs is not None and len(inputs) != len(kept)):
            return self, inputs
        platform = "cpu"
        if engine == "xla":
            from hlokit._xla import default_platform

            platform = default_platform()
        if platform not in self._by_platform:
            self._by_platform[platform] = Module(self._core.on_platform(platform))
        return self._by_platform[platform], inputs

    @cached_property
    def _guards(self) -> "Module | None":
        return self.transform("hlokit-inline-composites,hlokit-isolate-guards") if self._core.has_guards() else None

    @cached_property
    def _xla(self) -> Engine:
        from hlokit._xla import XlaProgram

        return Engine(self._core, XlaProgram)

    @cached_property
    def _iree(self) -> Engine:
        return Engine(self._core, partial(PreparedProgram, "iree"))

    @cached_property
    def _litert(self) -> Engine:
        return Engine(self._core, partial(PreparedProgram, "litert"))

    def _ports(self, side: str) -> list[Port]:
        return [
            Port(port["name"], port["type"], None if port["shape"] is None else tuple(port["shape"]), port["dtype"])
            for port in self._core.signature()[side]
        ]


class Left(NamedTuple):
    """Composites of one name that became plain ops for one reason."""

    name: str
    reason: str
    uses: int


class Prepared:
    """What `Module.prepare` gives: the new `module`, and what was done to it."""

    def __init__(self, module: Module, preparation: _core.Preparation) -> None:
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
        kind = self._preparation.output_kind(self.module._core, os.fsencode(path))
        if kind == "compiled":
            save_entries({"main": self}, path)
        elif kind == "text":
            self.module.save(path)
        else:
            self._preparation.save_artifact(self.module._core, file_name(path))

    def __str__(self) -> str:
        return self.report


def save_entries(entries: Mapping[str, Prepared], path: str | os.PathLike[str]) -> None:
    """Compiles programs into one .tflite file, with a signature for each name. Equal weights are stored once."""
    from hlokit._compiling import compile_entries

    compile_entries({name: (entry.module._core, entry._preparation) for name, entry in entries.items()}, path)


def load(path: str | os.PathLike[str], function: str | None = None) -> Module:
    """Opens a file in any form that `parse` reads, whatever its name, or an export folder."""
    return Module(_core.load(file_name(path), function or ""))


def parse(program: str | bytes) -> Module:
    """Reads text, MLIR bytecode, a portable artifact or a serialized `jax.export.Exported` from memory."""
    if isinstance(program, str):
        program = program.encode()
    return Module(_core.parse(program if isinstance(program, bytes) else memoryview(program).tobytes()))
