"""An exported model: its function, its weights, and the ways to run and store them."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np
import torch

from hlokit._core import Error
from hlokit.module import Module
from hlokit.torch import folder
from hlokit.torch.arguments import check_arguments, check_updates
from hlokit.torch.dtypes import to_numpy, to_torch
from hlokit.torch.function import Function
from hlokit.torch.options import StableHLOExportOptions
from hlokit.torch.signature import InputLocation


def _as_array(argument: Any) -> Any:
    return to_numpy(argument) if isinstance(argument, torch.Tensor) else argument


class StableHLOGraphModule:
    """Called like the model it came from. `state_dict` holds its weights by name, as NumPy arrays."""

    def __init__(
        self,
        functions: Sequence[Function],
        state_dict: dict[str, np.ndarray],
        constants: Sequence[np.ndarray],
        options: StableHLOExportOptions | None = None,
    ) -> None:
        self._functions = {function.meta.name: function for function in functions}
        self.state_dict, self._constants = state_dict, constants
        self._options = options or StableHLOExportOptions()

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return self.evaluate(None, args, kwargs)

    def evaluate(
        self,
        method_name: str | None,
        args: Sequence[Any],
        kwargs: Mapping[str, Any] | None = None,
        *,
        engine: Literal["interpreter", "xla"] = "interpreter",
        **run_options: Any,
    ) -> Any:
        """Runs a function with the options of `Module.run`, and updates the tensors that the model updates."""
        function = self._function(method_name)
        leaves = function.flatten_arguments(args, kwargs or {})
        check_arguments(function.meta, function.extras, leaves)
        check_updates(function.extras, leaves, self.state_dict)
        if engine == "interpreter" and run_options.get("seed") is None and function.is_random:
            run_options["seed"] = int(torch.randint(2**63 - 1, (), device="cpu"))
        inputs = [_as_array(self._find(at, leaves)) for at in function.meta.input_locations]
        results = function.module.run(*inputs, engine=engine, **run_options)
        count = len(results) - len(function.extras.mutations)
        tensors = [to_torch(result) for result in results[:count]]
        for at, result in zip(function.extras.mutations, results[count:], strict=True):
            if at.type_ == "parameter":
                self.state_dict[at.name] = result.copy()
            else:
                torch.as_tensor(leaves[at.position]).detach().copy_(to_torch(result))
        return function.arrange_results(tensors)

    def transform(self, pipeline: str) -> "StableHLOGraphModule":
        """A new program with every entry after these passes. It shares the weights, and has its own state from now."""
        options = self._options
        functions = [
            function.transform(pipeline, options.target_version, options.export_node_metadata)
            for function in self._functions.values()
        ]
        state = dict(self.state_dict)
        for name in {at.name for function in functions for at in function.extras.mutations} & state.keys():
            state[name] = np.array(_as_array(state[name]))
        return StableHLOGraphModule(functions, state, self._constants, options)

    def get_stablehlo_bytecode(self, method_name: str | None = None) -> bytes:
        """The portable artifact."""
        return self._function(method_name).bytecode

    def get_stablehlo_text(self, method_name: str | None = None) -> str | None:
        """None if the export was made without `include_human_readable_text`."""
        return self._function(method_name).text

    def get_module(self, method_name: str | None = None) -> Module:
        """The function as a `hlokit.Module`, to inspect or transform."""
        return self._function(method_name).module

    def save(self, directory_path: str | os.PathLike[str], options: StableHLOExportOptions | None = None) -> None:
        """Writes a folder, or replaces the program in one. Whatever happens, it loads as the old program or the new."""
        options = options or self._options
        state = {name: _as_array(value) for name, value in self.state_dict.items()} if options.save_weights else None
        functions = list(self._functions.values())
        folder.save(Path(directory_path), functions, state, self._constants, options.include_human_readable_text)

    @classmethod
    def load(cls, directory_path: str | os.PathLike[str]) -> "StableHLOGraphModule":
        """Opens a folder that hlokit or torch_xla saved."""
        return cls(*folder.load(Path(directory_path)))

    def _function(self, name: str | None) -> Function:
        if name is not None and name not in self._functions:
            raise Error(f"there is no function {name!r}, only {', '.join(map(repr, self._functions))}")
        if name is None and len(self._functions) > 1 and "forward" not in self._functions:
            raise Error(f"choose one of {', '.join(map(repr, self._functions))}, as in evaluate(name, args)")
        return self._functions[name or ("forward" if "forward" in self._functions else next(iter(self._functions)))]

    def _find(self, at: InputLocation, arguments: Sequence[Any]) -> Any:
        try:
            if at.type_ == "parameter":
                return self.state_dict[at.name]
            return (self._constants if at.type_ == "constant" else arguments)[at.position]
        except LookupError:
            raise Error(f"{at} is missing; was the program exported or saved without its weights?") from None
