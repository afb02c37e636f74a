"""Random gathers and scatters give the same results without batching dimensions."""

import numpy as np
import pytest

import hlokit


def tensor(shape, element):
    return f"tensor<{''.join(f'{size}x' for size in shape)}{element}>"


@pytest.mark.parametrize("seed", range(60))
def test_results_stay_the_same(seed):
    rng = np.random.default_rng(seed)
    batches = [int(size) for size in rng.choice([1, 3, 130, 260], rng.integers(1, 3), replace=False)]
    element, dtype = [("i8", np.int8), ("ui8", np.uint8), ("i32", np.int32), ("ui64", np.uint64)][seed % 4]
    *batching, indexed, window = (int(dimension) for dimension in rng.permutation(len(batches) + 2))
    batching.sort()
    shape = [dict(zip([*batching, indexed, window], [*batches, 5, 2], strict=True))[d] for d in range(len(batches) + 2)]
    paired = [int(dimension) for dimension in rng.permutation(len(batches) + 1)[1:]]
    positions = [dict(zip(paired, batches, strict=True)).get(d, 2) for d in range(len(batches) + 1)]
    slices, indices, vector = [*positions, 2], list(positions), len(positions)
    if rng.random() < 0.6:
        vector = int(rng.integers(len(positions) + 1))
        indices.insert(vector, 1)
        paired = [dimension + (dimension >= vector) for dimension in paired]

    is_dynamic = seed % 3 == 0
    written = ["?" if is_dynamic and d == paired[0] else size for d, size in enumerate(indices)]
    module = hlokit.parse(f"""
        !x = {tensor(shape, "i32")}
        !i = {tensor(written, element)}
        !s = {tensor(slices, "i32")}
        func.func @main(%x: !x, %i: !i) -> (!s, !x) {{
          %0 = "stablehlo.gather"(%x, %i) {{
            slice_sizes = array<i64: {str([1 + (d == window) for d in range(len(shape))])[1:-1]}>,
            dimension_numbers = #stablehlo.gather<offset_dims = [{len(positions)}], collapsed_slice_dims = [{indexed}],
              operand_batching_dims = {batching}, start_indices_batching_dims = {paired},
              start_index_map = [{indexed}], index_vector_dim = {vector}>}} : (!x, !i) -> !s
          %1 = "stablehlo.scatter"(%x, %i, %0) ({{ ^bb0(%a: tensor<i32>, %b: tensor<i32>):
            %sum = stablehlo.add %a, %b : tensor<i32>
            stablehlo.return %sum : tensor<i32>
          }}) {{scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [{len(positions)}],
              inserted_window_dims = [{indexed}], input_batching_dims = {batching},
              scatter_indices_batching_dims = {paired}, scatter_dims_to_operand_dims = [{indexed}],
              index_vector_dim = {vector}>}} : (!x, !i, !s) -> !x
          return %0, %1 : !s, !x
        }}""")
    inputs = rng.integers(0, 1000, shape, np.int32), rng.integers(-2, 7, indices).astype(dtype)
    old = hlokit.parse(module.serialize("1.0.0"))
    assert "batching_dims" not in old.text()
    for actual, expected in zip(old.run(*inputs), module.run(*inputs), strict=True):
        np.testing.assert_array_equal(actual, expected)
