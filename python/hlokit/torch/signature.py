"""How a saved function is called: the contents of `forward.meta`, and what torch_xla's layout has no room for."""

from dataclasses import dataclass, field
from typing import Any, Literal


@dataclass
class VariableSignature:
    shape: list[int]
    dtype: str
    dynamic_dims: list[int] = field(default_factory=list)


@dataclass
class InputLocation:
    type_: Literal["input_arg", "parameter", "constant"]
    position: int = -1
    name: str = ""

    def __str__(self) -> str:
        return f"{self.type_} {self.name or self.position}"


@dataclass
class FunctionMeta:
    name: str
    stablehlo_version: str
    input_signature: list[VariableSignature]
    output_signature: list[VariableSignature]
    input_locations: list[InputLocation]
    unused_inputs: list[tuple[InputLocation, VariableSignature]]
    input_pytree_spec: str | None
    output_pytree_spec: str | None

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "FunctionMeta":
        meta = cls(**fields)
        meta.input_signature = [VariableSignature(**item) for item in fields["input_signature"]]
        meta.output_signature = [VariableSignature(**item) for item in fields["output_signature"]]
        meta.input_locations = [InputLocation(**item) for item in fields["input_locations"]]
        meta.unused_inputs = [(InputLocation(**at), VariableSignature(**item)) for at, item in fields["unused_inputs"]]
        return meta


@dataclass
class Layout:
    """How an argument lay in memory on export. Without an offset, any will do."""

    position: int
    shape: list[int]
    strides: list[int]
    offset: int | None


@dataclass
class FunctionExtras:
    mutations: list[InputLocation] = field(default_factory=list)
    """Where the new values belong that follow the model's own results."""

    fixed_inputs: list[tuple[int, Any]] = field(default_factory=list)
    """Arguments that are not tensors, by position, with the values that the export assumed."""

    fixed_outputs: list[tuple[int, Any]] = field(default_factory=list)
    """Results that are not tensors, by position."""

    layouts: list[Layout] = field(default_factory=list)
    """Of the arguments whose strides may matter to the model."""

    same_inputs: list[tuple[int, int]] = field(default_factory=list)
    """Pairs of positions that had one tensor on export."""

    input_paths: list[str] = field(default_factory=list)
    """Where each argument lies among the model's, such as `1/mask`, if its class may be unknown on loading."""

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "FunctionExtras":
        return cls(
            [InputLocation(**item) for item in fields["mutations"]],
            [(int(position), value) for position, value in fields["fixed_inputs"]],
            [(int(position), value) for position, value in fields["fixed_outputs"]],
            [Layout(**item) for item in fields.get("layouts", [])],
            [(int(first), int(second)) for first, second in fields.get("same_inputs", [])],
            [str(path) for path in fields.get("input_paths", [])],
        )
