"""On random quantized programs, each pass stays within one step of the interpreter."""

import ml_dtypes
import numpy as np
import pytest

import hlokit

TO_MATH, TO_QDQ, FROM_QDQ = (
    f"stablehlo-legalize-{name}" for name in ("quant-to-math", "quantized-op-to-qdq", "qdq-to-quantized-op")
)
STORAGES = {"i4": (-8, 7), "i8": (-128, 127), "u8": (0, 255), "i8<-127:127>": (-127, 127), "i16": (-32768, 32767)}
ELEMENTWISE = {"abs": 1, "negate": 1, "tanh": 1, "add": 2, "subtract": 2, "multiply": 2, "maximum": 2, "clamp": 3}
WINDOW = """dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {pad = [[1, 2]], lhs_dilate = [2]}
    {batch_group_count = 1, feature_group_count = 1}"""


class RandomOp:
    """One quantized op, with types drawn for it, and stored values from their whole ranges."""

    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)
        self.storage = self.pick(STORAGES)
        self.expressed = self.pick(["f32", "f32", "f32", "f64", "bf16", "f16"])
        self.inputs, self.types = [], []

    def pick(self, options):
        return list(options)[self.rng.integers(len(options))]

    def steps(self, shape, axis=None, *, centred=False, storage=None, size=1.0):
        least, most = STORAGES.get(storage or self.storage, (-1000, 1000))

        def step():
            zero = 0 if centred or self.rng.random() < 0.3 else self.rng.integers(least, most + 1)
            return f"{size * self.rng.uniform(2, 8) / (most - least):.9e}:{zero}"

        steps = f", {step()}" if axis is None else f":{axis}, {{{', '.join(step() for _ in range(shape[axis]))}}}"
        return f"!quant.uniform<{storage or self.storage}:{self.expressed}{steps}>"

    def operand(self, shape, element):
        least, most = STORAGES[self.storage]
        is_quantized = "quant" in element
        self.inputs.append(self.rng.integers(least, most + 1, shape) if is_quantized else self.rng.normal(0, 3, shape))
        self.types.append(tensor(shape, element))

    def elementwise(self):
        op, shared = self.pick(ELEMENTWISE), self.steps((4, 8)) if self.rng.random() < 0.4 else None
        axis = 1 if op == "add" and not shared and self.rng.random() < 0.7 else None
        for _ in range(ELEMENTWISE[op]):
            self.operand((4, 8), shared or self.steps((4, 8), axis))
        return f'"stablehlo.{op}"(OPERANDS)', tensor((4, 8), shared or self.steps((4, 8), axis))

    def conversion(self):
        source, target = (self.steps((4, 8), self.pick([None, 0, 1])) for _ in range(2))
        kind = self.pick(["quantize", "dequantize", "requantize"])
        self.operand((4, 8), self.expressed if kind == "quantize" else source)
        if kind == "dequantize":
            return "stablehlo.uniform_dequantize OPERANDS", tensor((4, 8), self.expressed)
        return "stablehlo.uniform_quantize OPERANDS", tensor((4, 8), target)

    def product(self):
        op, lhs, rhs, result, axes = self.pick([
            ("dot OPERANDS", (3, 9), (9, 4), (3, 4), [(1, 1)]),
            ("dot_general OPERANDS, batching_dims = [0] x [2], contracting_dims = [2] x [0]",
             (2, 3, 9), (9, 4, 2), (2, 3, 4), [(1, 2), (2, 0)]),
            (f"convolution(OPERANDS) {WINDOW}", (2, 3, 3), (3, 3, 4), (2, 6, 4), [(2, 2)]),
        ])  # fmt: skip
        axis, result_axis = self.pick([(None, None), *axes])
        is_hybrid = self.rng.random() < 0.3
        self.operand(lhs, self.expressed if is_hybrid else self.steps(lhs))
        self.operand(rhs, self.steps(rhs, axis, centred="general" in op))
        steps = self.steps(result, self.pick([None, result_axis]), storage=self.pick([None, "i32"]), size=20)
        return f"stablehlo.{op}", tensor(result, self.expressed if is_hybrid else steps)

    def reduction(self):
        element, wide = self.steps(()), tensor((), self.steps((), storage=self.pick([None, "i16"]), size=4))
        if self.storage == "u8" and "i16" in wide:
            wide = tensor((), element)
        self.operand((8,), element)
        self.operand((), element)
        body = f"""({{ ^bb0(%a: {wide}, %b: {wide}):
            %c = stablehlo.{self.pick(["add", "maximum"])} %a, %b : {wide}
            stablehlo.return %c : {wide} }})"""
        return f'"stablehlo.reduce"(OPERANDS) {body} {{dimensions = array<i64: 0>}}', wide


