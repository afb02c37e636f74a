"""The cases in rules/ cover the specification and the sources, and their valid programs survive every form."""

import random
import re
import subprocess
from pathlib import Path

import pytest
import rule_cases
from rule_cases import OPT, SPLIT

ROOT = Path(__file__).parents[2]
SAMPLES = {path.stem: list(rule_cases.samples(path)) for path in rule_cases.FILES}

# How many numbered constraints the specification of StableHLO 1.20 gives to which ops.
CONSTRAINTS = {
    1: "and async_done atan2 cbrt ceil constant convert cosine count_leading_zeros divide exponential "
    "exponential_minus_one floor get_dimension_size iota is_finite log log_plus_one logistic maximum minimum "
    "multiply negate not optimization_barrier or popcnt power remainder round_nearest_afz round_nearest_even "
    "rsqrt shift_left shift_right_arithmetic shift_right_logical sign sine sqrt subtract tan tanh tuple xor",
    2: "abs bitcast_convert dynamic_iota get_tuple_element imag real rng_bit_generator select uniform_dequantize "
    "uniform_quantize",
    3: "cholesky compare complex if infeed reduce_precision reshape reverse rng while",
    4: "async_start case clamp collective_reduce composite dynamic_pad dynamic_reshape map pad transpose "
    "triangular_solve",
    5: "batch_norm_grad collective_permute dynamic_slice fft recv send slice sort",
    6: "all_gather broadcast_in_dim collective_broadcast concatenate dynamic_update_slice",
    7: "add all_reduce batch_norm_inference batch_norm_training",
    8: "reduce",
    9: "all_to_all reduce_scatter",
    10: "dynamic_broadcast_in_dim",
    12: "select_and_scatter",
    14: "dynamic_gather",
    16: "reduce_window",
    23: "gather",
    24: "dot_general",
    25: "scatter",
    34: "convolution dynamic_conv",
}
# docs/dialect.md says why.
UNCHECKED = {("compare", "C3"), ("dot_general", "C13"), ("rng_bit_generator", "C2")}
FAMILY_OF = {"DotAlgorithm": "contraction"}


def test_each_constraint_of_the_specification_has_a_case():
    wanted = {(op, f"C{n + 1}") for count, ops in CONSTRAINTS.items() for op in ops.split() for n in range(count)}
    cases = {(sample.op, label) for family in SAMPLES.values() for sample in family for label, _ in sample.broken}
    assert wanted - cases == UNCHECKED


def test_each_label_in_the_sources_has_a_case():
    labelled = {path.stem: re.findall(r'"([CI]\d+)"', path.read_text()) for path in ROOT.glob("hlokit/ir/*.cpp")}
    assert any(labelled.values())
    for source, labels in labelled.items():
        family = FAMILY_OF.get(source, re.sub(r"\B([A-Z])", r"_\1", source).lower())
        covered = {label for sample in SAMPLES.get(family, []) for label, _ in sample.broken}
        assert set(labels) <= covered, source


def opt(data, *flags):
    return subprocess.run([OPT, *flags], input=data, stdout=subprocess.PIPE, check=True).stdout


@pytest.mark.parametrize("family", SAMPLES)
def test_no_form_loses_anything(family):
    source = "".join(f"module {{\n{sample.program}}}\n" for sample in SAMPLES[family]).encode()
    generic = opt(source, "--mlir-print-op-generic")
    for form in (generic, opt(source), opt(source, "--emit-bytecode")):
        assert opt(form, "--mlir-print-op-generic").decode() == generic.decode()


def test_no_op_crashes_on_the_parts_of_another():
    source = SPLIT.join(sample.program for family in SAMPLES.values() for sample in family)
    programs = opt(source.encode(), "--split-input-file", "--mlir-print-op-generic").decode().split(SPLIT)
    op_name = r'"(?:stablehlo|chlo)\.(?!return|constant")[\w-]+"'
    names = sorted(set(re.findall(op_name, "".join(programs))))
    rng = random.Random(0)
    for _ in range(10):
        swapped = [re.sub(op_name, rng.choice(names), program, count=1) for program in programs]
        run = subprocess.run([OPT, "--split-input-file"], input=SPLIT.join(swapped), capture_output=True, text=True)
        assert (run.returncode, run.stdout.count(SPLIT)) == (1, len(swapped) - 1), run.stderr[-3000:]
