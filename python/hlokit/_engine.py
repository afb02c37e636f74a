"""What the engines that compile a program share: they check its arguments, and give it static shapes."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol

from hlokit import _core
from hlokit._arrays import Array, dtype_named, to_array
from hlokit._core import Error


class Compiled(Protocol):
    def run(self, arrays: Sequence[Array]) -> list[Array]: ...


class PreparedProgram:
    """A static program in a back end's own process. It is prepared for that engine, unless it was."""

    def __init__(self, engine: str, module: _core.Module) -> None:
        from hlokit._worker import Worker

        prepared = module
        if module.attributes().get("hlokit.prepared_for") != engine:
            prepared, _ = _core.prepare(module, engine.encode(), [], 0, [])
        # Preparing widens the types that a back end cannot take or give.
        self._inputs, self._outputs = prepared.signature()["inputs"], module.signature()["outputs"]
        self._worker = Worker(engine)
        self._worker.compile({"main": prepared})

    def run(self, arrays: Sequence[Array]) -> list[Array]:
        return _in_types_of(self._outputs, self._worker.run(_in_types_of(self._inputs, arrays)))


def _in_types_of(ports: Sequence[dict[str, Any]], arrays: Sequence[Array]) -> list[Array]:
    return [x.astype(dtype_named(port["dtype"]), copy=False) for x, port in zip(arrays, ports, strict=True)]


class Engine:
    """Compiles a program once for each set of input shapes."""

    def __init__(self, module: _core.Module, compile: Callable[[_core.Module], Compiled]) -> None:
        self._compile = compile
        self._module = module.with_main()
        self._ports = module.signature()["inputs"]
        self._compiled: dict[tuple[tuple[int, ...], ...], Compiled] = {}

    def run(self, inputs: Sequence[Any]) -> list[Array]:
        if len(inputs) != len(self._ports):
            raise Error(f"error: the program takes {len(self._ports)} arguments, but got {len(inputs)}")
        arrays = [self._checked(index, value) for index, value in enumerate(inputs)]
        shapes = tuple(array.shape for array in arrays)
        if shapes not in self._compiled:
            self._compiled[shapes] = self._compile(self._specialised(shapes))
        return self._compiled[shapes].run(arrays)

    def _checked(self, index: int, value: Any) -> Array:
        port = self._ports[index]
        array = to_array(value, port["dtype"], f"argument {index}")
        sizes = port["shape"]
        fits = sizes is not None and len(sizes) == array.ndim and array.dtype.name == port["dtype"]
        if not fits or any(size not in (None, given) for size, given in zip(sizes, array.shape, strict=True)):
            raise Error(f"error: argument {index} must be {port['type']}, but is {array.dtype} of shape {array.shape}")
        return array

    def _specialised(self, shapes: Sequence[tuple[int, ...]]) -> _core.Module:
        if not any(None in port["shape"] for port in self._ports):
            return self._module
        return self._module.with_shapes(shapes)
