"""Compares each op with eager mode. Cases are exported together, since an export costs much more than an op."""

import functools
import math

import op_cases
import pytest
import torch
from exporting import assert_same, export
from hlokit.torch.decompositions import known_decompositions
from hlokit.torch.lowerings.registry import LOWERINGS

TOLERANCES = {torch.float64: 1e-6, torch.float16: 1e-2, torch.bfloat16: 6e-2}
VARIANTS = {
    "ELEMENTWISE": ["float32", "special", "float64", "bfloat16", "int32", "uint8", "bool", "scalar", "empty"],
    "LAYOUT": ["float32", "int16", "bool"],
    "INDEXING": ["float32", "int64", "bool"],
    "REDUCTIONS": ["float32", "special", "float16", "int8", "bool"],
    "LAYERS": ["float32", "float64"],
    "DATA_DEPENDENT": ["float32", "int64"],
}


def inputs(variant):
    generator = torch.Generator().manual_seed(0)
    a, b = torch.randn(2, 3, 4, generator=generator), torch.randn(3, 4, generator=generator)
    i = torch.randint(3, (3, 4), generator=generator)
    if variant == "special":
        a[0, 0], a[1, 1] = torch.tensor([math.nan, math.inf, -math.inf, -0.0]), torch.tensor([0.5, 2.5, 2.5, 0])
        b[1], b[0, 1] = torch.tensor([0, math.nan, -math.inf, 0]), math.inf
        return a, b, i
    if variant == "scalar":
        return a[0, 0, 0].clone(), b[0, 0].clone(), i[0, 0].clone()
    if variant == "empty":
        return a[:0].clone(), b, i
    dtype = getattr(torch, variant)
    if dtype.is_floating_point:
        return a.to(dtype), b.to(dtype), i
    return (a > 0, b > 0, i) if dtype == torch.bool else ((a * 4).long().to(dtype), (b * 4).long().to(dtype), i)


@functools.cache
def eager_results(family, variant):
    """Leaves out the cases that PyTorch itself refuses for these inputs."""
    results = {}
    for name, case in getattr(op_cases, family).items():
        try:
            results[name] = case(*inputs(variant))
        except (RuntimeError, IndexError):
            continue
    return results


@functools.cache
def program(family, variant):
    cases = {name: getattr(op_cases, family)[name] for name in eager_results(family, variant)}
    return export(lambda *args: {name: case(*args) for name, case in cases.items()}, *inputs(variant))


def assert_all_same(actual, family, variant):
    tolerance, faults = TOLERANCES.get(inputs(variant)[0].dtype, 1e-4), []
    assert eager_results(family, variant)
    for name, expected in eager_results(family, variant).items():
        try:
            assert_same(actual[name], expected, tolerance)
        except AssertionError as fault:
            faults.append(f"{name}: {fault}")
    assert not faults, "\n\n".join(faults)


@pytest.mark.parametrize(("family", "variant"), [(family, v) for family in VARIANTS for v in VARIANTS[family]])
def test_agrees_with_eager_mode(family, variant):
    assert_all_same(program(family, variant)(*inputs(variant)), family, variant)
    assert "custom_call" not in program(family, variant).get_stablehlo_text()
    assert b"StableHLO_v1.0.0" in program(family, variant).get_stablehlo_bytecode()


@pytest.mark.parametrize("family", ["ELEMENTWISE", "LAYOUT", "INDEXING", "REDUCTIONS", "LAYERS"])
def test_agrees_under_xla(family):
    assert_all_same(program(family, "float32").evaluate("forward", inputs("float32"), engine="xla"), family, "float32")


@pytest.mark.parametrize("family", VARIANTS)
def test_every_case_runs_for_some_type(family):
    assert {name for v in VARIANTS[family] for name in eager_results(family, v)} == set(getattr(op_cases, family))


def test_all_of_core_aten_is_lowered_or_decomposed():
    names = [
        name.removeprefix("aten::").partition(".")
        for name in torch._C._dispatch_get_all_op_names()
        if name.startswith("aten::")
    ]
    every = [getattr(getattr(torch.ops.aten, name), overload or "default") for name, _, overload in names]
    # Updates in place become their functional forms, and sizes are symbolic expressions.
    core = {op for op in every if torch.Tag.core in op.tags and not op._schema.is_mutable and "sym_" not in str(op)}
    assert len(core) > 180
    assert {str(op) for op in core - set(known_decompositions())} - set(LOWERINGS) == {"aten.alias.default"}


def test_random_ops_have_the_right_distributions():
    def sample(x):
        return (
            torch.rand(4000),
            torch.randn(4000),
            torch.randperm(50),
            torch.randint(2, 5, (400,)),
            torch.dropout(x, 0.25, True),
        )

    uniform, normal, permutation, integers, dropped = export(sample, torch.ones(4000))(torch.ones(4000))
    assert_same(torch.stack([uniform.mean(), uniform.min(), uniform.max()]), torch.tensor([0.5, 0, 1]), 0.03)
    assert_same(torch.stack([normal.mean(), normal.std(), dropped.mean()]), torch.tensor([0.0, 1, 1]), 0.08)
    assert sorted(permutation.tolist()) == list(range(50)) != permutation.tolist()
    assert set(integers.tolist()) == {2, 3, 4}
    assert_same(dropped.unique(), torch.tensor([0, 4 / 3]))
