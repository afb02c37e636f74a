"""The time to simplify a decoder, beside the time to parse it, and the ops that are left."""

import re
import runpy
from collections.abc import Iterator
from pathlib import Path

from harness import Row, best_in_turns

import hlokit

export = runpy.run_path(str(Path(__file__).resolve().parent.parent / "examples/export_transformer.py"))["export"]

SIMPLIFY = "stablehlo-target-independent-optimization"


def measure(text: str) -> tuple[float, float]:
    """The seconds to simplify and to parse. Simplifying includes a copy of the module and verifying it."""
    module = hlokit.parse(text)
    return best_in_turns(lambda: module.transform(SIMPLIFY), lambda: hlokit.parse(text), 10)


def count_ops(module: hlokit.Module) -> int:
    return len(re.findall(r'= "?(?:stablehlo|chlo)\.(?!constant)', module.text()))


def rows() -> Iterator[Row]:
    text = export(48)
    small, small_parsing = measure(text)
    large, large_parsing = measure(export(480))
    yield Row("Simplify a decoder of 48 layers", small, small_parsing, "parsing it")
    yield Row("Simplify a decoder of 480 layers", large, large_parsing, "parsing it")
    yield Row("Simplify a decoder of 480 layers", large, small, "48 layers")
    module = hlokit.parse(text)
    simplified, merged = (module.transform(f"inline,{passes}cse,symbol-dce") for passes in (f"{SIMPLIFY},", ""))
    yield Row("Ops left of 48 layers", count_ops(simplified), count_ops(merged), "only MLIR's passes", "ops")
