from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

import pytest

SVG = "{http://www.w3.org/2000/svg}"
TYPE = "tensor<4xf32>"


@pytest.fixture
def drawn(tools):
    """The first line of the label of each node, edge and cluster."""

    def draw(program, *arguments):
        tools.output("hlokit view -o out.svg", *arguments, stdin=program)
        labels = {"node": Counter(), "edge": Counter(), "cluster": Counter()}
        for group in ElementTree.parse("out.svg").iter(SVG + "g"):
            labels.get(group.get("class"), Counter())[group.findtext(SVG + "text", "").strip()] += 1
        return labels

    return draw


def program(*ops):
    """Each op is written with %p for the previous result and %q for the one before."""
    lines = [
        f"%v{i + 1} = stablehlo.{op} : {TYPE}".replace("%p", f"%v{i}").replace("%q", f"%v{i - 1}")
        for i, op in enumerate(ops)
    ]
    return f"func.func @main(%v0: {TYPE}) -> {TYPE} {{ {' '.join(lines)} return %v{len(ops)} : {TYPE} }}"


LAYER = ("tanh %p", "add %q, %p", "sine %p")


def test_composites_are_boxes_down_to_a_depth(drawn, nested):
    closed, half, whole = drawn(nested, "--depth=0"), drawn(nested, "--depth=1"), drawn(nested)
    assert "abc.Model" in closed["node"] and not closed["cluster"]
    assert "abc.SubModule" in half["node"] and list(half["cluster"]) == ["abc.Model"]
    assert set(whole["cluster"]) == {"abc.Model", "abc.SubModule"}


def test_a_repeated_layer_is_drawn_once(drawn):
    text = program("sine %p", *LAYER * 12, "abs %p")
    assert drawn(text) == {
        "node": {"input 0": 1, "sine": 2, "tanh": 1, "add": 1, "abs": 1, "output 0": 1},
        "edge": {"4xf32": 6, "": 1},
        "cluster": {"12 times": 1},
    }
    assert drawn(text, "--all")["node"]["tanh"] == 12


def test_layers_that_are_wired_differently_are_not_merged(drawn):
    labels = drawn(program(*LAYER * 4, "tanh %p", "add %p, %p", "sine %p"))
    assert labels["cluster"] == {"4 times": 1} and labels["node"]["add"] == 2


def test_layers_with_other_attributes_are_not_merged(drawn):
    def layer(bits):
        return *LAYER, f"reduce_precision %p, format = e5m{bits}"

    assert drawn(program(*layer(2) * 4, *layer(3) * 5))["cluster"] == {"4 times": 1, "5 times": 1}


def test_parallel_branches_are_not_merged(drawn):
    assert drawn(program(*("tanh %v0", "sine %p") * 5))["node"]["tanh"] == 5


def test_a_transformer_is_small_enough_to_take_in(drawn, transformer):
    labels = drawn(transformer)
    assert labels["cluster"]["2 times"] == 1 and labels["node"].total() <= 70
    assert labels["node"]["dot_general"] == 10 and "2x16x64xf32" in labels["edge"]


def test_control_flow_is_a_box(drawn):
    text = f"""func.func @main(%x: {TYPE}, %go: tensor<i1>) -> {TYPE} {{
      %0 = stablehlo.while(%i = %x) : {TYPE} cond {{ stablehlo.return %go : tensor<i1> }}
          do {{ %1 = stablehlo.add %i, %x : {TYPE} stablehlo.return %1 : {TYPE} }}
      return %0 : {TYPE} }}"""
    assert drawn(text)["cluster"] == {"while": 1} and "add" in drawn(text)["node"]
    assert "while" in drawn(text, "--depth=0")["node"]


def test_names_stay_text(drawn):
    name = r'a."]; \N \l &amp; <b>é'
    quoted = name.replace("\\", "\\\\").replace('"', '\\"')
    assert name in drawn(program("abs %p").replace(f"{TYPE})", f'{TYPE} loc("{quoted}"))', 1))["node"]


def test_characters_that_xml_forbids_are_replaced(drawn):
    text = program("abs %p").replace(f"{TYPE})", f'{TYPE} loc("a\\EF\\BF\\BEb\\EF\\BF\\BF"))', 1)
    assert "a\ufffdb\ufffd" in drawn(text)["node"]


def test_the_extension_gives_the_format(tools):
    for name, start in {"a.png": b"\x89PNG", "a.pdf": b"%PDF", "a.dot": b"digraph"}.items():
        tools.output("hlokit view -o", name, stdin=program("abs %p"))
        assert Path(name).read_bytes().startswith(start)


def test_without_graphviz_the_message_says_what_to_do(tools):
    assert "install graphviz" in tools.refusal("hlokit view -o a.svg", stdin=program("abs %p"), env={"PATH": "."})
    assert not Path("a.svg").exists()


def test_a_graph_too_large_to_lay_out_is_refused(tools):
    assert "limit of 2000" in tools.refusal("hlokit view --all -o a.svg", stdin=program(*LAYER * 1000))
