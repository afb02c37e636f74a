"""Random attentions and masked softmaxes, as text, with inputs that reach their corners.

Operands are small integers times powers of two, so scores are exact and rounding hides nothing.
"""

import os
from dataclasses import dataclass
from random import Random

import ml_dtypes
import numpy as np
from definitions import KERNELS

DTYPES = {"f32": np.float32, "f64": np.float64, "f16": np.float16, "bf16": ml_dtypes.bfloat16, "i1": bool}


def seeds(default):
    return range(int(os.environ.get("HLOKIT_PROGRAM_COUNT", default)))


def lowest(element):
    return float(ml_dtypes.finfo(DTYPES[element]).min)


def defined_attention(*operands, **attributes):
    """The definition, which also checks the causal mark."""
    if attributes.get("causal"):
        assert (operands[3] == np.tri(operands[0].shape[2], operands[1].shape[2])).all()
    # Python shows an f32 attribute by its shortest digits, and in f64 these would not tie with an equal bias.
    if abs(attributes.get("masked_score", np.inf)) < 1e39:
        attributes["masked_score"] = np.float32(attributes["masked_score"])
    return KERNELS["hlokit.attention"](*operands, **attributes)[0]


@dataclass
class Tensor:
    name: str
    axes: str
    element: str


class Writer:
    """Writes ops on tensors whose dimensions have letters, and broadcasts by those."""

    def __init__(self, sizes):
        self.sizes, self.lines, self.arguments, self.inputs = sizes, [], [], []

    def shape(self, axes):
        return [self.sizes[axis] for axis in axes]

    def type(self, x):
        return f"tensor<{'x'.join([*map(str, self.shape(x.axes)), x.element])}>"

    def emit(self, text, operands, axes, element):
        result = Tensor(f"%{len(self.lines)}", axes, element)
        types = f"({', '.join(map(self.type, operands))}) -> " if operands else ""
        self.lines.append(f"{result.name} = stablehlo.{text} : {types}{self.type(result)}")
        return result

    def argument(self, values, axes, element):
        self.arguments.append(Tensor(f"%a{len(self.arguments)}", axes, element))
        self.inputs.append(np.asarray(values).astype(DTYPES[element]))
        return self.arguments[-1]

    def constant(self, number, element):
        with np.errstate(over="ignore"):
            value = np.asarray(number).astype(DTYPES[element])
        literal = str(bool(number)).lower() if element == "i1" else hex(value.view(f"u{value.itemsize}"))
        return self.emit(f"constant dense<{literal}>", [], "", element)

    def spread(self, x, axes, element=None):
        x = x if isinstance(x, Tensor) else self.constant(x, element)
        dims = [axes.index(axis) for axis in x.axes]
        return x if x.axes == axes else self.emit(f"broadcast_in_dim {x.name}, dims = {dims}", [x], axes, x.element)

    def transpose(self, x, axes):
        return self.emit(f"transpose {x.name}, dims = {[x.axes.index(axis) for axis in axes]}", [x], axes, x.element)

    def convert(self, x, element):
        return x if x.element == element else self.emit(f"convert {x.name}", [x], x.axes, element)

    def op(self, name, *operands):
        """Elementwise. A name may go on with a comma, as in `compare EQ,`."""
        tensors = [x for x in operands if isinstance(x, Tensor)]
        axes, element = max((x.axes for x in tensors), key=len), tensors[-1].element
        operands = [self.spread(x, axes, element) for x in operands]
        element = "i1" if name.startswith("compare") else element
        return self.emit(f"{name} {', '.join(x.name for x in operands)}", operands, axes, element)

    def reduce(self, name, x, start):
        """Over the keys."""
        first = self.constant(start, x.element)
        text = f"reduce({x.name} init: {first.name}) applies stablehlo.{name} across dimensions = [{x.axes.index('s')}]"
        return self.emit(text, [x, first], x.axes.replace("s", ""), x.element)

    def dot(self, x, y, summed):
        batch = [axis for axis in x.axes if axis in y.axes and axis != summed]
        free = [axis for axis in x.axes + y.axes if axis not in (*batch, summed)]
        batching, contracting = (
            " x ".join(str([each.axes.index(axis) for axis in axes]) for each in (x, y)) for axes in (batch, summed)
        )
        text = f"dot_general {x.name}, {y.name}, batching_dims = {batching}, contracting_dims = {contracting}"
        return self.emit(text, [x, y], "".join(batch + free), x.element)

    def text(self, result):
        arguments = ", ".join(f"{x.name}: {self.type(x)}" for x in self.arguments)
        body = "\n".join([*self.lines, f"return {result.name} : {self.type(result)}"])
        return f"func.func @main({arguments}) -> {self.type(result)} {{\n{body}\n}}"


