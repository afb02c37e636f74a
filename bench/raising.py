"""The time to raise a decoder, beside the time to parse it."""

import runpy
from collections.abc import Iterator
from pathlib import Path

from harness import Row, best_in_turns

import hlokit

export = runpy.run_path(str(Path(__file__).resolve().parent.parent / "examples/export_transformer.py"))["export"]


def measure(layers: int) -> tuple[float, float, int]:
    """The seconds to raise and to parse, and the number of decompositions. Raising includes a copy of the module."""
    text = export(layers)
    module = hlokit.parse(text)
    found = [each for outer in module.transform("hlokit-raise-composites").composites() for each in outer.walk()]
    if sum(each.name == "hlokit.attention" for each in found) != layers:
        raise RuntimeError("an attention was not raised")
    raising, parsing = best_in_turns(
        lambda: module.transform("hlokit-raise-composites"), lambda: hlokit.parse(text), 10
    )
    return raising, parsing, len({each.decomposition for each in found})


def rows() -> Iterator[Row]:
    small, small_parsing, small_count = measure(48)
    large, large_parsing, large_count = measure(480)
    yield Row("Raise a decoder of 48 layers", small, small_parsing, "parsing it")
    yield Row("Raise a decoder of 480 layers", large, large_parsing, "parsing it")
    yield Row("Raise a decoder of 480 layers", large, small, "48 layers")
    yield Row("Parse a decoder of 480 layers", large_parsing, small_parsing, "48 layers")
    yield Row("Decompositions of 480 layers", large_count, small_count, "48 layers", "functions", "1")
