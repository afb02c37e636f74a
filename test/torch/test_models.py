"""Stock models, and composites chosen without editing them."""

import re

import pytest
import torch
import torch.nn.functional as F
import transformers
from exporting import assert_same, export, outline
from torch import nn
from torch.export import Dim
from transformers.models.llama import modeling_llama as llama

aten = torch.ops.aten
SMALL = {"hidden_size": 16, "intermediate_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4, "vocab_size": 50}


class Text(nn.Module):
    def __init__(self, name, **settings):
        super().__init__()
        torch.manual_seed(0)
        config = transformers.AutoConfig.for_model(name, use_cache=False, **SMALL | settings)
        self.model = transformers.AutoModel.from_config(config).eval()

    def forward(self, tokens, mask):
        return self.model(input_ids=tokens, attention_mask=mask)[0]


def text(batch, length):
    mask = torch.ones(batch, length, dtype=torch.int64)
    mask[0, :2] = 0
    return torch.arange(batch * length).reshape(batch, length) % 50, mask


def test_llama_keeps_its_layers_with_dynamic_sizes():
    model, sizes = Text("llama", num_key_value_heads=2), {0: Dim("batch"), 1: Dim("length", max=512)}
    kept = {
        llama.LlamaDecoderLayer: "t.layer",
        llama.LlamaRMSNorm: "t.norm",
        llama.LlamaAttention: "t.attention",
        aten.scaled_dot_product_attention: "t.sdpa",
    }
    program = export(model, *text(2, 5), dynamic=(sizes, sizes), composites=kept)
    layer = "t.layer(t.norm t.attention(t.sdpa) t.norm)"
    assert outline(program.get_module().composites()) == f"{layer} {layer} t.norm"
    assert program.get_stablehlo_text().count("func.func private @t.") == 4
    assert_same(program(*text(3, 7)), model(*text(3, 7)))
    assert_same(program.evaluate("forward", text(1, 4), engine="xla"), model(*text(1, 4)))


def test_gpt2_in_bfloat16():
    model = Text("gpt2", num_hidden_layers=1, bos_token_id=0, eos_token_id=0).bfloat16()
    assert_same(export(model, *text(2, 5))(*text(2, 5)), model(*text(2, 5)), 5e-2)


def test_a_mixture_of_experts():
    model = Text("mixtral", num_hidden_layers=1, num_key_value_heads=2, num_local_experts=4, initializer_range=0.3)
    assert_same(export(model, *text(2, 5))(*text(2, 5)), model(*text(2, 5)))


def test_an_op_keeps_its_scalars_as_attributes():
    def model(x, weight):
        return F.layer_norm(F.gelu(x, approximate="tanh"), [3], weight, eps=0.5).softmax(-1) + x.max(1, True).values

    args = torch.randn(2, 3), torch.randn(3)
    program = export(model, *args, composites=[aten.gelu, aten.layer_norm.default, aten._softmax, aten.max.dim])
    gelu, norm, softmax, peak = program.get_module().composites()
    assert (gelu.name, gelu.attributes) == ("aten.gelu.default", {"approximate": "tanh"})
    assert (list(norm.attributes["normalized_shape"]), norm.attributes["eps"]) == ([3], 0.5)
    assert (softmax.attributes["dim"], peak.attributes) == (-1, {"dim": 1, "keepdim": True})
    assert_same(program(*args), model(*args))


@pytest.mark.parametrize("strict", [False, True])
def test_each_call_of_a_module_or_its_subclass_is_a_composite(strict):
    class Wide(nn.Linear):
        pass

    shared = nn.Linear(3, 3)
    model, x = nn.Sequential(shared, shared, Wide(3, 5), nn.ReLU(inplace=True)), torch.randn(2, 3)
    program = export(model, x, strict=strict, composites=[nn.Linear, nn.Sequential])
    assert outline(program.get_module().composites()) == "torch.Sequential(torch.Linear torch.Linear torch.Linear)"
    signatures = re.findall(
        r"@torch\.Linear\.impl\w*\(%\w+: (\S+), %\w+: (\S+), %\w+: (\S+)\)", program.get_stablehlo_text()
    )
    assert ("tensor<2x3xf32>", "tensor<5x3xf32>", "tensor<5xf32>") in signatures
    assert_same(program(x), model(x))


def test_a_choice_that_matches_nothing_is_reported():
    with pytest.warns(UserWarning, match=r"no composite was made for .*Conv2d"):
        export(nn.ReLU(), torch.ones(2), composites=[nn.Conv2d])
    with pytest.raises(TypeError, match="classes and ops"):
        export(nn.ReLU(), torch.ones(2), composites=[F.relu])
