"""A structural composite that does not keep its signature is an error wherever its meaning is used."""

import pytest

import hlokit


def lists(**named):
    return ", ".join(f"{name} = dense<{numbers}> : tensor<{len(numbers)}xi64>" for name, numbers in named.items())


LINEAR = 'mode = "linear", sampling = "origin", '
POOL = "count_padding = true, " + lists(low=[0], high=[0], strides=[1]) + ", "
MALFORMED = [
    ("embedding", "f32 2xi32", "2xf32", "", "a table with rows"),
    ("embedding", "5x3xf32 2xi32", "2x4xf32", "", "a result of the shape"),
    ("cache_update", "5xf32 2xf32 3xi32", "5xf32", "axis = 0", "an update of the shape"),
    ("cache_update", "5xf32 2xf16 2xi32", "5xf32", "axis = 0", "the cache's elements"),
    ("cache_update", "5xf32 1xf32 i32", "5xf32", "axis = 0", "positions of the shape"),
    ("resize", "5xf32", "7xf32", LINEAR + lists(axes=[0], sizes=[7, 7]), "for 'sizes'"),
    ("resize", "5xi8", "7xi8", LINEAR + lists(axes=[0], sizes=[7]), "needs floats"),
    ("resize", "0xf32", "7xf32", LINEAR + lists(axes=[0], sizes=[7]), "no elements"),
    ("avg_pool", "5xf32", "5xf32", POOL + lists(window=[0]), "for 'window'"),
    ("avg_pool", "5xf32", "5xf32", POOL + lists(window=[2]), "a result of the shape"),
    ("top_k", "5xf32", "6xf32 6xi32", "k = 6", "cannot take 6"),
    ("top_k", "5xf32", "2xf32 2xi64", "k = 2", "a result of"),
    ("argmax", "0xf32", "i32", "axis = 0", "no elements"),
    ("quantize", "5xf32 1xf32 1xui8", "5xui8", "min = -1, max = 9", "to be a range of"),
    ("quantize", "5xf32 f32 1xi8", "5xi8", "min = -1, max = 9", "a scale to broadcast"),
    ("dequantize", "5xi8 1xf16 1xi8", "5xf32", "", "a result of"),
]


@pytest.mark.parametrize(("name", "operands", "results", "attributes", "message"), MALFORMED)
def test_malformed_composite(name, operands, results, attributes, message):
    takes, gives = ([f"tensor<{each}>" for each in types.split()] for types in (operands, results))
    arguments = ", ".join(f"%x{number}: {each}" for number, each in enumerate(takes))
    signature = f"({', '.join(takes)}) -> ({', '.join(gives)})"
    module = hlokit.parse(f"""func.func private @any{signature}
    func.func @main({arguments}) {{
      %y:{len(gives)} = stablehlo.composite "hlokit.{name}" {", ".join(f"%x{n}" for n in range(len(takes)))}
          {{composite_attributes = {{{attributes}}}, decomposition = @any}} : {signature}
      return
    }}""")
    with pytest.raises(hlokit.Error, match=f":3:.*hlokit.{name}.*{message}"):
        module.transform("hlokit-define-composites")