class Program(Writer):
    """`must_be_found` says that it has nothing which the operation lacks.

    A `moderate` one has no huge scores and no NaN, which a mask that is only added would let through.
    """

    def __init__(self, seed, moderate=False):
        self.random, self.numbers = Random(seed), np.random.default_rng(seed)
        pick = self.pick = self.random.choice
        sizes = {"b": pick([1, 2]), "m": pick([1, 2, 3]), "g": pick([1, 2]), "t": pick([1, 4, 5]), "s": 5, "d": 4}
        super().__init__(sizes | {"h": sizes["m"] * sizes["g"], "e": pick([4, 4, 4, 3])})
        self.element = pick(["f32", "f32", "f32", "bf16", "f16", "f64"])
        self.is_narrow = "16" in self.element
        self.tolerance = 4e-2 if self.is_narrow else 2e-5
        self.size = 1 if moderate or self.element == "f16" else pick([1, 1, 1, 128])
        self.hides_nan = not moderate and self.chance(0.2)
        self.must_be_found, self.masks = True, []

    def chance(self, probability):
        return self.random.random() < probability

    def shuffled(self, axes):
        return "".join(self.random.sample(axes, len(axes))) if self.chance(0.5) else axes

    def some_of(self, axes):
        return self.shuffled("".join(axis for axis in axes if axis == "s" or self.chance(0.6)))

    def integers(self, axes, size, is_key=False):
        values = self.numbers.integers(-2, 3, self.shape(axes)) * float(size)
        if is_key and self.hides_nan:
            np.moveaxis(values, axes.index("s"), 0)[-1] = np.nan
        return self.argument(values, axes, self.element)

    def mask(self, axes):
        if "t" in axes and self.chance(0.25):
            rows, columns = (self.emit(f"iota dim = {dim}", [], "ts", "i32") for dim in (0, 1))
            return self.op(self.pick(["compare GE,", "compare GE,", "compare GT,", "compare LE,"]), rows, columns)
        axes = self.some_of(axes)
        seen = self.numbers.random(self.shape(axes)) < self.pick([0.2, 0.7])
        if self.hides_nan:
            np.moveaxis(seen, axes.index("s"), 0)[-1] = False
        return self.argument(seen, axes, "i1")

    def fill(self, element):
        finite = [] if element == "f16" else [-1e9, -1e30]
        return self.pick([-np.inf, -np.inf, -np.inf, lowest(element), -1e4, -2, *finite])

    def hide(self, x, fill, mask=None):
        self.masks.append(mask or self.mask(x.axes))
        if self.chance(0.3):
            return self.op("select", self.op("not", self.masks[-1]), fill, x)
        return self.op("select", self.masks[-1], x, fill)

    def small(self):
        """A number that is not rounded away when it is added to a score."""
        return 0 if self.is_narrow and self.size > 1 else self.pick([0.5, -1, 2])

    def bias(self, x):
        axes = self.some_of(x.axes)
        low = [-np.inf] if x.element == "f16" else [-np.inf, lowest(x.element)]
        choices = [0, self.small(), self.small(), *[self.pick(low)] * self.pick([0, 1, 8])]
        values = self.numbers.choice(choices, self.shape(axes))
        if self.chance(0.2):
            return self.op("subtract", x, self.argument(-values, axes, x.element))
        return self.op("add", x, self.argument(values, axes, x.element))

    def scale(self, x):
        return self.op(self.pick(["multiply", "divide"]), x, self.pick([0.5, 2]))

    def cap(self, x):
        return self.op("multiply", self.op("tanh", self.op("divide", x, 2)), 2)

    def gate(self, x):
        seen = self.convert(self.mask(x.axes), x.element)
        hidden = self.op("multiply", self.op("subtract", 1, seen), 1e4)
        return self.op("subtract", self.op("multiply", x, seen), hidden)

    def weigh(self, x):
        axes = self.some_of(x.axes.replace("s", ""))
        return self.op(
            "multiply", x, self.argument(self.numbers.choice([0.5, 1, 2], self.shape(axes)), axes, x.element)
        )

    def change_scores(self, x):
        fill = self.fill(x.element)
        usual = [self.scale, self.cap, self.bias, lambda x: self.hide(x, fill), lambda x: self.hide(x, fill)]
        steps = [step for step, often in zip(usual, (0.7, 0.2, 0.4, 0.7, 0.15), strict=True) if self.chance(often)]
        corners = [
            *usual,
            self.weigh,
            self.scale if self.hides_nan else self.gate,
            lambda x: self.hide(x, self.fill(x.element)),
            lambda x: self.op("add", x, self.small()),
            lambda x: self.op("maximum", x, self.pick([lowest(x.element), lowest(x.element), -6e4, -3])),
            lambda x: self.op("clamp", lowest(x.element), x, self.pick([-lowest(x.element), 6e4, 3])),
            lambda x: self.op(self.pick(["negate", "abs"]), x),
        ]
        for _ in range(self.pick([0, 0, 1, 1, 2])):
            self.must_be_found = False
            steps.insert(self.random.randint(0, len(steps)), self.pick(corners))
        for step in steps:
            x = step(x)
        return x

    def softmax(self, x):
        powers = self.op("exponential", self.op("subtract", x, self.reduce("maximum", x, -np.inf)))
        return self.op("divide", powers, self.reduce("add", powers, 0))

    def masked_softmax(self, x):
        """As `jax.nn.softmax(x, where=mask)` is written, or nearly."""
        mask = self.mask(x.axes)
        fills = [-np.inf, -np.inf, 0]
        if self.chance(0.3):
            self.must_be_found = False
            fills[self.random.randrange(3)] = self.pick([-1e4, lowest(x.element), 0, 1])
        peak = self.reduce("maximum", self.op("select", mask, x, fills[0]), -np.inf)
        powers = self.op("exponential", self.op("subtract", self.op("select", mask, x, fills[1]), peak))
        weights = self.op("divide", powers, self.reduce("add", self.op("select", mask, powers, fills[2]), 0))
        return self.op("select", mask, weights, 0) if self.chance(0.7) else weights

    def keep_rows_that_see(self, x):
        return self.op("select", self.reduce("or", self.masks[-1], False), x, 0)

    def change_weights(self, weights, scores):
        def unless_all_hidden():
            hidden = self.reduce("and", self.op("compare EQ,", scores, -np.inf), True)
            return self.op("select", hidden, 0, weights)

        if self.chance(0.15):
            return unless_all_hidden()
        if self.chance(0.7):
            return weights
        self.must_be_found = False
        changes = [
            lambda: self.op("minimum", weights, 0.5),
            lambda: self.op("select", self.op("compare GT,", weights, 0.3), weights, 0),
            lambda: self.op("select", self.mask(weights.axes), weights, 0),
            lambda: self.op("select", self.op("compare EQ,", weights, weights), weights, 0),
        ]
        if self.masks:
            changes += [
                lambda: self.op("select", self.masks[-1], weights, 0),
                lambda: self.keep_rows_that_see(weights),
            ] * 3
        return self.pick(changes)()

    def attention(self):
        repeats, widens = self.chance(0.5), self.is_narrow and self.chance(0.5)
        working = "f32" if widens else self.element

        def shared(last, size):
            x = self.integers(self.shuffled("bms" + last), size, is_key=last == "d")
            if repeats:
                x = self.spread(self.convert(x, self.pick([x.element, working])), "bmgs" + last)
                x = self.emit(f"reshape {x.name}", [x], "bhs" + last, x.element)
            return self.convert(x, working)

        q = self.convert(self.integers(self.shuffled("bhtd" if repeats else "bmgtd"), self.size / 2), working)
        k, v = shared("d", self.size / 2), shared("e", 0.5)
        scores = self.dot(*self.random.sample([q, self.scale(k) if self.chance(0.2) else k], 2), "d")
        scores = self.change_scores(self.transpose(scores, self.shuffled(scores.axes)))
        if self.is_narrow and self.chance(0.5):
            scores = self.convert(scores, "f32")
        if self.chance(0.1):
            self.must_be_found &= not self.masks
            weights = self.masked_softmax(scores)
        else:
            weights = self.change_weights(self.softmax(scores), scores)
        result = self.dot(*self.random.sample([self.convert(weights, working), v], 2), "s")
        if self.masks and self.chance(0.3):
            result = self.keep_rows_that_see(result)
        return self.text(self.convert(result, self.element))

    def lone_softmax(self):
        return self.text(self.masked_softmax(self.integers(self.shuffled("bts"), self.size**2, is_key=True)))

    def assert_same(self, actual, expected, message):
        """NaNs and infinities must be in the same places too."""
        actual, expected = actual[0].astype(float), expected[0].astype(float)
        assert np.allclose(actual, expected, self.tolerance, self.tolerance, equal_nan=True), message
