"""Writes the markers from which `--hlokit-build-composites` makes composites."""

import json
from collections.abc import Sequence

from hlokit.torch import ops
from hlokit.torch.ops import Value, sizes
from hlokit.torch.ops.graph import SizeSources, current_graph


class Boundary:
    """One application of a composite, from its inputs to its outputs. `number` tells it from all others."""

    def __init__(self, name: str, number: int) -> None:
        self.name, self._number = name, number
        self._sizes: SizeSources = {}

    def enter(self, inputs: Sequence[Value]) -> list[Value]:
        marked = self._mark(inputs, '"is_input": true')
        current_graph().size_scopes.append(self._sizes)
        for value in marked:
            sizes.bind_sizes(value, even_if_known=True)
        return marked

    def leave(self, outputs: Sequence[Value], attr: str = "{}", version: int = 0) -> list[Value]:
        marked = self._mark(outputs, f'"is_input": false, "attr": {attr}, "version": {version}')
        scopes = current_graph().size_scopes
        scopes[:] = [scope for scope in scopes if scope is not self._sizes]
        # A size that data decided inside is best read from a result; failing that, it is computed again outside.
        for value in marked:
            sizes.bind_sizes(value)
        scopes[-1] |= {size: source for size, source in self._sizes.items() if not sizes.is_known(size)}
        return marked

    def _mark(self, values: Sequence[Value], side: str) -> list[Value]:
        identity = f'"name": {json.dumps(self.name)}, "id": "{self._number}"'
        return [
            ops.emit(
                "stablehlo.custom_call",
                value,
                result=value,
                call_target_name=ops.quoted("xla_mark_tensor"),
                backend_config=ops.quoted(f'{{{identity}, "pos": {position}, {side}}}'),
            )
            for position, value in enumerate(values)
        ]
