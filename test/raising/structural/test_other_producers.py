"""Forms that come from XLA's builder, as torch_xla's do, and not from JAX or our exporter."""

import numpy as np
import pytest
from structural_checks import names, raised_soundly, tied

import hlokit

ADD = """({ ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %sum = stablehlo.add %a, %b : tensor<f32>
    stablehlo.return %sum : tensor<f32> })
    {window_dimensions = array<i64: 1, 3>, window_strides = array<i64: 1, 2>}"""
PAD = "%zero, low = [0, 1], high = [0, 1], interior = [0, 0] : (tensor<4x6xf32>, tensor<f32>) -> tensor<4x8xf32>"
PROGRAMS = {
    "embedding": (
        "2x6xf32",
        """%narrow = stablehlo.convert %at : (tensor<2xi64>) -> tensor<2xui32>
        %y = "stablehlo.gather"(%x, %narrow) {slice_sizes = array<i64: 1, 6>, dimension_numbers = #stablehlo.gather<
            offset_dims = [1], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>}
            : (tensor<4x6xf32>, tensor<2xui32>) -> tensor<2x6xf32>""",
    ),
    "avg_pool": (
        "4x3xf32",
        f"""%zero = stablehlo.constant dense<0.0> : tensor<f32>
        %ones = stablehlo.constant dense<1.0> : tensor<4x6xf32>
        %wide = stablehlo.pad %x, {PAD}
        %inside = stablehlo.pad %ones, {PAD}
        %sums = "stablehlo.reduce_window"(%wide, %zero) {ADD} : (tensor<4x8xf32>, tensor<f32>) -> tensor<4x3xf32>
        %counts = "stablehlo.reduce_window"(%inside, %zero) {ADD} : (tensor<4x8xf32>, tensor<f32>) -> tensor<4x3xf32>
        %y = stablehlo.divide %sums, %counts : tensor<4x3xf32>""",
    ),
    "top_k": (
        "2x6xi32",
        """%line = stablehlo.iota dim = 0 : tensor<4xi32>
        %places = stablehlo.broadcast_in_dim %line, dims = [0] : (tensor<4xi32>) -> tensor<4x6xi32>
        %sorted:2 = "stablehlo.sort"(%x, %places) ({
          ^bb0(%a: tensor<f32>, %b: tensor<f32>, %i: tensor<i32>, %j: tensor<i32>):
            %before = stablehlo.compare GT, %a, %b, TOTALORDER : (tensor<f32>, tensor<f32>) -> tensor<i1>
            stablehlo.return %before : tensor<i1>
        }) {dimension = 0} : (tensor<4x6xf32>, tensor<4x6xi32>) -> (tensor<4x6xf32>, tensor<4x6xi32>)
        %y = stablehlo.slice %sorted#1 [0:2, 0:6] : (tensor<4x6xi32>) -> tensor<2x6xi32>""",
    ),
    "argmax": (
        "6xi32",
        """%places = stablehlo.constant dense<[0, 1, 2, 3]> : tensor<4xi32>
        %all = stablehlo.broadcast_in_dim %places, dims = [0] : (tensor<4xi32>) -> tensor<4x6xi32>
        %least = stablehlo.constant dense<0xFF800000> : tensor<f32>
        %first = stablehlo.constant dense<0> : tensor<i32>
        %largest, %y = stablehlo.reduce(%x init: %least), (%all init: %first) across dimensions = [0]
            : (tensor<4x6xf32>, tensor<4x6xi32>, tensor<f32>, tensor<i32>) -> (tensor<6xf32>, tensor<6xi32>)
          reducer(%a: tensor<f32>, %b: tensor<f32>) (%i: tensor<i32>, %j: tensor<i32>) {
            %wins = stablehlo.compare GE, %a, %b : (tensor<f32>, tensor<f32>) -> tensor<i1>
            %ties = stablehlo.compare EQ, %a, %b : (tensor<f32>, tensor<f32>) -> tensor<i1>
            %value = stablehlo.maximum %a, %b : tensor<f32>
            %earlier = stablehlo.minimum %i, %j : tensor<i32>
            %winner = stablehlo.select %wins, %i, %j : tensor<i1>, tensor<i32>
            %place = stablehlo.select %ties, %earlier, %winner : tensor<i1>, tensor<i32>
            stablehlo.return %value, %place : tensor<f32>, tensor<i32>
          }""",
    ),
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_is_found(name):
    result, ops = PROGRAMS[name]
    module = hlokit.parse(f"""func.func @main(%x: tensor<4x6xf32>, %at: tensor<2xi64>) -> tensor<{result}> {{
      {ops}
      return %y : tensor<{result}>
    }}""")
    assert names(raised_soundly(module, [tied(4, 6), np.int64([3, -1])])) == {name: 1}
