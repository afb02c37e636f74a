"""Shapes that MLIR's own dialects work out come out the same from StableHLO ops."""

import re

import numpy as np
import pytest

import hlokit

PROGRAM = """
!shape = tensor<2xindex>
func.func private @twice(%n: index) -> index {
  %two = arith.constant 2 : index
  %0 = arith.muli %n, %two : index
  return %0 : index
}
func.func @main(%x: tensor<?x?xf32>, %y: tensor<?xf32>) -> (tensor<?x?xf32>, tensor<?xf32>, tensor<5xi32>, tensor<i1>) {
  %xs = shape.shape_of %x : tensor<?x?xf32> -> !shape
  %ys = shape.shape_of %y : tensor<?xf32> -> !shape.shape
  %list = shape.to_extent_tensor %ys : !shape.shape -> tensor<?xindex>
  %fits = shape.cstr_broadcastable %xs, %list : !shape, tensor<?xindex>
  %sum = shape.assuming %fits -> tensor<?x?xf32> {
    %both = shape.broadcast %xs, %list : !shape, tensor<?xindex> -> tensor<?xindex>
    %known = tensor.cast %both : tensor<?xindex> to !shape
    %a = stablehlo.dynamic_broadcast_in_dim %x, %known, dims = [0, 1] : (tensor<?x?xf32>, !shape) -> tensor<?x?xf32>
    %b = stablehlo.dynamic_broadcast_in_dim %y, %known, dims = [1] : (tensor<?xf32>, !shape) -> tensor<?x?xf32>
    %c = stablehlo.add %a, %b : tensor<?x?xf32>
    shape.assuming_yield %c : tensor<?x?xf32>
  }
  %count = shape.num_elements %xs : !shape -> index
  %line = tensor.from_elements %count : tensor<1xindex>
  %flat = stablehlo.dynamic_reshape %x, %line : (tensor<?x?xf32>, tensor<1xindex>) -> tensor<?xf32>

  %one = arith.constant 1 : index
  %columns = tensor.dim %x, %one : tensor<?x?xf32>
  %double = call @twice(%columns) : (index) -> index
  %side = arith.remsi %count, %double : index
  %which = arith.minsi %side, %one : index
  %picked = tensor.dim %x, %which : tensor<?x?xf32>
  %fixed = shape.const_shape [3, 4] : !shape
  %four = tensor.extract %fixed[%one] : !shape
  %isWide = arith.cmpi sge, %columns, %four : index
  %larger = arith.select %isWide, %columns, %four : index
  %rank = shape.rank %xs : !shape -> index
  %facts = tensor.from_elements %double, %picked, %larger, %rank, %count : tensor<5xindex>
  %narrow = arith.index_cast %facts : tensor<5xindex> to tensor<5xi32>
  %same = shape.shape_eq %xs, %fixed : !shape, !shape
  %answer = tensor.from_elements %same : tensor<i1>
  return %sum, %flat, %narrow, %answer : tensor<?x?xf32>, tensor<?xf32>, tensor<5xi32>, tensor<i1>
}"""


@pytest.fixture(scope="module")
def legalized():
    return hlokit.parse(hlokit.parse(PROGRAM).transform("shape-legalize-to-stablehlo").serialize())


@pytest.mark.parametrize(("shape", "length"), [((3, 4), 4), ((2, 1), 5), ((2, 6), 1), ((0, 3), 3), ((2, 1), 0)])
def test_results_stay_the_same(legalized, shape, length):
    assert not re.search(r"\b(shape\.|arith\.|tensor\.|index\b)", legalized.text())
    rng = np.random.default_rng(0)
    inputs = rng.random(shape, np.float32), rng.random(length, np.float32)
    for actual, expected in zip(legalized.run(*inputs), hlokit.parse(PROGRAM).run(*inputs), strict=True):
        np.testing.assert_array_equal(actual, expected)


def test_a_constraint_is_still_checked(legalized):
    with pytest.raises(hlokit.Error, match="shapes do not broadcast"):
        legalized.run(np.ones((2, 3), np.float32), np.ones(4, np.float32))


def test_an_unknown_rank_is_an_error():
    module = hlokit.parse("""func.func @main(%x: tensor<*xf32>) -> tensor<?xindex> {
      %0 = shape.shape_of %x : tensor<*xf32> -> tensor<?xindex>
      return %0 : tensor<?xindex>
    }""")
    with pytest.raises(hlokit.Error, match=r":2:12: error: 'shape.shape_of' op has no form in StableHLO"):
        module.transform("shape-legalize-to-stablehlo")
