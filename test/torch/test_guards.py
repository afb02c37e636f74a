"""A call gives eager mode's answer, or an error that names the guard."""

import collections
import io
import math
import random

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from exporting import Function, assert_same, export, outline, tool
from hlokit.torch import StableHLOCompositeBuilder, StableHLOGraphModule, exported_program_to_stablehlo
from torch import nn, tensor
from torch.export import Dim

import hlokit

AUTO = {0: Dim.AUTO}


def ramp(count):
    return torch.arange(float(count))


def checked_item(x, i):
    number = i[0].item()
    torch._check(number >= 1)
    return x * number


def fixed_item(x, i):
    number = i[0].item()
    torch._check(number == 1)
    return x * number


def fixed_count(x, i):
    found = i.nonzero()
    torch._check(found.shape[0] == 2)
    return found + 1


def asserted(x, i):
    torch._assert_async((i > 0).all(), "must be {0} positive")
    return x * 2


def written_in_place(x, i):
    return x.clone().index_copy_(0, i, x[:2] + 5)


# Each is a function of `ramp(4)` and of two integers, with a part of its error.
BY_VALUE = {
    "embedding": (lambda x, i: F.embedding(i, x[:, None]), "out of range for an embedding table of size 4"),
    "bag": (lambda x, i: F.embedding_bag(i, x[:, None], tensor([0])), "out of range"),
    "index": (lambda x, i: x[i], "out of range for dimension 0 of size 4"),
    "index_put": (lambda x, i: x.index_put((i,), tensor(9.0)), "out of range"),
    "take": (lambda x, i: x.take(i), "out of range"),
    "select": (lambda x, i: x.select(0, i[0].item()), "out of range|checks that"),
    "index_select": (lambda x, i: x.index_select(0, i), "out of range"),
    "gather": (lambda x, i: x.gather(0, i), "out of range"),
    "scatter": (lambda x, i: x.scatter(0, i, 7.0), "out of range"),
    "scatter_add": (lambda x, i: x.scatter_add(0, i, x), "out of range"),
    "scatter_reduce": (lambda x, i: x.scatter_reduce(0, i, x, "mean"), "out of range"),
    "index_copy": (written_in_place, "out of range"),
    "index_add": (lambda x, i: x.index_add(0, i, x[2:], alpha=2), "out of range"),
    "index_fill": (lambda x, i: x.index_fill(0, i, 7), "out of range"),
    "unpool": (lambda x, i: F.max_unpool1d(x[None, 2:], i[None], 2), "outside the output"),
    "labels": (lambda x, i: F.cross_entropy(x.view(1, 4).repeat(2, 1), i), "out of range"),
    "one_hot": (lambda x, i: F.one_hot(i, 4), "Class values"),
    "probability": (lambda x, i: F.binary_cross_entropy(i / 3, x[2:] / 4), "from 0 to 1"),
    "masked_scatter": (lambda x, i: x.masked_scatter(x < i[0], x[2:]), "the mask picks"),
    "bincount": (lambda x, i: i.bincount(), "negative"),
    "repeats": (lambda x, i: x[:2].repeat_interleave(i, output_size=3), "repeats"),
    "floor_divide": (lambda x, i: 7 // i, "divided by zero"),
    "truncate": (lambda x, i: torch.div(i + 7, i, rounding_mode="trunc"), "divided by zero"),
    "remainder": (lambda x, i: (7 % i, torch.fmod(i + 1, i)), "divided by zero"),
    "item_divides": (lambda x, i: x * (7 // i[0].item()), "division needs"),
    "cholesky": (lambda x, i: torch.linalg.cholesky(torch.diag(i.float())), "not positive definite"),
    "check": (checked_item, r"checks that u\d+ >= 1"),
    "fixed_item": (fixed_item, "but must be 1"),
    "fixed_count": (fixed_count, "but must be 2"),
    "assertion": (asserted, r"must be \{0\} positive"),
}


@pytest.mark.parametrize("name", BY_VALUE)
def test_a_call_fails_just_where_eager_mode_does(name):
    function, message = BY_VALUE[name]
    program = export(function, ramp(4), tensor([1, 2]))
    assert "custom_call" not in program.get_stablehlo_text()
    chance, outcomes = random.Random(0), set()
    for pair in [[1, 2], [0, 3], [4, 1], [-1, 2], [-5, 2], *(chance.sample(range(-6, 7), 2) for _ in range(20))]:
        try:
            expected = function(ramp(4), tensor(pair))
        except (RuntimeError, IndexError, ZeroDivisionError):
            outcomes.add("error")
            with pytest.raises(hlokit.Error, match=message):
                program(ramp(4), tensor(pair))
        else:
            outcomes.add("answer")
            assert_same(program(ramp(4), tensor(pair)), expected)
    assert outcomes == {"error", "answer"}


N = Dim("n", max=10)
# A function, the lengths of its example, its dynamic shapes, lengths that work, lengths that do not, and the error.
BY_SIZE = {
    "slice": (lambda x: x[:16].sum(), [8], [AUTO], [15], [20], r"args_0.shape\[0\] <= 15, but it is 20"),
    "branch": (lambda x: x * 2 if x.shape[0] > 4 else x, [8], [AUTO], [5], [3], ">= 5, but it is 3"),
    "one": (lambda x: x * 2 if x.shape[0] > 1 else x, [8], [AUTO], [2], [1], r"torch.export.Dim\(name\)"),
    "squeeze": (lambda x: x.squeeze() * 2, [8], [{0: N}], [2], [1], "squeeze"),
    "from_the_end": (lambda x: x[-2] * 2, [8], [{0: N}], [2], [1], "index -2 is out of range"),
    "empty": (lambda x: x.amax(0), [8], [{0: N}], [1], [0], "no maximum"),
    "parity": (lambda x: x * 2 if x.shape[0] % 2 else x + 1, [7], [AUTO], [3], [4], r"% 2.*shape\[0\] is 4"),
    "two": (lambda x, y: x * 2 if x.shape[0] > 1.5 * y.shape[0] else y, [8, 3], [AUTO] * 2, [4, 2], [4, 3], "is 3"),
    "equal": (lambda x, y: x.mean() + y.mean(), [4, 4], [{0: N}] * 2, [1, 1], [2, 6], "is 6, but must be args_0"),
    "derived": (lambda x, y: x.sum() + y.mean(), [8, 4], [{0: 2 * N}, {0: N}], [6, 3], [6, 4], "which is 8"),
    "hidden_root": (lambda x: x[1:].view(-1, 2).sum(1), [9], [{0: 2 * N + 1}], [5], [6], "multiple of 2 plus 1"),
}


@pytest.mark.parametrize("name", BY_SIZE)
def test_guards_on_sizes_hold_wherever_the_program_goes(name, tmp_path):
    function, example, dynamic, good, bad, message = BY_SIZE[name]
    exported = torch.export.export(Function(function), tuple(map(ramp, example)), dynamic_shapes=(tuple(dynamic),))
    if name in ("parity", "two", "derived"):
        torch.export.save(exported, archive := io.BytesIO())
        exported = torch.export.load(io.BytesIO(archive.getvalue()))
    exported_program_to_stablehlo(exported).save(tmp_path)
    program = StableHLOGraphModule.load(tmp_path)
    assert_same(program(*map(ramp, good)), function(*map(ramp, good)))

    def refine(lengths):
        types = ",".join(f"tensor<{length}xf32>" for length in lengths)
        return program.transform(f"stablehlo-refine-arguments{{types='{types}'}},stablehlo-refine-shapes")

    assert "guard" not in refine(good).get_stablehlo_text()
    arrays = [ramp(length).numpy() for length in bad]
    for attempt in (
        lambda: program(*map(ramp, bad)),
        lambda: program.transform("inline,canonicalize,cse,hlokit-raise-composites,symbol-dce")(*map(ramp, bad)),
        lambda: hlokit.parse(program.get_stablehlo_text()).run(*arrays),
        lambda: program.get_module().run(*arrays, engine="xla"),
        lambda: refine(bad),
    ):
        with pytest.raises(hlokit.Error, match=message):
            attempt()


class Inner(nn.Module):
    def forward(self, h):
        *_, length = h.shape
        return h.flip(1) if length > 1 else h + 9


class Special(nn.Module):
    def __init__(self):
        super().__init__()
        self.inner = Inner()

    def forward(self, x, y):
        return x + 1 if not y.size(0) else self.inner(x)


def test_a_size_of_0_or_1_is_refused_only_where_the_model_tests_for_it():
    dynamic = {0: Dim("batch"), 1: Dim("length")}, {0: Dim("other")}
    program = export(Special(), torch.ones(2, 3), ramp(4), dynamic=dynamic)
    assert_same(program(ramp(3)[None], ramp(1)), Special()(ramp(3)[None], ramp(1)))
    with pytest.raises(hlokit.Error, match=r"x.shape\[1\] is 1, .* `length > 1`"):
        program(torch.ones(2, 1), ramp(4))
    with pytest.raises(hlokit.Error, match=r"y.shape\[0\] is 0, .* `not y.size\(0\)`"):
        program(torch.ones(2, 3), ramp(0))


def test_other_compilers_ignore_guards(xla, tmp_path):
    program = export(lambda x, i: x[i], ramp(4), tensor([1]))
    np.testing.assert_equal(xla(program.get_stablehlo_bytecode(), ramp(4).numpy(), np.int64([2])), [[2]])
    assert "guard" not in program.transform("hlokit-strip-guards").get_stablehlo_text()
    program.save(tmp_path)
    np.savez(tmp_path / "in.npz", ramp(4).numpy(), np.int64([7]))
    refused = tool("run", tmp_path / "functions/forward.bytecode", "--inputs", tmp_path / "in.npz")
    assert (refused.returncode, "index 7 is out of range" in refused.stderr) == (1, True)


def test_indices_that_are_known_on_export_need_no_guard():
    assert "guard" not in export(lambda x: x[torch.arange(3) + 1] // 2, torch.arange(4)).get_stablehlo_text()
    with pytest.raises(hlokit.Error, match="index 4 is out of range"):
        export(lambda x: x[torch.arange(3) + 2], ramp(4))


def test_a_guard_in_a_branch_counts_only_there():
    program = export(lambda x, i: torch.cond(i[0] < 9, lambda: x[i], lambda: x[:1] * 2), ramp(4) + 1, tensor([1]))
    assert_same(program(ramp(4) + 1, tensor([9])), tensor([2.0]))
    with pytest.raises(hlokit.Error, match="index 8"):
        program(ramp(4), tensor([8]))


@pytest.mark.filterwarnings("error")
def test_guards_within_composites():
    def model(x, i):
        outer, inner = StableHLOCompositeBuilder("a.outer"), StableHLOCompositeBuilder("a.inner")
        y, j = outer.mark_inputs(x, i)
        first, unrelated = y[j + 1], x[i - 3]
        y, k = inner.mark_inputs(y, j * 2)
        return outer.mark_outputs(inner.mark_outputs(y[k]) + first) + unrelated

    program = export(model, ramp(4), tensor([1]))
    assert outline(program.get_module().composites()) == "a.outer(a.inner)"
    assert_same(program(ramp(4), tensor([1])), model(ramp(4), tensor([1])))
    for index, culprit in [(2, 4), (-2, -5)]:
        with pytest.raises(hlokit.Error, match=f"index {culprit} "):
            program(ramp(4), tensor([index]))


def test_an_integer_argument_keeps_its_conditions():
    program = export(lambda x, a, b: x * 2 if a == 3 and b > 2 else x, ramp(2), 3, 4, dynamic=(None, *[Dim.AUTO] * 2))
    assert_same(program(ramp(2), 3, 9), ramp(2) * 2)
    for numbers, message in [((4, 9), "4.* 3|3.* 4"), ((3, 2), ">= 3, but it is 2")]:
        with pytest.raises(hlokit.Error, match=message):
            program(ramp(2), *numbers)


def test_arguments_that_the_program_never_sees(tmp_path):
    grid = torch.ones(2, 2)
    export(lambda x, y, *_: x * y.shape[0] * y.stride(0), ramp(3), grid, math.nan, 1, 0.0, None).save(tmp_path)
    program, good = StableHLOGraphModule.load(tmp_path), [ramp(3), grid, math.nan, 1, 0.0, None]
    assert_same(program(*good), ramp(3) * 4)
    for position, value, message in [
        (0, None, "argument 0 is None"),
        (1, None, "argument 1 is None"),
        (1, torch.ones(7, 2), r"is float32\[7, 2\], but was float32\[2, 2\]"),
        (1, grid.double(), "is float64"),
        (1, grid.t(), r"needs the strides \[2, 1\]"),
        (3, 1.0, "fixed as 1 "),
        (3, True, "fixed as 1 "),
        (4, -0.0, "fixed as 0.0"),
        (5, ramp(3), "fixed as None"),
    ]:
        with pytest.raises(hlokit.Error, match=message):
            program(*good[:position], value, *good[position + 1 :])


def test_strides_matter_only_to_a_model_that_looks_at_them():
    class Asking(nn.Module):
        def forward(self, x):
            return x * 2 if self.is_dense(x) else x + 1

        def is_dense(self, x):
            return x.is_contiguous()

    grid = ramp(9).view(3, 3)
    assert_same(export(torch.sin, grid)(grid.t()), grid.t().sin())
    for model in Asking(), Function(lambda x: (x + 1).as_strided((2,), (1,))):
        program = export(model, grid)
        assert_same(program(grid), model(grid))
        with pytest.raises(hlokit.Error, match="lies in memory"):
            program(grid.t())


def test_one_tensor_twice():
    x = ramp(4)
    updating = export(lambda a, b: a.add_(1) + b, ramp(2), ramp(2))
    with pytest.raises(hlokit.Error, match="must not share memory with argument 1"):
        updating(x[:2], x[1:3])
    assert_same(updating(x[:2], x[2:]), tensor([3.0, 5.0]))

    merged = export(lambda a, b: a - 2 * b, x, x)
    assert_same(merged(x, x.clone()), -x)
    with pytest.raises(hlokit.Error, match="were one tensor on export"):
        merged(x, x + 1)


def test_tied_buffers_get_advice():
    class Tied(nn.Module):
        def __init__(self):
            super().__init__()
            self.a = self.b = nn.Buffer(torch.zeros(3))

        def forward(self, x):
            self.a.add_(x)
            return self.b * 2

    with pytest.raises(hlokit.Error, match=r"a and b share memory.*strict=True"):
        export(Tied(), ramp(3))
    program, model = export(Tied(), ramp(3), strict=True), Tied()
    for _ in range(2):
        assert_same(program(ramp(3)), model(ramp(3)))


def test_keywords_keep_their_places_when_a_class_is_unknown(tmp_path):
    pair = collections.namedtuple("Pair", "a b")(ramp(2), ramp(2) + 1)
    exported = torch.export.export(Function(lambda p, u, v: p.a * u - p.b * v), (pair,), {"u": ramp(2), "v": ramp(2)})
    exported_program_to_stablehlo(exported).save(tmp_path)
    assert_same(StableHLOGraphModule.load(tmp_path)(pair, v=ramp(2) * 0, u=ramp(2) + 4), tensor([0.0, 5.0]))


def test_random_ops_follow_the_seed():
    x = torch.ones(256)
    program, plain = export(lambda x: F.dropout(x, 0.5), x), export(torch.sin, x)
    torch.manual_seed(1)
    first, second = program(x), program(x)
    torch.manual_seed(1)
    plain(x)
    assert torch.equal(program(x), first)
    assert not torch.equal(first, second)
    draws = [program.get_module().run(x.numpy(), seed=seed)[0].tobytes() for seed in (None, 0, 1, 1, 2**64 - 1)]
    assert [draws.index(each) for each in draws] == [0, 0, 2, 2, 4]


def test_results_that_cannot_be_computed_are_refused():
    with pytest.raises(hlokit.Error, match="its result 1 is not supported"):
        export(lambda x, i: torch.embedding_bag(x[:, None], i, tensor([0]), False, 1)[1], ramp(4), tensor([1, 2]))
