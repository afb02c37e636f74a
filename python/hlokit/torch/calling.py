"""Calls a program as its model was called, and keeps its state from call to call."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

import numpy as np
import torch

from hlokit._core import Error
from hlokit.module import Port
from hlokit.torch.arguments import check_arguments, check_updates
from hlokit.torch.dtypes import to_numpy, to_torch
from hlokit.torch.function import Function
from hlokit.torch.signature import InputLocation

EngineName = Literal["interpreter", "xla", "iree", "litert"]


def as_array(argument: Any) -> Any:
    return to_numpy(argument) if isinstance(argument, torch.Tensor) else argument


class Program:
    """Called like the model it came from. `state_dict` holds its weights by name, as NumPy arrays."""

    def __init__(
        self, functions: Sequence[Function], state_dict: dict[str, np.ndarray], constants: Sequence[np.ndarray]
    ) -> None:
        self._functions = {function.meta.name: function for function in functions}
        self.state_dict, self._constants = state_dict, constants

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return self.evaluate(None, args, kwargs)

    def evaluate(
        self,
        method_name: str | None,
        args: Sequence[Any],
        kwargs: Mapping[str, Any] | None = None,
        *,
        engine: EngineName = "interpreter",
        **run_options: Any,
    ) -> Any:
        """Runs a function with the options of `Module.run`, and updates the tensors that the model updates."""
        function = self._function(method_name)
        leaves = function.flatten_arguments(args, kwargs or {})
        check_arguments(function.meta, function.extras, leaves)
        check_updates(function.extras, leaves, self.state_dict)
        if engine == "interpreter" and run_options.get("seed") is None and function.is_random:
            run_options["seed"] = int(torch.randint(2**63 - 1, (), device="cpu"))
        inputs = [as_array(self._find(at, leaves)) for at in function.meta.input_locations]
        results = self._run(function, inputs, engine=engine, **run_options)
        count = len(results) - len(function.extras.mutations)
        tensors = [to_torch(result) for result in results[:count]]
        for at, result in zip(function.extras.mutations, results[count:], strict=True):
            if at.type_ == "parameter":
                self.state_dict[at.name] = result.copy()
            else:
                torch.as_tensor(leaves[at.position]).detach().copy_(to_torch(result))
        return function.arrange_results(tensors)

    def inputs(self, method_name: str | None = None) -> list[Port]:
        """Those of the model's own arguments that the function reads."""
        function = self._function(method_name)
        ports = zip(function.module.inputs, function.meta.input_locations, strict=True)
        return [port for port, at in ports if at.type_ == "input_arg"]

    def _run(self, function: Function, inputs: Sequence[Any], **run_options: Any) -> list[Any]:
        return function.module.run(*inputs, **run_options)

    def _updated_names(self) -> set[str]:
        places = (at for function in self._functions.values() for at in function.extras.mutations)
        return {at.name for at in places if at.type_ == "parameter"}

    def _fixed_inputs(self, function: Function) -> dict[int | str, Any]:
        """By position in `@main`, the weights and constants that no entry updates."""
        updated = self._updated_names()
        return {
            position: as_array(self._find(at, ()))
            for position, at in enumerate(function.meta.input_locations)
            if at.type_ != "input_arg" and at.name not in updated
        }

    def _forked_state(self) -> dict[str, np.ndarray]:
        """Shares the weights, and copies what calls update."""
        updated = self._updated_names()
        return {name: np.array(as_array(each)) if name in updated else each for name, each in self.state_dict.items()}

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
