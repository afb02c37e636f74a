"""A dot_general whose sides are scaled or sparse."""

import numpy as np
import pytest
from scaled_dots import ScaledDot

import hlokit


@pytest.mark.parametrize("seed", range(40))
def test_random_dots(seed):
    dot = ScaledDot(seed)
    for dynamic in ((), (0,), (0, 1, 2)):
        np.testing.assert_array_equal(hlokit.parse(dot.text(dynamic)).run(*dot.operands)[0], dot.expected)


@pytest.mark.parametrize("seed", range(10))
def test_refinement_counts_the_zeros(seed):
    dot = ScaledDot(seed)
    static = hlokit.parse(dot.text())
    types = ",".join(port.type for port in static.inputs)
    pipeline = f"stablehlo-refine-arguments{{types='{types}'}},stablehlo-refine-shapes"
    assert hlokit.parse(dot.text((0, 1, 2))).transform(pipeline).text() == static.text()


def sparse(indices):
    return hlokit.parse(f"""func.func @main(%x: tensor<2xf32>, %i: {indices}, %y: tensor<8xf32>) -> tensor<f32> {{
      %r = stablehlo.dot_general %x, %y, [%i], contracting_dims = [0] x [0] {{sparsity_config =
        #stablehlo.sparsity_config<lhs = <num_non_zero = 1, block_size = 4, dimension = 0, stride = 2, idx = 2>>}}
        : (tensor<2xf32>, tensor<8xf32>, {indices}) -> tensor<f32>
      return %r : tensor<f32>
    }}""")


def test_sparse_indices():
    powers = 10.0 ** np.arange(8, dtype=np.float32)
    assert sparse("tensor<2xi8>").run([7, 9], [0, 2], powers)[0] == 900007
    with pytest.raises(hlokit.Error, match="index 4 for a group of 4 in the sparse lhs"):
        sparse("tensor<2xi8>").run([7, 9], [0, 4], powers)
    with pytest.raises(hlokit.Error, match=r"an integer index for each element of the sparse lhs, but has int8\[1\]"):
        sparse("tensor<1xi8>").run([7, 9], [0], powers)
