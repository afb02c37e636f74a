"""Quantization ops, packed weights, and the attention kernels of GPUs."""

import pytest
import torch
import torch.ao.quantization.fx._decomposed
import torch.nn.functional as F
from exporting import assert_same, export
from hlokit.torch import with_int8_weights
from torch import nn

aten, pt2e = torch.ops.aten, torch.ops.quantized_decomposed


@pytest.fixture(autouse=True)
def seed():
    torch.manual_seed(0)


def test_packed_products():
    def model(x, int8, scales, *int4):
        pairs = zip(int4[::2], int4[1::2], strict=True)
        products = [aten._weight_int4pack_mm_for_cpu(x, weight, 32, groups) for weight, groups in pairs]
        return aten._weight_int8pack_mm(x, int8, scales), products

    args = [torch.randn(3, 64), torch.randint(-127, 128, (16, 64), dtype=torch.int8), torch.rand(16) / 100]
    for rows in (16, 64, 144):
        weight = torch.randint(16, (rows, 64), dtype=torch.int32)
        args += [aten._convert_weight_to_int4pack_for_cpu(weight, 1), torch.rand(2, rows, 2) / 10]
    assert_same(export(model, *args)(*args), model(*args))


def test_fake_and_pt2e_quantization():
    def model(x, scales, zeros, groups):
        int8 = -128, 127, torch.int8
        by_token = pt2e.choose_qparams_per_token_asymmetric(x, torch.int8)
        steps = pt2e.quantize_per_tensor(x, 0.01, 0, *int8)
        in_groups = groups, torch.ones_like(groups), -8, 7, torch.int8, 4
        return (
            torch.fake_quantize_per_tensor_affine(x, 0.05, 3, -16, 15),
            torch.fake_quantize_per_tensor_affine(x, scales[0], zeros[0], -16, 15),
            torch.fake_quantize_per_channel_affine(x, scales, zeros, 0, -16, 15),
            torch.fake_quantize_per_channel_affine(x, scales, zeros + 0.3, 0, -16, 15),
            torch._fake_quantize_learnable_per_tensor_affine(x, scales[:1], zeros[:1] + 0.7, -16, 15),
            torch._fake_quantize_learnable_per_channel_affine(x, scales, zeros * 9.3, 0, -16, 15),
            pt2e.dequantize_per_channel_group(steps, groups, steps[:, :2], *int8, 4, torch.float32),
            pt2e.choose_qparams.tensor(x, -128, 127, 1e-6, torch.int8),
            pt2e.choose_qparams_symmetric.tensor(x, 0, 255, 1e-6, torch.uint8),
            pt2e.dequantize_per_token(pt2e.quantize_per_token(x, *by_token, *int8), *by_token, *int8, torch.float32),
            pt2e.dequantize_per_channel_group(
                pt2e.quantize_per_channel_group(x, *in_groups), *in_groups, torch.float32
            ),
        )

    args = torch.randn(3, 8), torch.rand(3) / 5, torch.tensor([1, -2, 0], dtype=torch.int32), torch.rand(3, 2) / 2
    assert_same(export(model, *args)(*args), model(*args))


def test_the_attention_kernels_of_gpus():
    def model(q, k, v, bias):
        by_length = [each.transpose(1, 2) for each in (q, k, v)]
        return (
            aten._scaled_dot_product_efficient_attention(q, k, v, bias, False, scale=0.3)[0],
            aten._scaled_dot_product_cudnn_attention(q, k, v, None, False, 0.0, True)[0],
            aten._scaled_dot_product_flash_attention(q, k, v, 0.0, True, scale=0.3)[0],
            aten._efficient_attention_forward(*by_length, bias, *[None] * 4, 0.0, 1)[0].transpose(1, 2),
            aten._flash_attention_forward(*by_length, None, None, 8, 8, 0.0, False, False)[0].transpose(1, 2),
        )

    q, k, v, bias = args = torch.randn(4, 1, 2, 8, 8).unbind()
    expected = [{"attn_mask": bias, "scale": 0.3}, {"is_causal": True}, {"is_causal": True, "scale": 0.3}]
    expected += [{"attn_mask": bias + torch.ones(8, 8).tril().log()}, {}]
    program = export(model, *(torch.empty_like(each, device="meta") for each in args))
    assert_same(program(*args), tuple(F.scaled_dot_product_attention(q, k, v, **each) for each in expected))


def test_the_attention_kernel_of_cpus_gives_its_sums():
    def model(q, mask):
        return aten._scaled_dot_product_flash_attention_for_cpu(q, q, q, attn_mask=mask)

    args = torch.randn(1, 2, 4, 8), torch.ones(4, 4).tril(-1).log()
    assert_same(export(model, *args)(*args), model(*args))


def test_int8_weights_are_near_and_leave_the_model_alone():
    model, tokens = nn.Sequential(nn.Embedding(9, 4), nn.Conv1d(3, 3, 1), nn.Linear(4, 9)), torch.tensor([[0, 8, 3]])
    model[2].weight = model[0].weight
    model[0].weight.data[0] = 0
    before, rounded = model(tokens), with_int8_weights(model)
    assert torch.equal(model(tokens), before)
    assert all(each.requires_grad for each in model.parameters())
    assert ((rounded[0].weight - model[0].weight).abs() <= model[0].weight.abs().amax(1, True) / 253).all()
    program = export(rounded, tokens)
    assert_same(program(tokens), rounded(tokens))
    assert sorted(each.size for each in program.state_dict.values() if each.dtype == "int8") == [9, 36, 36]
    model[0].weight.data[1] = torch.inf
    with pytest.raises(ValueError, match=r"0\.weight holds an infinity"):
        with_int8_weights(model)
