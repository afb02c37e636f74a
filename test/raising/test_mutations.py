"""Whatever is done to a model's ops, what is raised from it keeps its results and earns its names."""

import random
import re
from pathlib import Path

import numpy as np
import pytest

import hlokit

MODEL = (Path(__file__).parents[2] / "examples/transformer.mlir").read_text().splitlines()
SWAPS = {
    "add": "subtract",
    "subtract": "add",
    "multiply": "add",
    "maximum": "minimum",
    "negate": "abs",
    "rsqrt": "sqrt",
}


def mutate(line, rng):
    changes = [
        (r"stablehlo\.(" + "|".join(SWAPS) + r")\b", lambda found: "stablehlo." + SWAPS[found[1]]),
        (r"(%\w+), (%\w+) :", lambda found: f"{found[2]}, {found[1]} :"),
        (r"(%\w+), %\w+ :", lambda found: f"{found[1]}, {found[1]} :"),
        (r"dense<[^>]*> : tensor<f32>", lambda _: f"dense<{rng.choice([0.0, 1.0, -2.0, 63.0])}> : tensor<f32>"),
        (r"(\d), (\d)\]", lambda found: f"{found[2]}, {found[1]}]"),
        (r"\[(\d)\]", lambda found: f"[{abs(int(found[1]) - 1)}]"),
    ]
    return re.sub(*rng.choice(changes), line, count=1)


def mutant(seed):
    """The model with a few changes, each of which leaves it valid."""
    rng, lines, changes = random.Random(seed), MODEL, 0
    while changes < 4:
        at = rng.randrange(2, len(lines))
        changed = [*lines[:at], mutate(lines[at], rng), *lines[at + 1 :]]
        try:
            if changed != lines and hlokit.parse("\n".join(changed)):
                lines, changes = changed, changes + 1
        except hlokit.Error:
            pass
    return "\n".join(lines)


@pytest.mark.parametrize("seed", range(30))
def test_mutant_is_raised_soundly(seed, raise_and_check):
    with np.errstate(all="ignore"):
        assert raise_and_check(mutant(seed))[1]
