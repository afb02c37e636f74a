"""Every attention, norm and activation of stock PyTorch models is raised."""

import pytest
import torch
import transformers
from hlokit.torch import exported_program_to_stablehlo

SIZES = {"hidden_size": 32, "intermediate_size": 48, "num_hidden_layers": 1, "num_attention_heads": 4}
TEXT = SIZES | {"vocab_size": 8, "use_cache": False, "bos_token_id": 0, "eos_token_id": 0}
ATTENTIONS = {"attention": 1, "softmax": 1}
MODELS = {
    "gpt2": (TEXT, {"layer_norm": 3, "gelu": 1, "embedding": 2}),
    "llama": (TEXT | {"num_key_value_heads": 2}, {"rms_norm": 3, "silu": 1, "rope": 2, "embedding": 1}),
    "bert": (TEXT, {"layer_norm": 3, "gelu": 1, "embedding": 3}),
    "vit": (SIZES | {"image_size": 16, "patch_size": 8}, {"layer_norm": 3, "gelu": 1}),
}


class Hidden(torch.nn.Module):
    def __init__(self, model):
        super().__init__()
        self.model = model

    def forward(self, x, mask=None):
        return self.model(x, attention_mask=mask)[0]


def exported(model, *args):
    return exported_program_to_stablehlo(torch.export.export(model.eval(), args)).get_stablehlo_text()


@pytest.mark.parametrize(
    ("name", "attention", "dtype"),
    [(name, "sdpa", torch.float32) for name in MODELS] + [("llama", "eager", torch.bfloat16)],
)
def test_everything_is_raised(name, attention, dtype, raise_and_check):
    sizes, expected = MODELS[name]
    config = transformers.AutoConfig.for_model(name, **sizes)
    model = Hidden(transformers.AutoModel.from_config(config, attn_implementation=attention).to(dtype))
    tokens = torch.ones(2, 6, dtype=torch.long)
    args = (torch.randn(2, 3, 16, 16),) if name == "vit" else (tokens, tokens.clone())
    assert raise_and_check(exported(model, *args))[1] == ATTENTIONS | expected


def test_other_norms_are_not_layer_norms(raise_and_check):
    norms = torch.nn.GroupNorm(2, 4), torch.nn.InstanceNorm2d(4, affine=True), torch.nn.BatchNorm2d(4)
    assert raise_and_check(exported(torch.nn.Sequential(*norms), torch.randn(2, 4, 3, 5)))[1] == {"group_norm": 2}
