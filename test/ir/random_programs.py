"""Random valid programs with inputs, for the property tests of passes.

The programs are dense in what passes rewrite: chains of layout changes, constants such as 0 and 1, and
regions with unused results. Most floats are small multiples of a half, so that sums are exact in any
order; the others are NaN, the infinities and -0.
"""

import itertools
import math
import random
from dataclasses import dataclass

import ml_dtypes
import numpy as np

DTYPES = {
    "f32": np.float32,
    "f64": np.float64,
    "bf16": ml_dtypes.bfloat16,
    "i32": np.int32,
    "i8": np.int8,
    "ui8": np.uint8,
    "i1": np.bool_,
}
FLOATS = ("f32", "f64", "bf16")
MOST_ELEMENTS = 200


@dataclass(frozen=True)
class Value:
    name: str
    shape: tuple
    element: str

    @property
    def type(self):
        return "tensor<" + "".join(f"{size}x" for size in self.shape) + self.element + ">"


def types(values):
    return ", ".join(value.type for value in values)


def names(values):
    return ", ".join(value.name for value in values)


def integers(**lists):
    arrays = {name: "".join(f", {item}" for item in items).replace(",", ":", 1) for name, items in lists.items()}
    return ", ".join(f"{name} = array<i64{items}>" for name, items in arrays.items())


