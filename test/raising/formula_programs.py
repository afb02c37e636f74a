"""Random norms, softmaxes and activations with corners put in, and inputs that reach those corners."""

import math
from random import Random

import numpy as np
from attention_programs import DTYPES, Writer

ELEMENTWISE = ("gelu", "silu", "swish", "hardswish", "leaky_relu")
ROW_WISE = ("softmax", "log_softmax", "l2_norm", "rms_norm", "layer_norm", "group_norm")
LIMITS = (2.0**-20, 2.0**-7, 0.5, 3, 5, 12, 96, 2.0**13)


class FormulaProgram(Writer):
    """Rows run along `s`. An `exact` program has the same numbers as the one of its seed, and computes in f64.

    `must_be_found` says that all its corners lie outside the operation.
    """

    def __init__(self, seed, exact=False):
        self.random, self.rng, self.exact = Random(seed), np.random.default_rng(seed), exact
        super().__init__({"b": 7, "c": 2, "s": self.pick(3, 8, 96, 384)})
        self.name, self.element = self.pick(*ELEMENTWISE, *ROW_WISE), self.pick("f32", "f32", "f64", "f16", "bf16")
        self.computed = "f32" if self.element != "f64" and self.chance(0.5) else self.element
        self.axes = "bcs" if self.name == "group_norm" else self.pick("bs", "bs", "bsc")
        self.corner_rate, self.must_be_found = self.pick(0, 0.1, 0.25), True

        x = self.as_computed(self.argument(self.rows(), self.axes, self.element))
        self.x = self.corner(x) if self.chance(0.1) else x
        y = getattr(self, self.name)(self.x)
        self.source = self.text(self.convert(self.corner(y) if self.chance(0.3) else y, self.held(self.element)))

    def pick(self, *choices):
        return self.random.choice(choices)

    def chance(self, probability):
        return self.random.random() < probability

    def held(self, element):
        return "f64" if self.exact else element

    def as_computed(self, x):
        return self.convert(x, self.held(self.computed))

    def argument(self, values, axes, element):
        return super().argument(values.astype(DTYPES[element]), axes, self.held(element))

    def constant(self, number, element):
        return super().constant(np.asarray(number).astype(DTYPES[self.computed]), element)

    def rows(self):
        """Plain, with an outlier, zero, constant, tiny, large, and at the corners."""
        x, is_scores = self.rng.normal(size=self.shape(self.axes)), "softmax" in self.name
        x[1].flat[1] = self.pick(-60, 60)
        x[2], x[3] = 0, self.pick(-2, 5)
        x[4] *= self.pick(1e-3, 1e-7, 1e-15)
        x[5] *= 20 if is_scores else self.pick(100, 1e4 if self.element == "f16" else 1e9)
        if is_scores:
            x[6].flat[:: self.pick(1, 3)] = -np.inf
        else:
            x[6] = self.rng.choice([*LIMITS, 0], x[6].shape) * np.sign(x[6])
        return x.clip(-6e4, 6e4) if self.element == "f16" and not is_scores else x

    def corner(self, y):
        limit = self.pick(*LIMITS)
        match self.pick("low", "high", "floor", "clamp", "select", "abs", "zero", "offset", "cap"):
            case "low":
                return self.op("maximum", y, -limit)
            case "high":
                return self.op("minimum", y, limit)
            case "floor":
                return self.op("maximum", y, limit)
            case "clamp":
                return self.op("clamp", -limit, y, limit)
            case "select":
                return self.op("select", self.op("compare LT,", y, limit), y, limit)
            case "abs" if "softmax" not in self.name:  # +infinity is no score
                return self.op("abs", y)
            case "zero" if hasattr(self, "x") and y.axes == self.axes:
                return self.op("select", self.op("compare EQ,", self.x, self.pick(0, limit)), 1, y)
            case "cap":
                return self.op("multiply", self.op("tanh", self.op("divide", y, limit)), limit)
        return self.op("add", y, min(limit, 0.5))

    def step(self, name, *operands):
        """An op within the operation, perhaps with a corner after it."""
        y = self.op(name, *operands)
        if not self.chance(self.corner_rate):
            return y
        self.must_be_found = False
        return self.corner(y)

    def sum(self, x):
        return self.reduce("add", x, 0)

    def mean(self, x):
        length = self.sizes["s"]
        return self.step(*self.pick(("divide", self.sum(x), length), ("multiply", self.sum(x), 1 / length)))

    def sigmoid(self, x):
        match self.pick("logistic", "exponential", "tanh"):
            case "logistic":
                return self.step("logistic", x)
            case "exponential":
                return self.step("divide", 1, self.step("add", self.step("exponential", self.step("negate", x)), 1))
        return self.step("add", self.step("multiply", self.step("tanh", self.step("multiply", x, 0.5)), 0.5), 0.5)

    def gated(self, x, gate):
        if self.chance(0.3):
            other = self.argument(self.rng.uniform(-1, 1, self.shape(self.axes)), self.axes, self.element)
            x = self.op("multiply", x, self.as_computed(other))
        return self.op("multiply", x, gate)

    def gelu(self, x):
        cube = self.step("multiply", self.op("multiply", x, x), x)
        cubic = self.step("add", x, self.step("multiply", cube, 0.044715))
        return self.gated(x, self.sigmoid(self.step("multiply", cubic, 2 * math.sqrt(2 / math.pi))))

    def silu(self, x):
        return self.gated(x, self.sigmoid(x))

    def swish(self, x):
        return self.gated(x, self.sigmoid(self.step("multiply", x, self.pick(1.702, 0.25, -3))))

    def hardswish(self, x):
        return self.gated(x, self.step("divide", self.step("clamp", 0, self.step("add", x, 3), 6), 6))

    def leaky_relu(self, x):
        leaked = self.step("multiply", x, self.pick(0.01, 0.2))
        if self.chance(0.5):
            return self.op("maximum", x, leaked)
        return self.op("select", self.op("compare GT,", x, 0), x, leaked)

    def shifted(self, x):
        return self.step("subtract", x, self.step("maximum", self.reduce("maximum", x, -np.inf), -np.inf))

    def softmax(self, x):
        weights = self.step("exponential", self.shifted(x))
        return self.op("divide", weights, self.step("add", self.sum(weights), 0))

    def log_softmax(self, x):
        shifted = self.shifted(x)
        return self.op("subtract", shifted, self.step("log", self.sum(self.step("exponential", shifted))))

    def over_root(self, x, square):
        if self.chance(0.5):
            return self.op("divide", x, self.step("sqrt", square))
        return self.op("multiply", x, self.step("rsqrt", square))

    def l2_norm(self, x):
        return self.over_root(x, self.step("maximum", self.sum(self.step("multiply", x, x)), self.pick(1e-4, 0.25)))

    def with_parameter(self, name, y):
        if self.name != "group_norm" and self.chance(0.3):
            return y
        axis = "c" if self.name == "group_norm" else "s"
        parameter = self.as_computed(self.argument(self.rng.normal(size=self.sizes[axis]), axis, self.element))
        if self.chance(0.2):
            y, self.must_be_found = self.corner(y), False
        return self.op(name, y, parameter)

    def scaled(self, x, square):
        return self.with_parameter("multiply", self.over_root(x, self.step("add", square, self.pick(1e-5, 1e-3))))

    def rms_norm(self, x):
        return self.scaled(x, self.mean(self.step("multiply", x, x)))

    def layer_norm(self, x):
        mean = self.mean(x)
        centred = self.step("subtract", x, mean)
        if self.chance(0.5):
            variance = self.mean(self.step("multiply", centred, centred))
        else:
            squares = self.mean(self.step("multiply", x, x))
            variance = self.step("maximum", self.step("subtract", squares, self.step("multiply", mean, mean)), 0)
        return self.with_parameter("add", self.scaled(centred, variance))

    group_norm = layer_norm
