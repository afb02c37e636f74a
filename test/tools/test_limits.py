"""Past a limit the answer is an error that names it, and below it everything works."""

import pytest


def attribute(text):
    return f"func.func @main() attributes {{a = {text}}} {{ return }}"


def aliases(depth, first, step, use):
    lines = [f"{first[0]}a0 = {first[1:]}"]
    lines += [f"{first[0]}a{i + 1} =\n  " + step.replace("@", f"{first[0]}a{i}") for i in range(depth)]
    return "\n".join(lines) + "\n" + use.replace("@@", f"{first[0]}a{depth}")


def regions(depth):
    opening = '"stablehlo.case"(%i) ({\n' * depth
    closing = "}) : (tensor<i32>) -> () stablehlo.return\n" * (depth - 1) + "}) : (tensor<i32>) -> ()"
    return f"func.func @main(%i: tensor<i32>) {{ {opening} stablehlo.return {closing} return }}"


NESTED = {
    "arrays": lambda n: attribute("[" * n + "]" * n),
    "dictionaries": lambda n: attribute("{a = " * n + "1" + "}" * n),
    "tuples": lambda n: f"func.func @main(%x: {'tuple<' * n}tensor<f32>{'>' * n}) {{ return }}",
    "functions": lambda n: attribute("() -> (" * n + ")" * n),
    "literal": lambda n: attribute(f"dense<{'[' * n}1{']' * n}> : tensor<{'1x' * n}i32>"),
    "locations": lambda n: "func.func @main() { return loc(" + '"f"(' * n + "unknown" + ")" * n + ") }",
    "regions": regions,
    "affine": lambda n: attribute(f"affine_map<(d0) -> ({'- ' * n}d0)>"),
    "attribute aliases": lambda n: aliases(n, "#1", "[@]", attribute("@@")),
    "type aliases": lambda n: aliases(n, "!tensor<f32>", "tuple<@>", "func.func @main(%x: @@) { return }"),
    "typed aliases": lambda n: aliases(n // 2, '#"s"', '"s" : tensor<1xf32, @>', attribute("@@")),
    "location aliases": lambda n: aliases(
        n, "#loc(unknown)", 'loc(callsite("f" at @))', "func.func @main() { return loc(@@) }"
    ),
}


@pytest.mark.parametrize("kind", NESTED)
def test_nesting_200000_deep_is_refused(tools, kind):
    program = NESTED[kind](200_000)
    for command in ("hlokit-opt", "hlokit info"):
        message = tools.refusal(command, stdin=program)
        assert message.startswith("<stdin>:") and "limit of 1000" in message and len(message) < 200


@pytest.mark.parametrize("kind", NESTED)
def test_nesting_just_below_the_limit_works(tools, kind):
    program = NESTED[kind](990)
    printed = tools.text("hlokit-opt --canonicalize --mlir-print-debuginfo", stdin=program)
    tools.output("hlokit-opt", stdin=printed)
    bytecode = tools.output("hlokit-opt --emit-bytecode", stdin=program)
    for command in ("hlokit info --json", "hlokit run --random", "hlokit view -o a.dot"):
        tools.output(command, stdin=bytecode)


def test_the_limit_is_exact(tools):
    tools.output("hlokit-opt", stdin=attribute("[" * 999 + "]" * 999))
    assert ":1:1034: error" in tools.refusal("hlokit-opt", stdin=attribute("[" * 1000 + "]" * 1000))


def test_brackets_in_strings_and_comments_do_not_nest(tools):
    many = "[" * 2000
    tools.output("hlokit-opt", stdin=f"// {many}\n" + attribute(f'["\\\\", "\\"{many}"]'))


def test_many_uses_of_an_alias_do_not_add_up(tools):
    uses = "".join(f"func.func private @f{i}() attributes {{a = [#a]}}\n" for i in range(2000))
    tools.output("hlokit-opt", stdin=f"#a = [[1]]\nmodule {{ {uses} }}")


def test_aliases_that_double_at_each_step_are_refused(tools, reader):
    assert "expands past the limit" in tools.refusal(reader, stdin=aliases(100, "#1", "[@, @]", attribute("@@")))


HUGE = "tensor<1000000000000000xf32>"


@pytest.mark.parametrize("command", ["hlokit run --random", "hlokit-translate --interpret"])
@pytest.mark.parametrize("source", ["stablehlo.iota dim = 0", "stablehlo.constant dense<1.0>"])
def test_a_huge_tensor_can_be_read_but_not_made(tools, command, source):
    program = f"func.func @main() -> {HUGE} {{\n%0 = {source} : {HUGE} return %0 : {HUGE} }}"
    assert HUGE in tools.text("hlokit info", stdin=program)
    assert "memory" in tools.refusal(command, stdin=program)


def test_a_huge_empty_result_is_printed_briefly(tools):
    type = HUGE.replace("xf32", "x0xf32")
    program = f"func.func @main() -> {type} {{ %0 = stablehlo.iota dim = 0 : {type} return %0 : {type} }}"
    assert tools.text("hlokit-translate --interpret", stdin=program) == type + " {\n  []\n}\n"


def test_a_huge_random_input_is_refused(tools):
    message = tools.refusal("hlokit run --random", stdin=f"func.func @main(%x: {HUGE}) {{ return }}")
    assert "argument 0" in message and "memory" in message


def chain(depth, uses=1, last="@end"):
    def function(name, callee):
        lines = f'stablehlo.composite "a.b" {{decomposition = {callee}}} : () -> ()\n' * uses
        return f"func.func {name}() {{\n{lines} return }}\n"

    names = ["@main", *(f"@f{i}" for i in range(1, depth)), last]
    return "".join(map(function, names[:-1], names[1:])) + "func.func private @end() { return }"


@pytest.mark.parametrize("command", ["hlokit info", "hlokit run"])
def test_composites_nest_up_to_the_limit(tools, command):
    tools.output(command, stdin=chain(999))
    assert "1000" in tools.refusal(command, stdin=chain(20_000)).replace(",", "")
    assert "composite" in tools.refusal(command, stdin=chain(3, last="@f1"))


def test_a_tree_that_doubles_at_each_level_is_refused_but_can_be_drawn(tools):
    assert "limit of 4000000" in tools.refusal("hlokit info", stdin=chain(60, uses=2))
    tools.output("hlokit view -o a.dot", stdin=chain(60, uses=2))
