"""What a user may choose about an export."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass
class StableHLOExportOptions:
    """The fields up to `export_node_metadata` are torch_xla's, in its order."""

    include_human_readable_text: bool = True
    """Keep the program's text, and save it beside the artifact."""

    override_tracing_arguments: tuple[Any, ...] | None = None
    override_tracing_kwargs: Mapping[str, Any] | None = None
    """Accepted and ignored: nothing is run, so no example values are needed."""

    save_weights: bool = True
    """Write the weights when saving."""

    inline_all_constant: bool = True
    """Put the model's constant tensors of one element in the program, and not among its arguments."""

    export_weights: bool = True
    """Hold on to the weights. Without them the program can be saved, but not called."""

    custom_ops_allowed_in_graph: Collection[str] = field(default_factory=set)
    """Namespaces whose ops become `stablehlo.custom_call`."""

    export_node_metadata: bool = False
    """Name each location with its node's metadata in JSON, and show locations in the text."""

    target_version: str | None = None
    """The artifact's StableHLO version; by default, the oldest from 1.0.0 on that can hold the program."""

    weights_as_constants: bool = False
    """Put the weights in the program. A buffer that the model updates stays an argument."""

    composites: Collection[Any] | Mapping[Any, str] = ()
    """`nn.Module` classes and ops to keep as composites; as a dict, each with its composite's name."""

    gradients: bool = False
    """For a model whose first result is a loss: return `(results, {parameter's name: gradient})`."""
