"""Random programs for the planner, each with its results as its ops give them one at a time.

As a script, it prints a digest of what the planner makes of them.
"""

import hashlib
import math
import random

import numpy as np

import hlokit

NAMES = {"float32": "f32", "float16": "f16", "int32": "i32", "bool": "i1"}


def type_of(shape, dtype="float32"):
    return f"tensor<{''.join(f'{size}x' for size in shape)}{NAMES[str(dtype)]}>"


def function(arguments, lines, results):
    """The arguments and results are pairs of a name and a type."""
    types = ", ".join(type for _, type in results)
    return f"""func.func @main({", ".join(f"{name}: {type}" for name, type in arguments)}) -> ({types}) {{
      {chr(10).join(lines)}
      return {", ".join(name for name, _ in results)} : {types} }}"""


class Program:
    """Values are their names. `arrays` holds what each is when no two ops are planned together."""

    def __init__(self, seed):
        self.random, self.numbers = random.Random(seed), np.random.default_rng(seed)
        self.arrays, self.arguments, self.lines = {}, [], []

    def shape(self, value):
        return list(self.arrays[value].shape)

    def typed(self, values):
        return [(value, type_of(self.shape(value), self.arrays[value].dtype)) for value in values]

    def argument(self, shape, array=None):
        name = f"%v{len(self.arrays)}"
        self.arrays[name] = np.asarray(self.numbers.random(shape, "float32") - 0.5 if array is None else array)
        self.arguments.append(name)
        return name

    def op(self, kind, operands, shape=None, dtype=None, rest=""):
        name = f"%v{len(self.arrays)}"
        type = type_of(self.shape(operands[-1]) if shape is None else shape, dtype or self.arrays[operands[-1]].dtype)
        types = ", ".join(type for _, type in self.typed(operands))
        line = f'{name} = "stablehlo.{kind}"({", ".join(operands)}) {rest} : ({types}) -> {type}'
        distinct = list(dict.fromkeys(operands))
        alone = hlokit.parse(function(self.typed(distinct), [line], [(name, type)]))
        (self.arrays[name],) = alone.run(*(self.arrays[value] for value in distinct))
        self.lines.append(line)
        return name

    def constant(self, number, shape=(), dtype="float32"):
        return self.op("constant", [], shape, dtype, f"{{value = dense<{number}> : {type_of(shape, dtype)}}}")

    def broadcast(self, x, shape, dimensions):
        return self.op("broadcast_in_dim", [x], shape, rest=f"{{broadcast_dimensions = {array(dimensions)}}}")

    def reduce(self, x, kind, dimension, initial=-0.5):
        shape = self.shape(x)
        del shape[dimension]
        region = f"""({{ ^bb0(%a: tensor<f32>, %b: tensor<f32>):
          %c = stablehlo.{kind} %a, %b : tensor<f32>
          stablehlo.return %c : tensor<f32> }})"""
        return self.op(
            "reduce", [x, self.constant(initial)], shape, rest=f"{region} {{dimensions = {array([dimension])}}}"
        )

    def dot(self, x, y, batch):
        """Over the last dimension of both."""
        left, right = self.shape(x), self.shape(y)
        numbers = f"""#stablehlo.dot<lhs_batching_dimensions = {list(range(batch))},
          rhs_batching_dimensions = {list(range(batch))},
          lhs_contracting_dimensions = [{len(left) - 1}], rhs_contracting_dimensions = [{len(right) - 1}]>"""
        return self.op(
            "dot_general", [x, y], left[:-1] + right[batch:-1], rest=f"{{dot_dimension_numbers = {numbers}}}"
        )

    def run(self, results):
        module = hlokit.parse(function(self.typed(self.arguments), self.lines, self.typed(results)))
        return module.run(*(self.arrays[name] for name in self.arguments))


def array(numbers):
    return f"array<i64{': ' if numbers else ''}{', '.join(map(str, numbers))}>"


def center(p, x):
    shape = p.shape(x)
    dimension = p.random.choice([len(shape) - 1] * 3 + list(range(len(shape))))
    kept = [d for d in range(len(shape)) if d != dimension]
    statistic = p.op("tanh", [p.reduce(x, p.random.choice(["add", "maximum"]), dimension)])
    return p.op("subtract", [x, p.broadcast(statistic, shape, kept)])


def center_columns(p, x):
    """On what it computes itself, so that the reduction has something to share its blocks with."""
    shape = p.shape(x)
    statistic = p.reduce(p.op("abs", [x]), *p.random.choice([("add", 0, 0.0), ("add", 0, 9.0), ("maximum", 0, 0.25)]))
    scaled = p.op("divide", [statistic, p.constant(float(shape[0]), shape[1:])])
    return p.op("subtract", [x, p.broadcast(scaled, shape, list(range(1, len(shape))))])


def combine(p, x):
    like = [value for value, found in p.arrays.items() if found.shape == p.arrays[x].shape and found.dtype == "float32"]
    return p.op("tanh", [p.op(p.random.choice(["add", "multiply", "maximum"]), [p.random.choice(like), x])])


def shift(p, x):
    shape = p.shape(x)
    dimensions = [d for d in range(len(shape)) if p.random.random() < 0.5]
    return p.op("add", [x, p.broadcast(p.argument([shape[d] for d in dimensions]), shape, dimensions)])


def mask(p, x):
    shape = p.shape(x)
    iotas = [p.op("iota", [], shape, "int32", f"{{iota_dimension = {p.random.randrange(len(shape))}}}") for _ in "ab"]
    keeps = p.op("compare", iotas, dtype="bool", rest="{comparison_direction = #stablehlo<comparison_direction GE>}")
    return p.op("select", [keeps, x, p.constant(0.25, shape)])


