import math
import pickle
import random
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import hlokit

HERE = Path(__file__).parent
NAMES = ["collectives", "in_a_loop", "partly_manual", "nested", "without_operands", "constrained"]
FORMS = ["sdy", "custom calls", "gspmd"]


@pytest.fixture(scope="module")
def from_xla():
    command = [sys.executable, HERE / "on_eight_devices.py"]
    return pickle.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE, timeout=200).stdout)


@pytest.mark.parametrize(
    ("name", "form"), [*((n, f) for n in NAMES for f in FORMS), ("reordered", "sdy"), ("reordered", "custom calls")]
)
def test_agrees_with_xla(from_xla, name, form):
    x, cases = from_xla
    program, expected = cases[name, form]
    module = hlokit.parse(program)
    for variant in (module, module.transform("inline,canonicalize,cse")):
        for got, want in zip(variant.run(x), expected, strict=True):
            np.testing.assert_array_equal(got, want, strict=True)


def tensor(shape):
    return f"tensor<{''.join(f'{size}x' for size in shape)}i32>"


def manual(mesh, axes, into, out, shapes, body="%q = stablehlo.abs %p : PIECE"):
    """`shapes` are those of the operand, of a piece, and of the result."""
    whole, piece, result = map(tensor, shapes)
    return hlokit.parse(f"""sdy.mesh @m = {mesh}
    func.func @main(%x: {whole}) -> {result} {{
      %y = sdy.manual_computation(%x) in_shardings=[<@m, {into}>] out_shardings=[<@m, {out}>] manual_axes={{{axes}}}
          (%p: {piece}) {{
        {body.replace("PIECE", piece)}
        sdy.return %q : {piece}
      }} : ({whole}) -> {result}
      return %y : {result}
    }}""")


ADD_ID = """%id = stablehlo.partition_id : tensor<ui32>
%signed = stablehlo.convert %id : (tensor<ui32>) -> tensor<i32>
%spread = stablehlo.broadcast_in_dim %signed, dims = [] : (tensor<i32>) -> PIECE
%q = stablehlo.add %p, %spread : PIECE"""


@pytest.mark.parametrize("seed", range(20))
def test_pieces_lie_where_a_reshape_and_a_transpose_put_them(seed):
    generator = random.Random(seed)
    # The middle factor of "b" is left out, so that no two sub-axes would have to be written as one.
    names, sizes = ['"a"', '"b":(1)2', None, '"b":(4)2'], [3, 2, 2, 2]
    ids = np.array(generator.sample(range(24), 24))

    def choose():
        order, cut = generator.sample([0, 1, 3], 3), generator.randint(0, 3)
        lists = order[:cut], order[cut:]
        text = ", ".join("{" + ", ".join(names[i] for i in own) + "}" for own in lists)
        return f"[{text}]", lists, [2 * math.prod(sizes[i] for i in own) for own in lists]

    def join(pieces, lists, shape):
        return pieces.transpose(*lists[0], 4, *lists[1], 5, 2).reshape(shape)

    (into, in_lists, in_shape), (out, out_lists, out_shape) = choose(), choose()
    mesh = f'<["a"=3, "b"=8], device_ids={ids.tolist()}>'
    module = manual(mesh, '"a", "b"', into, out, (in_shape, (2, 2), out_shape), ADD_ID)
    pieces = 100 * np.arange(48, dtype=np.int32).reshape(3, 2, 1, 2, 2, 2)
    # Of devices that hold the same piece of the result, those in line with device 0 count.
    line = np.argwhere(ids.reshape(sizes) == 0)[0, 2]
    added = pieces + ids.reshape(*sizes, 1, 1)[:, :, line : line + 1]
    np.testing.assert_array_equal(module.run(join(pieces, in_lists, in_shape))[0], join(added, out_lists, out_shape))


@pytest.mark.parametrize(("kind", "expected"), [("", [12, 16]), ("max", [8, 9]), ("min", [1, 2])])
def test_an_unreduced_result_is_its_partial_values_combined(kind, expected):
    module = manual('<["a"=3]>', '"a"', '[{"a"}]', f'[{{}}], unreduced={kind}{{"a"}}', ([6], [2], [2]))
    assert module.run(np.array([1, 9, 8, 2, 3, 5], np.int32))[0].tolist() == expected


