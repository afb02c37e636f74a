"""An exported model: the ways to transform and store it."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from hlokit.module import Module
from hlokit.torch import folder
from hlokit.torch.calling import Program, as_array
from hlokit.torch.function import Function
from hlokit.torch.options import StableHLOExportOptions
from hlokit.torch.prepared import PreparedModel


class StableHLOGraphModule(Program):
    """A program that can also be transformed, prepared for a back end, saved and loaded."""

    def __init__(
        self,
        functions: Sequence[Function],
        state_dict: dict[str, np.ndarray],
        constants: Sequence[np.ndarray],
        options: StableHLOExportOptions | None = None,
    ) -> None:
        super().__init__(functions, state_dict, constants)
        self._options = options or StableHLOExportOptions()

    def transform(self, pipeline: str) -> "StableHLOGraphModule":
        """A new program with every entry after these passes. It shares the weights, and has its own state from now."""
        options = self._options
        functions = [
            function.transform(pipeline, options.target_version, options.export_node_metadata)
            for function in self._functions.values()
        ]
        return StableHLOGraphModule(functions, self._forked_state(), self._constants, options)

    def bake_weights(self) -> "StableHLOGraphModule":
        """A new program that holds its weights as constants, and no text. What it updates stays an argument."""
        functions = [
            each.bind(self._fixed_inputs(each), self._options.target_version) for each in self._functions.values()
        ]
        state = {name: array for name, array in self._forked_state().items() if name in self._updated_names()}
        return StableHLOGraphModule(functions, state, [], self._options)

    def prepare(self, backend: str | os.PathLike[str], **options: Any) -> PreparedModel:
        """Bakes the weights in, and prepares every entry with the options of `Module.prepare`."""
        return PreparedModel(self, backend, options)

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
        state = {name: as_array(value) for name, value in self.state_dict.items()} if options.save_weights else None
        functions = list(self._functions.values())
        folder.save(Path(directory_path), functions, state, self._constants, options.include_human_readable_text)

    @classmethod
    def load(cls, directory_path: str | os.PathLike[str]) -> "StableHLOGraphModule":
        """Opens a folder that hlokit or torch_xla saved."""
        return cls(*folder.load(Path(directory_path)))
