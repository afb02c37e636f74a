"""Changes one number or element type in valid programs, and compares our verdict with that of jaxlib's verifier.

HLOKIT_MUTANTS sets how many are tried, HLOKIT_SEED which, and HLOKIT_BIN the folder of the tools. `-s` shows counts.
"""

import bisect
import itertools
import json
import os
import random
import re
import subprocess
import sys
from collections import Counter

import jaxlib_verdicts
import pytest
import rule_cases
from jaxlib.mlir.dialects import stablehlo
from rule_cases import OPT, SPLIT


def is_newer_than_jaxlib(version):
    return stablehlo.get_smaller_version(version, stablehlo.get_current_version()) != version


NUMBER = r"(?<![\w.])-?\d+(?![\d.])|(?<=[\d?]x)\d+"
ELEMENT = r"(?<=[x<])(?:complex<f\d+>|b?f\d+|u?i\d+)\b(?!:)"
TENSOR = r"tensor<(?:[^<>]|<[^<>]*>)*>"
NUMBERS = [-2, -1, 0, 1, 2, 3, 4, 2**63 - 1, -(2**63)]
ELEMENTS = ["i1", "i4", "i8", "i32", "i64", "ui8", "ui32", "si32", "index", "f8E5M2", "bf16", "f16", "f32", "f64"]
ELEMENTS += ["complex<f32>", "complex<f16>", "!quant.uniform<i8:f32, 0.5>", "!quant.uniform<i8:f32:0, {0.5, 2.0}>"]

# The only valid programs that jaxlib may reject: by name, with the version of StableHLO that it needs for each.
NEWER_PROGRAMS = {
    "collective_reduce": "1.19.0",
    "collective_broadcast.dynamic_root": "1.20.0",
    "exp2": "1.23.0",
    "log2": "1.23.0",
    "fma": "1.24.0",
    "dot_general.scaled": "1.26.0",
    "dot_general.sparse": "1.26.0",
}
# What the specification or CHLO's definition forbids and jaxlib lets pass, as patterns of our message.
ONLY_WE_REJECT = [
    r"(all_reduce|reduce|reduce_scatter|reduce_window|scatter)' .* (i1|tensor<i1>) cannot be promoted",
    r"all_gather' .*x0x.* positive multiple",
    r"bitcast_convert' .*\(C1\)",
    r"dynamic_broadcast_in_dim' .*(quant.*\(C1\)|\(C7\))",
    r"dynamic_conv' .*\(C25\)",
    r"dynamic_reshape' .*quant.*\(C1\)",
    r"(send|recv)' .*\(C[1-4]\)",
    r"rng_bit_generator' .*\(C1\)",
    r"scatter' .* integers or indices, but got '.*xi1>",
    r"must be at least [01], but has -9223372036854775808|bounds<[^>]*-\d|overflows",
    r"chlo.broadcast_\w+' .*(do not broadcast|broadcast_dimensions)",
    r"chlo.(broadcast_select|scan)' .*result.* must be",
]
# jaxlib reads past the last scale when the quantized dimension is dynamic.
ONLY_JAXLIB_REJECTS = [r"mismatch result scale 2 "]
if is_newer_than_jaxlib("1.27.0"):
    ONLY_JAXLIB_REJECTS.append(r"complex<b?f16>")


def mutants_of(program):
    tensors = list(re.finditer(TENSOR, program))
    for spot in [*re.finditer(NUMBER, program), *re.finditer(ELEMENT, program)]:
        tensor = next((tensor for tensor in tensors if tensor.start() < spot.start() < tensor.end()), None)
        choices = ELEMENTS if spot.re.pattern == ELEMENT else [*NUMBERS, int(spot[0]) - 1, int(spot[0]) + 1, "?"]
        for new in choices:
            changed = f"{program[: spot.start()]}{new}{program[spot.end() :]}"
            if not tensor or program[: tensor.start()].endswith(("-> ", "-> (")):
                yield changed
            # A value's type is written where it is defined and used. Changing only one would test the parser alone.
            if tensor:
                yield program.replace(tensor[0], changed[tensor.start() : tensor.end() + len(changed) - len(program)])


def our_verdicts(programs):
    # MLIR counts lines from the top of the file for each part of a split one.
    return [
        verdict for start in range(0, len(programs), 200) for verdict in split_verdicts(programs[start : start + 200])
    ]


def split_verdicts(programs):
    run = subprocess.run([OPT, "--split-input-file"], input=SPLIT.join(programs), capture_output=True, text=True)
    assert run.returncode in (0, 1) and not re.search("Sanitizer|runtime error:", run.stderr), run.stderr[-3000:]
    ends = list(itertools.accumulate(program.count("\n") + 1 for program in programs))
    verdicts = [""] * len(programs)
    for line, message in re.findall(r"(?m)^<stdin>:(\d+):\d+: error: (.*)", run.stderr):
        verdicts[bisect.bisect_left(ends, int(line))] = message
    assert [not printed.strip() for printed in run.stdout.split(SPLIT)] == list(map(bool, verdicts))
    return verdicts


def their_verdicts(programs):
    command = [sys.executable, jaxlib_verdicts.__file__]
    run = subprocess.run(command, input=json.dumps(programs), stdout=subprocess.PIPE, text=True, check=True)
    return [json.loads(line) for line in run.stdout.splitlines()]


def outcome(ours, theirs):
    if theirs == jaxlib_verdicts.CRASHED:
        return theirs
    if bool(ours) == bool(theirs):
        return "both reject" if ours else "both accept"
    reasons, name = (ONLY_WE_REJECT, "only we reject") if ours else (ONLY_JAXLIB_REJECTS, "only jaxlib rejects")
    return name if any(re.search(reason, ours or theirs) for reason in reasons) else "unexplained"


@pytest.fixture(scope="module")
def verdicts_on_valid():
    valid = [sample.program for path in rule_cases.FILES for sample in rule_cases.samples(path)]
    return dict(zip(valid, their_verdicts(valid), strict=True))


def test_jaxlib_rejects_only_valid_programs_that_are_newer_than_it(verdicts_on_valid):
    newer = [name for name, since in NEWER_PROGRAMS.items() if is_newer_than_jaxlib(since)]
    rejected = [re.search(r"@([\w.]+)", program)[1] for program, verdict in verdicts_on_valid.items() if verdict]
    assert sorted(rejected) == sorted(newer)


def test_verdicts_on_mutants(verdicts_on_valid):
    known = [program for program, verdict in verdicts_on_valid.items() if not verdict]
    rng = random.Random(int(os.environ.get("HLOKIT_SEED", "0")))
    candidates = sorted({mutant for program in known for mutant in mutants_of(program)} - set(known))
    mutants = rng.sample(candidates, int(os.environ.get("HLOKIT_MUTANTS", "1000")))
    verdicts = list(zip(our_verdicts(mutants), their_verdicts(mutants), strict=True))
    counts = Counter(outcome(*pair) for pair in verdicts)
    print(f"\n{len(mutants)} mutants of {len(known)} programs: {dict(counts)}")
    unexplained = [
        (*pair, text) for pair, text in zip(verdicts, mutants, strict=True) if outcome(*pair) == "unexplained"
    ]
    assert not unexplained, "\n".join("ours: {}\njaxlib: {}\n{}".format(*case) for case in unexplained[:10])
    assert min(counts["both accept"], counts["both reject"]) > len(mutants) / 10