def test_an_unreduced_operand_sums_to_itself_along_axes_of_the_mesh():
    body = """%q = "stablehlo.all_reduce"(%p) ({
      ^bb0(%u: tensor<i32>, %v: tensor<i32>):
        %sum = stablehlo.add %u, %v : tensor<i32>
        stablehlo.return %sum : tensor<i32>
    }) {channel_handle = #stablehlo.channel_handle<handle = 1, type = 1>, use_global_device_ids, replica_groups =
      #stablehlo.replica_group_mesh_axes<mesh = @m, axes = [#stablehlo.axis_ref<name = "a">]>} : (PIECE) -> PIECE"""
    mesh = '<["a"=2, "b"=2], device_ids=[3, 1, 0, 2]>'
    module = manual(mesh, '"a", "b"', '[{"b"}], unreduced={"a"}', '[{"b"}]', ([2], [1], [2]), body)
    assert module.run(np.array([4, 7], np.int32))[0].tolist() == [4, 7]


def test_dynamic_sizes_are_cut_when_they_are_known():
    module = manual('<["a"=2]>', '"a"', '[{"a"}, {}]', '[{}, {"a"}]', ["??"] * 3)
    assert module.run(np.array([[1], [2], [3], [4]], np.int32))[0].tolist() == [[1, 3], [2, 4]]
    with pytest.raises(hlokit.Error, match="cannot cut a size of 3 into 2 equal pieces"):
        module.run(np.ones((3, 1), np.int32))


def test_too_many_devices_are_refused():
    with pytest.raises(hlokit.Error, match="needs 5000 devices, but the interpreter runs 1 to 4096"):
        manual('<["a"=5000]>', '"a"', "[]", "[]", [[]] * 3).run(np.int32(1))


def test_other_ops_keep_whole_tensors():
    module = hlokit.parse("""sdy.mesh @m = <["a"=2]>
    func.func @main(%x: tensor<2xi32>) -> tensor<2xi32> {
      %c = sdy.constant dense<[10, 20]> : tensor<2xi32>
      sdy.sharding_group %c group_id=0 : tensor<2xi32>
      %0 = sdy.all_slice [{"a"}] %x out_sharding=<@m, [{"a"}]> : tensor<2xi32>
      %1 = sdy.sharded_to_unreduced [{"a"}] %0 out_sharding=<@m, [{}], unreduced={"a"}> : tensor<2xi32>
      %2 = sdy.all_reduce {"a"} %1 out_sharding=<@m, [{}]> : tensor<2xi32>
      %3 = sdy.named_computation<"add">(%2, %c) (%u: tensor<2xi32>, %v: tensor<2xi32>) {
        %sum = stablehlo.add %u, %v : tensor<2xi32>
        sdy.return %sum : tensor<2xi32>
      } : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi32>
      return %3 : tensor<2xi32>
    }""")
    assert module.run(np.array([1, 2], np.int32))[0].tolist() == [11, 22]


def older_form(sharding):
    whole, piece = "tensor<4xi32>", "tensor<2xi32>"
    return hlokit.parse(f"""func.func @main(%x: {whole} {{mhlo.sharding = "{{devices=[2]0,1}}"}}) -> {whole} {{
      %0 = stablehlo.custom_call @SPMDFullToShardShape(%x) {{mhlo.sharding = "{{manual}}"}} : ({whole}) -> {piece}
      %1 = stablehlo.custom_call @SPMDShardToFullShape(%0) {{mhlo.sharding = "{sharding}"}} : ({piece}) -> {whole}
      return %1 : {whole}
    }}""")


def test_the_older_form_lists_devices():
    assert older_form("{devices=[2]1,0}").run(np.arange(4, dtype=np.int32))[0].tolist() == [2, 3, 0, 1]


@pytest.mark.parametrize(
    "sharding",
    ["", "{devices=[2]0,0}", "{devices=[2]<=[3]}", "{devices=[0]<=[0]}", "{devices=[2]<=[2]T(1)}", "{manual}"],
)
def test_a_damaged_older_sharding_is_an_error_at_its_op(sharding):
    with pytest.raises(hlokit.Error, match=r":3:\d+: error"):
        older_form(sharding).run(np.arange(4, dtype=np.int32))