def transpose(p, x):
    shape = p.shape(x)
    order = p.random.sample(range(len(shape)), len(shape))
    return p.op("transpose", [x], [shape[d] for d in order], rest=f"{{permutation = {array(order)}}}")


def reshape(p, x):
    shape = p.shape(x)
    d = p.random.randrange(len(shape) - 1)
    size = shape[d] * shape[d + 1]
    first = math.gcd(size, p.random.choice([1, 2, 3, 4, 6]))
    shape[d : d + 2] = [size] if len(shape) > 2 and first == 1 else [first, size // first]
    return p.op("reshape", [x], shape)


def rotate(p, x):
    shape = p.shape(x)
    d = p.random.randrange(len(shape))

    def part(start, limit):
        starts, limits = [0] * len(shape), list(shape)
        starts[d], limits[d] = start, limit
        bounds = (
            f"start_indices = {array(starts)}, limit_indices = {array(limits)}, strides = {array([1] * len(shape))}"
        )
        return p.op("slice", [x], [b - a for a, b in zip(starts, limits, strict=True)], rest=f"{{{bounds}}}")

    return p.op(
        "concatenate", [part(shape[d] // 2, shape[d]), part(0, shape[d] // 2)], shape, rest=f"{{dimension = {d}}}"
    )


def project(p, x):
    """Down to a few columns and up again, as attention does in the other order."""
    shape = p.shape(x)
    batch = p.random.randrange(len(shape) - 1)
    if math.prod(shape[:batch]) * shape[-1] > 1 << 14:
        return x
    low = p.dot(x, p.argument([*shape[:batch], 3, shape[-1]]), batch)
    scaled = p.op("multiply", [low, p.constant(1 / shape[-1] ** 0.5, p.shape(low))])
    return p.dot(scaled, p.argument([*shape[:batch], shape[-1], 3]), batch)


def chain(seed):
    """What the planned program gives, and what it should."""
    p = Program(seed)
    outer = p.random.choice([[], [2], [3, 1], [2, 3], [5]])
    columns = p.random.choice([7, 96, 301, 2500])
    values = [p.argument([*outer, p.random.randrange(140_000, 220_000) // math.prod(outer) // columns + 1, columns])]
    steps = [center] * 4 + [center_columns, combine, project] * 2 + [shift, mask, transpose, reshape, rotate]
    for _ in range(7):
        values.append(p.random.choice(steps)(p, values[-1]))
    results = [values[-1], *p.random.sample(list(p.arrays), p.random.randrange(3))]
    return p.run(results), [p.arrays[name] for name in results]


def loop(seed, is_large=False):
    """The same for a loop that carries two tensors and a log of them, which may be far larger."""
    p = Program(seed)
    shape, trips = p.random.choice([[1, 1], [2, 3], [4, 4], [6, 40]]), p.random.randrange(5)
    shape = [300, 400] if is_large else shape
    counter, first, second = p.argument([], np.int32(0)), p.argument(shape), p.argument(shape)
    log = p.argument([p.random.choice([2, 3 if is_large else 5000]), *shape])
    zero, sizes = p.constant(0, dtype="int32"), [1, *shape]
    x = p.op("dynamic_slice", [log, counter, zero, zero], sizes, "float32", f"{{slice_sizes = {array(sizes)}}}")
    x = p.op("add", [p.op("reshape", [x], shape), first])
    for _ in range(4):
        x = p.random.choice([center, combine, combine, shift, mask, transpose, rotate, project])(p, x)
    x = p.op("reshape", [x], shape)
    following = p.op("add", [counter, p.constant(1, dtype="int32")])
    written = p.op(
        "dynamic_update_slice", [log, p.op("reshape", [x], sizes), following, zero, zero], p.shape(log), "float32"
    )
    carried = p.typed([counter, first, second, log])
    results = p.typed([following, *p.random.choice([(x, first), (second, first), (second, x), (x, x)]), written])

    state = [p.arrays[name] for name in p.arguments]
    body = hlokit.parse(function(p.typed(p.arguments), p.lines, results))
    expected = state[:4]
    for _ in range(trips):
        expected = body.run(*expected, *state[4:])
    types = ", ".join(type for _, type in carried)
    starts = ["%start" if is_large else f"{counter}_", *(f"{name}_" for name, _ in carried[1:])]
    bound = ", ".join(f"{name} = {start}" for (name, _), start in zip(carried, starts, strict=True))
    text = f"""%start = stablehlo.constant dense<0> : tensor<i32>
      %r:4 = stablehlo.while({bound}) : {types}
      cond {{ %n = stablehlo.constant dense<{trips}> : tensor<i32>
        %goes = stablehlo.compare LT, {counter}, %n : (tensor<i32>, tensor<i32>) -> tensor<i1>
        stablehlo.return %goes : tensor<i1> }}
      do {{ {chr(10).join(p.lines)}
        stablehlo.return {", ".join(name for name, _ in results)} : {types} }}"""
    arguments = [(f"{name}_", type) for name, type in carried] + p.typed(p.arguments[4:])
    whole = function(arguments, [text], [(f"%r#{i}", type) for i, (_, type) in enumerate(carried)])
    return hlokit.parse(whole).run(*state), expected


def digest():
    found = hashlib.sha256()
    for seed in range(12):
        for result in chain(seed)[0]:
            found.update(result.tobytes())
    return found.hexdigest()


if __name__ == "__main__":
    print(digest())
