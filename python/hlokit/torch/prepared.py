"""A program whose entries are ready for a back end, with its weights in them."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from hlokit._arrays import dtype_named
from hlokit.module import Port, Prepared, save_entries
from hlokit.torch.calling import Program
from hlokit.torch.function import Function


def _cast(array: Any, old: Port, new: Port) -> Any:
    """Preparing widens the types that a back end cannot take or give. An array of a wrong type stays wrong."""
    if new.dtype and new.dtype != old.dtype and np.asarray(array).dtype.name == old.dtype:
        return np.asarray(array).astype(dtype_named(new.dtype))
    return array


class PreparedModel(Program):
    """What `StableHLOGraphModule.prepare` gives. A call checks the guards, then runs what the back end will get."""

    def __init__(self, source: Program, backend: str | os.PathLike[str], options: Mapping[str, Any]) -> None:
        super().__init__(list(source._functions.values()), source._forked_state(), source._constants)
        self._baked = {name: self._fixed_inputs(function) for name, function in self._functions.items()}
        self.entries: dict[str, Prepared] = {
            name: function.module.bind(self._baked[name]).prepare(backend, **options)
            for name, function in self._functions.items()
        }

    @property
    def report(self) -> str:
        """For each entry, what was named and what was left."""
        return "\n".join(f"{name}:\n{entry.report}" for name, entry in self.entries.items())

    def save(self, path: str | os.PathLike[str], method_name: str | None = None) -> None:
        """Writes an entry as `Prepared.save` does. Without a name, a .tflite file gets all, and each weight once."""
        if method_name is None and len(self.entries) > 1 and os.fsdecode(path).lower().endswith(".tflite"):
            save_entries(self.entries, path)
        else:
            self.entries[self._function(method_name).meta.name].save(path)

    def _run(self, function: Function, inputs: Sequence[Any], **run_options: Any) -> list[Any]:
        original, prepared = function.module, self.entries[function.meta.name].module
        if original._guards:
            original._guards.run(*inputs)
        left = [at for at in range(len(inputs)) if at not in self._baked[function.meta.name]]
        ports = original.inputs
        arrays = [_cast(inputs[at], ports[at], port) for at, port in zip(left, prepared.inputs, strict=True)]
        return list(map(_cast, prepared.run(*arrays, **run_options), prepared.outputs, original.outputs))