def tensor(shape, element):
    return f"tensor<{''.join(f'{size}x' for size in shape)}{element}>"


def function(op, types, result):
    names = [f"%x{index}" for index in range(len(types))]
    return hlokit.parse(f"""func.func @main({", ".join(map(": ".join, zip(names, types, strict=True)))}) -> {result} {{
          %0 = {op.replace("OPERANDS", ", ".join(names))} : ({", ".join(types)}) -> {result}
          return %0 : {result}
        }}""")


def results(module, inputs):
    typed = [x.astype(getattr(ml_dtypes, p.dtype, p.dtype)) for x, p in zip(inputs, module.inputs, strict=True)]
    return module.run(*typed)[0].astype(float)


@pytest.mark.parametrize("kind", ["elementwise", "conversion", "product", "reduction"])
def test_each_pass_stays_within_one_step(kind):
    for seed in range(150):
        drawn = RandomOp(seed)
        op, result = getattr(drawn, kind)()
        module = function(op, drawn.types, result)
        expected = results(module, drawn.inputs)
        math, split = module.transform(TO_MATH), module.transform(TO_QDQ)
        fused = split.transform(FROM_QDQ)
        assert "quant." not in math.text()
        assert kind == "conversion" or "uniform_dequantize" in split.text()
        assert fused.text() == module.text()
        for changed in math, split:
            np.testing.assert_allclose(
                results(changed, drawn.inputs), expected, rtol=0, atol=int("quant" in result), err_msg=module.text()
            )


def test_a_product_multiplies_integers_and_runs_in_xla(xla):
    types = [
        tensor((8, 300), "!quant.uniform<i8:f32, 0.5:-3>"),
        tensor((300, 2), "!quant.uniform<i8:f32:1, {0.1, 0.3}>"),
    ]
    op = "stablehlo.dot_general OPERANDS, contracting_dims = [1] x [0]"
    math = function(op, types, tensor((8, 2), "!quant.uniform<i32:f32:1, {0.05:7, 0.15:7}>")).transform(TO_MATH)
    rng = np.random.default_rng(0)
    x, w = rng.integers(-128, 128, (8, 300), np.int8), rng.integers(-128, 128, (300, 2), np.int8)
    assert "f32" not in math.text()
    np.testing.assert_array_equal(xla(math.serialize(), x, w)[0], (x.astype(int) + 3) @ w + 7)


def test_sums_that_would_overflow_are_taken_in_floats():
    types = [tensor((70_000,), "!quant.uniform<u8:f32, 1.0>")] * 2
    module = function("stablehlo.dot OPERANDS", types, tensor((), "!quant.uniform<u8:f32, 1.0e8>"))
    assert results(module.transform(TO_MATH), [np.full(70_000, 255)] * 2) == 46


@pytest.mark.parametrize(("storage", "expressed"), [("i32", "f32"), ("u32", "f32"), ("i16", "bf16"), ("i32", "f16")])
def test_the_ends_of_a_wide_range_do_not_wrap(storage, expressed):
    result = tensor(("?",), f"!quant.uniform<{storage}:{expressed}, 1.0>")
    module = function("stablehlo.uniform_quantize OPERANDS", [tensor(("?",), expressed)], result)
    inputs = [np.array([np.inf, -np.inf, 3.5, 60_000])]
    np.testing.assert_array_equal(results(module.transform(TO_MATH), inputs), results(module, inputs))
