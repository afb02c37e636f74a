"""Narrow types take little more than their own size, however they are reduced."""

import numpy as np
import pytest

import hlokit

SIZE = 1 << 24


def test_an_iota_of_bytes_takes_its_own_size():
    module = hlokit.parse(f"""func.func @main() -> tensor<{SIZE}xui8> {{
      %0 = stablehlo.iota dim = 0 : tensor<{SIZE}xui8>
      return %0 : tensor<{SIZE}xui8> }}""")
    np.testing.assert_array_equal(module.run(memory_limit=SIZE + (1 << 20))[0], np.arange(SIZE).astype("u1"))


@pytest.mark.parametrize(
    ("shape", "axis"),
    [
        ((SIZE,), 0),
        ((SIZE // 4, 4), 1),
        ((SIZE // 4, 4), 0),
        ((3, 5_000_001), 0),
        ((3, 5_000_001), 1),
        ((5, 1025, 3001), 1),
        ((262_145, 1), 0),
    ],
)
def test_a_sum_of_bytes_is_made_in_tiles(shape, axis):
    x = np.random.default_rng(0).integers(0, 256, shape, "u1")
    expected = x.sum(axis, dtype="u1") + np.uint8(7)
    source, result = (f"tensor<{''.join(f'{size}x' for size in array.shape)}ui8>" for array in (x, expected))
    module = hlokit.parse(f"""func.func @main(%x: {source}) -> {result} {{
      %c = stablehlo.constant dense<7> : tensor<ui8>
      %0 = stablehlo.reduce(%x init: %c) applies stablehlo.add across dimensions = [{axis}]
          : ({source}, tensor<ui8>) -> {result}
      return %0 : {result} }}""")
    np.testing.assert_array_equal(module.run(x, memory_limit=expected.size + (6 << 20))[0], expected)
