"""No pass loses what a program says of a value, or changes a result by keeping it."""

import json
import random
import re

import numpy as np
import pytest

import hlokit

T = "tensor<4x4xf32>"
PIPELINES = [
    "hlokit-inline-composites",
    "hlokit-build-composites",
    "hlokit-raise-composites",
    "stablehlo-legalize-composite-to-call",
    "stablehlo-wrap-in-composite{op-names=stablehlo.multiply,stablehlo.transpose,chlo.cosh},hlokit-inline-composites",
    "chlo-legalize-to-stablehlo",
    "stablehlo-refine-shapes,stablehlo-canonicalize-dynamism",
    "inline,cse,canonicalize",
    "stablehlo-target-independent-optimization",
    "stablehlo-compatibility-expander{target=1.0.0},stablehlo-legalize-deprecated-ops",
]


def marker(is_input):
    config = json.dumps({"name": "a.marked", "id": "ID", "pos": 0, "is_input": is_input})
    return f"backend_config = {json.dumps(config)}"


# Each makes $y of $x. A `#` is a place for attributes, and `#,` one among others.
STEPS = [
    f"$y = stablehlo.sine $x # : {T}",
    f"$y = chlo.cosh $x # : {T} -> {T}\n$z = stablehlo.sine $y : {T}",
    f"$y = stablehlo.convert $x # : {T}",
    f"$c = stablehlo.constant # dense<1.0> : {T}\n$y = stablehlo.multiply $x, $c # : {T}",
    f"$c = stablehlo.logistic $x # : {T}\n$y = stablehlo.multiply $x, $c # : {T}",
    f"$c = stablehlo.transpose $x, dims = [1, 0] # : ({T}) -> {T}\n"
    f"$y = stablehlo.transpose $c, dims = [1, 0] # : ({T}) -> {T}",
    "$c = stablehlo.constant dense<4> : tensor<2xi32>\n"
    f"$y = stablehlo.dynamic_reshape $x, $c # : ({T}, tensor<2xi32>) -> {T}",
    f"$y = func.call @tanh($x) # : ({T}) -> {T}",
    f"$y = func.call @same($x) # : ({T}) -> {T}",
    f'$y = stablehlo.composite "a.b" $x {{#, decomposition = @tanh}} : ({T}) -> {T}',
    f'$y = stablehlo.composite "a.c" $x {{#, decomposition = @same}} : ({T}) -> {T}',
    f"$c = stablehlo.custom_call @mark_tensor($x) {{#, {marker(True)}}} : ({T}) -> {T}\n"
    f"$d = stablehlo.cosine $c # : {T}\n"
    f"$y = stablehlo.custom_call @mark_tensor($d) {{#, {marker(False)}}} : ({T}) -> {T}",
]


def random_program(draw):
    """Its text, and a word that is in one annotation alone for each of them."""
    words = []

    def annotate(place):
        if draw.random() < 0.4:
            return ""
        words.append(f"w{len(words)}w")
        said = draw.choice(
            [
                f'mhlo.sharding = "{{replicated metadata={words[-1]}}}"',
                f'mhlo.frontend_attributes = {{{words[-1]} = "1"}}',
                f'sdy.sharding = #sdy.sharding_per_value<[<@mesh, [{{"{words[-1]}"}}, {{}}]>]>',
            ]
        )
        return said + "," if place[0] == "#," else f"{{{said}}}"

    lines, value = [], "%x"
    for index, step in enumerate(draw.choices(STEPS, k=6)):
        step = re.sub("#,?", annotate, step).replace("$x", value).replace("ID", str(index))
        lines.append(step.replace("$", f"%s{index}"))
        value = f"%s{index}{'z' if '$z' in step else 'y'}"
    axes = ", ".join(f'"{word}"=2' for word in ["a", *words])
    body = "\n".join(lines)
    text = f"""sdy.mesh @mesh = <[{axes}]>
      func.func @main(%x: {T}) -> {T} {{ {body}\n return {value} : {T} }}
      func.func private @tanh(%x: {T}) -> {T} {{ %y = stablehlo.tanh %x : {T}\n return %y : {T} }}
      func.func private @same(%x: {T}) -> {T} {{ return %x : {T} }}"""
    return text, words


def said_in(module):
    return set(re.findall(r"w\d+w", re.sub(r"sdy.mesh .*", "", module.text())))


@pytest.mark.parametrize("pipeline", [*PIPELINES, None])
def test_random_annotations_survive(pipeline):
    draw, x = random.Random(pipeline or ""), np.linspace(-1, 1, 16, dtype="f4").reshape(4, 4)
    for _ in range(40):
        text, words = random_program(draw)
        before = hlokit.parse(text)
        after = before.transform(pipeline) if pipeline else hlokit.parse(before.serialize())
        assert said_in(after) == set(words), text
        np.testing.assert_allclose(after.run(x)[0], before.run(x)[0], atol=1e-5)


def test_inlining_keeps_what_a_function_says_of_its_arguments_and_results():
    module = hlokit.parse(f"""sdy.mesh @mesh = <["a"=2]>
      func.func @main(%x: {T}) -> {T} {{
        %y = stablehlo.composite "a.b" %x {{decomposition = @f, mhlo.frontend_attributes = {{on = "host"}}}}
            : ({T}) -> {T}
        return %y : {T} }}
      func.func private @f(%x: {T} {{sdy.sharding = #sdy.sharding<@mesh, [{{"a"}}, {{}}]>}})
          -> ({T} {{mhlo.sharding = "{{replicated}}"}}) {{
        %y = stablehlo.sine %x : {T}
        %z = stablehlo.cosine %y : {T}
        return %z : {T} }}""")
    text = module.transform("hlokit-inline-composites").text()
    assert 'sdy.sharding_constraint %arg0 <@mesh, [{"a"}, {}]>' in text
    assert re.search(r'sine %0 {mhlo.frontend_attributes = {on = "host"}} :', text)
    assert re.search(r'cosine %1 {mhlo.frontend_attributes = {on = "host"}, mhlo.sharding = "{replicated}"}', text)
    assert "call @f" in module.transform("stablehlo-legalize-composite-to-call,inline").text()


def test_a_wrapped_op_gives_its_sharding_to_the_composite():
    module = hlokit.parse(f"""func.func @main(%x: {T}) -> {T} {{
        %y = stablehlo.sine %x {{mhlo.sharding = "{{replicated}}"}} : {T}
        %z = stablehlo.sine %y : {T}
        return %z : {T} }}""").transform("stablehlo-wrap-in-composite{op-names=stablehlo.sine}")
    first, second = module.composites()
    assert not first.attributes and first.decomposition == second.decomposition
    assert re.search(r'%0 = stablehlo.composite .* mhlo.sharding = "{replicated}"', module.text())