class RandomProgram:
    """`text` has a function @main that takes `inputs`. A subclass adds a kind of op as a method `make_...`."""

    def __init__(self, seed, size=25, annotated=0.0):
        """`annotated` is the share of ops that get a sharding or a frontend attribute."""
        self.rng, self.annotated, self.counter = random.Random(seed), annotated, itertools.count()
        self.lines, self.scope, self.used, self.depth, self.functions = [], [], set(), 0, []
        self.makers = [getattr(self, name) for name in dir(self) if name.startswith("make_")]
        self.makers += [self.make_binary, self.make_reshape, self.make_transpose, self.make_broadcast] * 2
        self.arguments, self.inputs = [], []
        self.scope += [self.argument(self.shape(), self.rng.choice([*DTYPES, "f32", "f32"])) for _ in range(2)]
        self.grow(size)
        results = [value for value in self.scope if value not in self.used]
        signature = ", ".join(f"{value.name}: {value.type}" for value in self.arguments)
        head = f"func.func @main({signature}) -> ({types(results)}) {{"
        self.text = "\n".join([head, *self.lines, f"return {names(results)} : {types(results)}", "}", *self.functions])

    def grow(self, count):
        for _ in range(count):
            x = self.scope[-1] if self.rng.random() < 0.7 else self.rng.choice(self.scope)
            made = self.rng.choice(self.makers)(x)
            if made and math.prod(made.shape) <= MOST_ELEMENTS:
                self.scope.append(made)

    def shape(self):
        return tuple(self.rng.choices([0, 1, 2, 3, 4], [1, 14, 20, 14, 6], k=self.rng.choice([0, 1, 2, 2, 3, 3])))

    def array(self, shape, element):
        if element in FLOATS:
            pool = [half / 2 for half in range(-6, 7)] * 2 + [0.0, 1.0] * 4
            pool += [-0.0] * 6 + [np.inf, -np.inf, np.nan] * (self.rng.random() < 0.5)
        elif element == "i1":
            pool = [False, True]
        else:
            limits = np.iinfo(DTYPES[element])
            pool = [*range(max(limits.min, -3), 4), 0, 1, limits.min, limits.max]
        return np.array(self.rng.choices(pool, k=math.prod(shape)), DTYPES[element]).reshape(shape)

    def fresh(self, shape, element):
        return Value(f"%v{next(self.counter)}", tuple(shape), element)

    def argument(self, shape, element):
        self.arguments.append(self.fresh(shape, element))
        self.inputs.append(self.array(shape, element))
        return self.arguments[-1]

    def ops(self, name, operands, results, attributes="", regions=()):
        """Adds an op, given the shape and the element type of each result."""
        results = [self.fresh(*result) for result in results]
        self.used.update(operands)
        if self.rng.random() < self.annotated and len(results) == 1:
            tag = next(self.counter)
            said = [f'mhlo.sharding = "{{maximal device={tag}}}"', f'mhlo.frontend_attributes = {{tag = "{tag}"}}']
            attributes = ", ".join(filter(None, [attributes, self.rng.choice(said)]))
        bodies = f"({', '.join(regions)})" if regions else ""
        self.lines.append(
            f'{names(results)} = "stablehlo.{name}"({names(operands)}) {bodies} {{{attributes}}}'
            f" : ({types(operands)}) -> ({types(results)})"
        )
        return results

    def op(self, name, operands, shape, element, attributes="", regions=()):
        return self.ops(name, operands, [(shape, element)], attributes, regions)[0]

    def constant(self, shape, element, number=None):
        array = self.array(shape if self.rng.random() < 0.3 else (), element)
        if number is not None:
            array = np.array(number, DTYPES[element])
        literal = str(array.tolist()).lower() if element == "i1" else f'"0x{array.tobytes().hex()}"'
        value = f"value = dense<{literal if math.prod(shape) else ''}> : {Value('', shape, element).type}"
        return self.op("constant", [], shape, element, value)

    def like(self, shape, element):
        """Any value of this type: an earlier one, a constant, or an argument in another layout."""
        earlier = [value for value in self.scope if (value.shape, value.element) == (tuple(shape), element)]
        roll = self.rng.random()
        if earlier and roll < 0.4:
            return self.rng.choice(earlier)
        if roll < 0.7:
            return self.constant(shape, element)
        if roll < 0.85:
            return self.argument(shape, element)
        order = self.rng.sample(range(len(shape)), len(shape))
        source = self.argument([shape[order.index(d)] for d in range(len(shape))], element)
        return self.op("transpose", [source], shape, element, integers(permutation=order))

    def region(self, arguments, build, sees_outside=False):
        outer = self.lines, self.scope
        arguments = [self.fresh(*argument) for argument in arguments]
        self.lines, self.scope = [], self.scope * sees_outside + arguments
        self.depth += 1
        results = build(*arguments)
        self.depth -= 1
        inner, (self.lines, self.scope) = self.lines, outer
        label = "^bb0(" + ", ".join(f"{value.name}: {value.type}" for value in arguments) + "):"
        return "\n".join(["{", label, *inner, f"stablehlo.return {names(results)} : {types(results)}", "}"])

    def compare(self, x, y, direction):
        attribute = f"comparison_direction = #stablehlo<comparison_direction {direction}>"
        return self.op("compare", [x, y], x.shape, "i1", attribute)

    def binary_names(self, element):
        common = ["add", "multiply", "maximum", "minimum"]
        if element in FLOATS:
            return [*common, "add", "subtract", "divide"]
        return [*common, "and", "or", "xor"] + ["subtract", "shift_left"] * (element != "i1")

    def make_binary(self, x):
        operands = self.rng.sample([x, self.like(x.shape, x.element)], 2)
        return self.op(self.rng.choice(self.binary_names(x.element)), operands, x.shape, x.element)

    def make_unary(self, x):
        choices = (
            ["negate", "abs", "floor", "sign"] if x.element in FLOATS else ["not"] + ["negate"] * (x.element != "i1")
        )
        return self.op(self.rng.choice(choices), [x], x.shape, x.element)

    def make_convert(self, x):
        for _ in range(self.rng.randint(1, 2)):
            x = self.op("convert", [x], x.shape, self.rng.choice(list(DTYPES)))
        return x

    def make_select(self, x):
        y = self.like(x.shape, x.element)
        condition = self.compare(x, y, self.rng.choice(["EQ", "NE", "LT", "LE", "GT", "GE"]))
        if self.rng.random() < 0.3:
            condition = self.like(self.rng.choice([(), x.shape]), "i1")
        if self.rng.random() < 0.3:
            condition = self.op("not", [condition], condition.shape, "i1")
        return self.op("select", [condition, *self.rng.sample([x, y], 2)], x.shape, x.element)

    def make_reshape(self, x):
        shape = [size for size in x.shape if size != 1 or self.rng.random() < 0.4]
        at, roll = self.rng.randint(0, len(shape)), self.rng.random()
        if roll < 0.4:
            shape.insert(at, 1)
        elif roll < 0.6:
            shape[at : at + 2] = [math.prod(shape[at : at + 2])]
        elif roll < 0.8:
            self.rng.shuffle(shape)
        return self.op("reshape", [x], shape, x.element)

    def make_transpose(self, x):
        order = self.rng.sample(range(len(x.shape)), len(x.shape))
        return self.op("transpose", [x], [x.shape[d] for d in order], x.element, integers(permutation=order))

    def make_broadcast(self, x):
        shape = [self.rng.randint(1, 3) for _ in range(len(x.shape) + self.rng.randint(0, len(x.shape) < 4))]
        places = self.rng.sample(range(len(shape)), len(x.shape))
        places = sorted(places) if self.rng.random() < 0.6 else places
        for size, place in zip(x.shape, places, strict=True):
            shape[place] = shape[place] if size == 1 else size
        return self.op("broadcast_in_dim", [x], shape, x.element, integers(broadcast_dimensions=places))

    def make_reverse(self, x):
        dimensions = [d for d in range(len(x.shape)) if self.rng.random() < 0.5]
        return self.op("reverse", [x], x.shape, x.element, integers(dimensions=dimensions))

    def slice(self, x, starts, limits, strides):
        shape = [len(range(*each)) for each in zip(starts, limits, strides, strict=True)]
        ranges = integers(start_indices=starts, limit_indices=limits, strides=strides)
        return self.op("slice", [x], shape, x.element, ranges)

    def make_slice(self, x):
        starts = [self.rng.choice([0, self.rng.randrange(size or 1)]) for size in x.shape]
        limits = [
            self.rng.choice([size, min(size, self.rng.randint(start, size) + 1)])
            for start, size in zip(starts, x.shape, strict=True)
        ]
        return self.slice(x, starts, limits, self.rng.choices([1, 1, 1, 2], k=len(x.shape)))

    def make_dynamic_slice(self, x):
        sizes = [self.rng.randint(min(size, 1), size) for size in x.shape]
        index = self.rng.choice(["i32", "ui8"])
        starts = [self.like((), index) for _ in sizes]
        if self.rng.random() < 0.4:
            return self.op("dynamic_update_slice", [x, self.like(sizes, x.element), *starts], x.shape, x.element)
        return self.op("dynamic_slice", [x, *starts], sizes, x.element, integers(slice_sizes=sizes))

    def make_gather(self, x):
        if not x.shape or 0 in x.shape:
            return None
        sizes = [1] + [self.rng.randint(1, size) for size in x.shape[1:]]
        indexed = self.rng.sample(range(len(sizes)), self.rng.randint(1, len(sizes)))
        numbers = f"offset_dims = {list(range(len(sizes) - 1))}, collapsed_slice_dims = [0], "
        numbers += f"start_index_map = {indexed}, index_vector_dim = 0"
        attributes = f"dimension_numbers = #stablehlo.gather<{numbers}>, {integers(slice_sizes=sizes)}"
        return self.op("gather", [x, self.like([len(indexed)], "i32")], sizes[1:], x.element, attributes)

    def make_pad(self, x):
        filler = self.like((), x.element)
        for _ in range(self.rng.randint(1, 2)):
            low, high, between = (
                self.rng.choices(pool, k=len(x.shape)) for pool in ([-1, 0, 0, 1], [-1, 0, 0, 2], [0, 0, 0, 1])
            )
            shape = [
                a + size + max(size - 1, 0) * gap + b
                for a, size, gap, b in zip(low, x.shape, between, high, strict=True)
            ]
            if min(shape, default=0) >= 0:
                amounts = integers(edge_padding_low=low, edge_padding_high=high, interior_padding=between)
                x = self.op("pad", [x, filler], shape, x.element, amounts)
        return self.make_slice(x) if self.rng.random() < 0.5 else x

    def make_concatenate(self, x):
        if not x.shape:
            return None
        d, ones = self.rng.randrange(len(x.shape)), [1] * len(x.shape)

        def resized(shape, size):
            return [*shape[:d], size, *shape[d + 1 :]]

        for _ in range(self.rng.randint(1, 2)):
            cut, zeros = self.rng.randint(0, x.shape[d]), [0] * len(ones)
            parts = [x, *(self.like(resized(x.shape, self.rng.randint(0, 2)), x.element) for _ in range(2))]
            if self.rng.random() < 0.3:
                parts = [
                    self.slice(x, zeros, resized(x.shape, cut), ones),
                    self.slice(x, resized(zeros, cut), x.shape, ones),
                ]
            self.rng.shuffle(parts)
            shape = resized(x.shape, sum(part.shape[d] for part in parts))
            x = self.op("concatenate", parts, shape, x.element, f"dimension = {d}")
        return self.make_slice(x) if self.rng.random() < 0.5 else x

    def make_dot(self, x):
        x = self.op("convert", [x], x.shape, "i32")
        x = self.make_transpose(x) if self.rng.random() < 0.5 else x
        paired = self.rng.sample(range(len(x.shape)), self.rng.randint(0, len(x.shape)))
        batches, extra = self.rng.randint(0, len(paired)), self.rng.randint(0, 2)
        places = self.rng.sample(range(len(paired) + extra), len(paired))
        other = [x.shape[paired[places.index(d)]] if d in places else 2 for d in range(len(paired) + extra)]
        shape = (
            [x.shape[d] for d in paired[:batches]]
            + [size for d, size in enumerate(x.shape) if d not in paired]
            + [2] * extra
        )
        numbers = (
            f"lhs_batching_dimensions = {paired[:batches]}, rhs_batching_dimensions = {places[:batches]}, "
            f"lhs_contracting_dimensions = {paired[batches:]}, rhs_contracting_dimensions = {places[batches:]}"
        )
        dot = self.op(
            "dot_general",
            [x, self.like(other, "i32")],
            shape,
            "i32",
            f"dot_dimension_numbers = #stablehlo.dot<{numbers}>",
        )
        return self.make_transpose(dot) if self.rng.random() < 0.7 else dot

    def make_convolution(self, x):
        if len(x.shape) != 3 or 0 in x.shape:
            return None
        x = self.make_transpose(self.op("convert", [x], x.shape, "i32"))
        batch, length, features = x.shape
        attributes = "dimension_numbers = #stablehlo.conv<[b, 0, f]x[0, i, o]->[b, 0, f]>, "
        attributes += "feature_group_count = 1, batch_group_count = 1"
        kernel = self.like([min(length, 2), features, 2], "i32")
        return self.make_transpose(
            self.op("convolution", [x, kernel], [batch, max(length - 1, 1), 2], "i32", attributes)
        )

    def make_reduce(self, x):
        inputs = [x, *(self.like(x.shape, x.element) for _ in range(self.rng.choice([0, 0, 2])))]
        dimensions = [d for d, size in enumerate(x.shape) if self.rng.random() < (0.7 if size == 1 else 0.4)]
        lowest = -np.inf if x.element in FLOATS else False if x.element == "i1" else np.iinfo(DTYPES[x.element]).min
        exact = [("maximum", lowest)] + [("add", 0)] * (x.element != "bf16")
        kinds = self.rng.choices(exact, k=len(inputs))
        starts = [self.constant((), x.element, start) for _, start in kinds]

        def combine(*scalars):
            return [self.op(name, scalars[lane :: len(inputs)], (), x.element) for lane, (name, _) in enumerate(kinds)]

        body = self.region([((), x.element)] * 2 * len(inputs), combine)
        shape = [size for d, size in enumerate(x.shape) if d not in dimensions]
        results = [(shape, x.element)] * len(inputs)
        return self.rng.choice(self.ops("reduce", inputs + starts, results, integers(dimensions=dimensions), [body]))

    def make_sort(self, x):
        if not x.shape:
            return None
        inputs, key = [self.like(x.shape, "i8"), self.like(x.shape, "i32"), x], self.rng.choice([0, 2])
        scalars = [((), value.element) for value in inputs for _ in range(2)]
        order = self.region(scalars, lambda *pairs: [self.compare(pairs[key], pairs[key + 1], "LT")])
        attributes = f"dimension = {self.rng.randrange(-1, len(x.shape))}, is_stable = true"
        return self.rng.choice(
            self.ops("sort", inputs, [(x.shape, value.element) for value in inputs], attributes, [order])
        )

    def make_branch(self, x):
        if self.depth > 1:
            return None

        def branch():
            self.grow(2)
            return [self.rng.choice([x, self.make_binary(x)]) for _ in range(2)]

        name, selector, count = self.rng.choice([("if", "i1", 2), ("case", "i32", self.rng.randint(1, 3))])
        selector, branches = self.like((), selector), [self.region([], branch, True) for _ in range(count)]
        return self.rng.choice(self.ops(name, [selector], [(x.shape, x.element)] * 2, "", branches))

    def make_loop(self, x):
        if self.depth > 1:
            return None
        starts = [self.constant((), "i32", 0), self.constant((), "i32", self.rng.randint(0, 1)), x]
        starts += [self.like(x.shape, x.element) for _ in range(2)]
        lanes = [(value.shape, value.element) for value in starts]

        def body(*current):
            counters = [self.op("add", [value, self.constant((), "i32", 1)], (), "i32") for value in current[:2]]
            return counters + [
                self.rng.choice([value, self.rng.choice(current[2:]), x, self.make_binary(value)])
                for value in current[2:]
            ]

        def condition(counter, *_):
            return [self.compare(counter, self.constant((), "i32", self.rng.randint(0, 3)), "LT")]

        regions = [self.region(lanes, condition), self.region(lanes, body, True)]
        return self.rng.choice(self.ops("while", starts, lanes, "", regions)[1:])

    def make_composite(self, x):
        symbol, name = f"@f{next(self.counter)}", self.rng.choice(self.binary_names(x.element))
        self.functions.append(
            f"func.func private {symbol}(%x: {x.type}) -> {x.type} {{\n"
            f"%same = stablehlo.convert %x : {x.type}\n"
            f"%y = stablehlo.{name} %x, {self.rng.choice(['%x', '%same'])} : {x.type}\n"
            f"return %y : {x.type}\n}}"
        )
        return self.op("composite", [x], x.shape, x.element, f'name = "acme.{name}", decomposition = {symbol}')
