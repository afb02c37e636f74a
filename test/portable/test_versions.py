"""Each feature is refused, or written with older ops, for the releases before the one that added it."""

import json
import subprocess
from pathlib import Path

import pytest

import hlokit

TOOL = Path(__file__).resolve().parents[2] / "build/bin/hlokit"
RELEASES = [f"0.{minor}.0" for minor in range(9, 21)] + [f"1.{minor}.0" for minor in range(28)]

PROGRAM = """!s = tensor<f32>
!v = tensor<2xf32>
func.func private @same(%x: !s) -> !s { return %x : !s }
func.func @main(%s: !s, %v: !v, %i: tensor<2x1xi32>, %m: tensor<2x2xf32>, %t: !stablehlo.token) {
  BODY
  return
}"""
GROUPS = "replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>"
PAIRS = "source_target_pairs = dense<[[0, 1]]> : tensor<1x2xi64>"
FIRST = "({ ^bb0(%a: !s, %b: !s): stablehlo.return %a : !s })"
ACCURATE = "{result_accuracy = #stablehlo.result_accuracy<mode = #stablehlo.result_accuracy_mode<HIGHEST>>}"
ASYNC = f""""stablehlo.async_start"(%v) ({{ ^bb0(%a: !v):
    %b = "stablehlo.collective_permute"(%a) {{{PAIRS}}} : (!v) -> !v
    stablehlo.return %b : !v }}) : (!v) -> !stablehlo.future<!v>"""


def result_of(type_):
    return f"stablehlo.custom_call @make() : () -> {type_}"


def dot(type_, products=1):
    return f"""stablehlo.dot_general %v, %v, contracting_dims = [0] x [0], algorithm = <
      lhs_precision_type = {type_}, rhs_precision_type = {type_}, accumulation_type = f32, lhs_component_count = 1,
      rhs_component_count = 1, num_primitive_operations = {products},
      allow_imprecise_accumulation = false> : (!v, !v) -> !s"""


FEATURES = [
    ("0.10.0", "f8E5M2FNUZ", result_of("tensor<f8E5M2FNUZ>")),
    ("0.11.0", "f8E4M3B11FNUZ", result_of("tuple<tensor<f8E4M3B11FNUZ>>")),
    ("0.16.0", "collective_broadcast", f'"stablehlo.collective_broadcast"(%v) {{{GROUPS}}} : (!v) -> !v'),
    (
        "0.17.0",
        "wider",
        """"stablehlo.reduce"(%v, %s) ({ ^bb0(%a: tensor<f64>, %b: tensor<f64>): stablehlo.return %a : tensor<f64> })
           {dimensions = array<i64: 0>} : (!v, !s) -> tensor<f64>""",
    ),
    ("0.18.0", "quant.uniform", result_of("tensor<2x!quant.uniform<i8:f32:0, {1.0, 2.0}>>")),
    ("0.19.0", "composite", 'stablehlo.composite "a.b" %s {decomposition = @same} : (!s) -> !s'),
    (
        "1.1.0",
        "operand_batching_dims",
        """"stablehlo.gather"(%m, %i) {slice_sizes = array<i64: 1, 1>, dimension_numbers = #stablehlo.gather<
           collapsed_slice_dims = [1], operand_batching_dims = [0], start_indices_batching_dims = [0],
           start_index_map = [1], index_vector_dim = 1>} : (tensor<2x2xf32>, tensor<2x1xi32>) -> !v""",
    ),
    ("1.2.0", "ui2", "stablehlo.abs %s {note = [{deep = dense<1> : tensor<ui2>}]} : !s"),
    ("1.3.0", "typed FFI", "stablehlo.custom_call @f() {api_version = 4 : i32} : () -> ()"),
    ("1.4.0", "tan", "stablehlo.tan %s : !s"),
    ("1.5.0", "several operands", f'"stablehlo.all_reduce"(%v, %v) {FIRST} {{{GROUPS}}} : (!v, !v) -> (!v, !v)'),
    ("1.6.0", "algorithm", dot("f32")),
    ("1.7.0", "f8E4M3", result_of("tensor<f8E4M3>")),
    ("1.8.0", "f4E2M1FN", result_of("tensor<f4E2M1FN>")),
    ("1.9.0", "result_accuracy", f"stablehlo.exponential %s {ACCURATE} : !s"),
    ("1.10.0", "result_accuracy", f"stablehlo.tan %s {ACCURATE} : !s"),
    (
        "1.12.0",
        "source_target_pairs",
        f""""stablehlo.send"(%s, %t) {{{PAIRS}, channel_handle = #stablehlo.channel_handle<handle = 0, type = 1>}}
            : (!s, !stablehlo.token) -> !stablehlo.token""",
    ),
    ("1.13.0", "memref", "stablehlo.abs %s {note = memref<2xf32>} : !s"),
    ("1.14.0", "regions", f'"stablehlo.composite"(%s) {FIRST} {{name = "a.b", decomposition = @same}} : (!s) -> !s'),
    ("1.15.0", "async_start", ASYNC),
    (
        "1.16.0",
        "mesh",
        f""""stablehlo.all_reduce"(%v) {FIRST} {{replica_groups = #stablehlo.replica_group_mesh_axes<
            mesh = #stablehlo.mesh<axes=[#stablehlo.mesh_axis<name = "x", size = 2>],
                                   device_ids=dense<[1, 0]> : tensor<2xi64>>,
            axes = [#stablehlo.axis_ref<name = "x">]>}} : (!v) -> !v""",
    ),
    ("1.17.0", "future", f"%f = {ASYNC}\n stablehlo.custom_call @f(%f) : (!stablehlo.future<!v>) -> ()"),
    (
        "1.18.0",
        "result_tilings",
        "stablehlo.custom_call @f() {result_tilings = [[dense<2> : tensor<1xindex>]]} : () -> !v",
    ),
    ("1.19.0", "collective_reduce", f'"stablehlo.collective_reduce"(%v) {FIRST} {{{GROUPS}}} : (!v) -> !v'),
    ("1.20.0", "several operands", f'"stablehlo.collective_broadcast"(%v, %v) {{{GROUPS}}} : (!v, !v) -> (!v, !v)'),
    (
        "1.20.0",
        "two 8-bit float types",
        f"""%a = {result_of("tensor<1x1xf8E5M2>")} %b = {result_of("tensor<1x1xf8E4M3FN>")}
            stablehlo.convolution(%a, %b) dim_numbers = [b, f]x[i, o]->[b, f], window = {{}} {{batch_group_count = 1,
            feature_group_count = 1}} : (tensor<1x1xf8E5M2>, tensor<1x1xf8E4M3FN>) -> tensor<1x1xf32>""",
    ),
    ("1.21.0", "several 8-bit products", dot("f8E4M3FN", products=3)),
    ("1.22.0", "WEAKORDER", "stablehlo.abs %s {note = #stablehlo<comparison_type WEAKORDER>} : !s"),
    ("1.27.0", "complex<f16>", result_of("tensor<complex<f16>>")),
]


EXPANDED = {"wider", "operand_batching_dims", "tan", "several operands", "mesh", "two 8-bit float types"}


@pytest.mark.parametrize(("version", "named", "body"), FEATURES, ids=[feature[0] for feature in FEATURES])
def test_a_feature_needs_its_version(version, named, body):
    text = PROGRAM.replace("BODY", body)
    module = hlokit.parse(text)
    first = RELEASES.index(version)
    for target in RELEASES[:first]:
        if named in EXPANDED:
            if "collective_broadcast" not in body or RELEASES.index(target) >= RELEASES.index("0.16.0"):
                assert hlokit.parse(module.serialize(target)).text() != module.text()
            continue
        with pytest.raises(hlokit.Error, match=rf":\d+:\d+: error: .*{named}.* needs version {version} .*{target}"):
            module.serialize(target)
    for target in RELEASES[first:]:
        assert hlokit.parse(module.serialize(target)).text(locations=True) == module.text(locations=True)
    info = subprocess.run([TOOL, "info", "--json", "-"], input=text.encode(), capture_output=True, check=True)
    assert json.loads(info.stdout)["oldest_version"] == version


def test_defaults_of_later_attributes_need_nothing():
    body = """stablehlo.exponential %s : !s
              stablehlo.dot_general %v, %v, contracting_dims = [0] x [0] : (!v, !v) -> !s
              stablehlo.custom_call @f() : () -> ()"""
    module = hlokit.parse(PROGRAM.replace("BODY", body))
    for target in RELEASES:
        assert hlokit.parse(module.serialize(target)).text() == module.text()
