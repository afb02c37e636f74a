"""With gradients=True, a program gives what `backward` gives in eager mode."""

import pytest
import torch
import torch.nn.functional as F
from exporting import assert_same, export, outline
from hlokit.torch import StableHLOCompositeBuilder, StableHLOGraphModule
from torch import nn
from torch.export import Dim

import hlokit

X = torch.linspace(-2, 2, 24).reshape(2, 3, 4).sin()


def eager(model, *args):
    model.zero_grad()
    results = model(*args)
    (results[0] if isinstance(results, tuple) else results).backward()
    return results, {name: each.grad for name, each in model.named_parameters() if each.requires_grad}


class Loss(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function, self.weight = function, nn.Parameter(torch.tensor([0.5, -1.0, 2.0, 1.5]))

    def forward(self, x):
        return self.function(x * self.weight, self.weight).square().sum()


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.norm, self.mix = nn.LayerNorm(4), nn.Linear(4, 4)

    def forward(self, x):
        builder = StableHLOCompositeBuilder("a.attend", {"causal": True}, version=2)
        h = builder.mark_inputs(self.norm(x))
        heads = self.mix(h).unflatten(-1, (2, 2)).transpose(1, 2)
        mixed = F.scaled_dot_product_attention(heads, heads, heads, is_causal=True).transpose(1, 2).flatten(2)
        return x + F.gelu(builder.mark_outputs(mixed))


class Language(nn.Module):
    def __init__(self):
        super().__init__()
        self.embed, self.blocks, self.head = nn.Embedding(6, 4), nn.Sequential(Block(), Block()), nn.Linear(4, 6)
        self.head.weight, self.unused = self.embed.weight, nn.Parameter(torch.ones(1))
        self.head.bias.requires_grad_(False)

    def forward(self, tokens):
        logits = self.head(self.blocks(self.embed(tokens)))
        return F.cross_entropy(logits.flatten(0, 1), tokens.flatten()), logits


@pytest.mark.filterwarnings("error::UserWarning")
def test_backward_composites_nest_as_the_forward_ones_do(tmp_path):
    torch.manual_seed(0)
    model, kept = Language(), {Block: "a.block", nn.LayerNorm: "a.norm", torch.ops.aten.gelu: "a.gelu"}
    export(model, torch.randint(6, (2, 3)), dynamic=({0: Dim("batch")},), gradients=True, composites=kept).save(
        tmp_path
    )
    program, tokens = StableHLOGraphModule.load(tmp_path), torch.randint(6, (5, 3))
    assert_same(program(tokens), eager(model, tokens))
    assert {"embed.weight", "head.weight"} & program.state_dict.keys() == {"embed.weight"}
    forward = "a.block(a.norm a.attend a.gelu)"
    backward = "a.block.backward(a.gelu.backward a.attend.backward a.norm.backward)"
    composites = program.get_module().composites()
    assert outline(composites) == f"{forward} {forward} {backward} {backward}"
    assert (composites[2].children[1].attributes, composites[2].children[1].version) == ({"causal": True}, 2)
    assert composites[2].decomposition == composites[3].decomposition
    assert [port.name for port in program.get_module().outputs][:3] == ["output.0", "output.1", "gradient.embed.weight"]


def test_a_convolution_with_running_statistics():
    class Small(nn.Sequential):
        def forward(self, x):
            return super().forward(x).square().mean()

    torch.manual_seed(0)
    model, x = Small(nn.Conv2d(2, 3, 2), nn.BatchNorm2d(3), nn.ReLU(True), nn.MaxPool2d(2)), torch.randn(2, 2, 5, 5)
    program = export(model, x, gradients=True, composites={nn.BatchNorm2d: "a.norm", nn.ReLU: "a.relu"})
    assert_same(program(x), eager(model, x))
    assert_same(torch.from_numpy(program.state_dict["1.running_var"]), model[1].running_var)


def stopping(h, weight):
    with torch.no_grad():
        scale = h.abs().amax()
    rounded = torch.fake_quantize_per_tensor_affine(h, 0.25, 0, -4, 4)
    with torch.autocast("cpu", enabled=False), torch.no_grad():
        shift = h.sin()
    return h / scale + h.detach() * weight + rounded + shift


def stopping_unseen(h, weight):
    with torch.inference_mode():
        total = h.sum()
    return (h * 2).detach_() * weight + total


def writing(h, weight):
    filled, copy = torch.zeros_like(h), h.detach().clone()
    row = filled[0]
    filled[0] = h[1]
    copy[1] *= weight
    return filled * 2 + row + copy.sin()


def leaking(h, weight):
    builder = StableHLOCompositeBuilder("a.leak")
    inner = builder.mark_inputs(h).sin() * weight
    return builder.mark_outputs(inner.exp()) + inner


@pytest.mark.parametrize(
    ("function", "strict"),
    [(stopping, False), (stopping, True), (stopping_unseen, False), (writing, False), (leaking, False)],
)
def test_gradients_flow_where_they_do_in_eager_mode(function, strict):
    model = Loss(function)
    assert_same(export(model, X, strict=strict, gradients=True)(X), eager(model, X))


def test_the_backward_pass_sees_the_same_dropout():
    model, x = Loss(lambda h, _: F.dropout(h, 0.5)), torch.ones(64, 4)
    loss, gradients = export(model, x, gradients=True)(x)
    assert_same((gradients["weight"] * model.weight).sum() / 2, loss)


class Rounding(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        return x.round()

    @staticmethod
    def backward(ctx, gradient):
        return gradient


def dropping(h, _):
    builder = StableHLOCompositeBuilder("a.drop")
    return builder.mark_outputs(F.dropout(builder.mark_inputs(h)))


class Reversing(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        return x

    @staticmethod
    def backward(ctx, gradient):
        return -gradient


class Hooking(Loss):
    def forward(self, x):
        return self.hooked(x * self.weight).sum()

    def hooked(self, h):
        h.register_hook(torch.neg)
        return h


def test_what_would_be_wrong_is_refused():
    hooked = Loss(lambda h, _: h)
    hooked.weight.register_hook(torch.neg)
    for model, strict, message in [
        (hooked, False, "weight, which has a hook"),
        (Hooking(None), False, "calls register_hook"),
        (Loss(lambda h, _: Reversing.apply(h)), False, "autograd.Function"),
        (Loss(lambda h, weight: (h * 1).detach().add_(weight) + h), False, "write into a detached tensor"),
        (Loss(lambda h, weight: h * weight.data), True, "without data"),
        (nn.Linear(4, 2), False, "first result is a loss"),
        (Loss(lambda h, _: Rounding.apply(h) + h), False, "autograd.Function"),
        (Loss(lambda h, _: Rounding.apply(h) + h), True, "autograd.Function"),
        (Loss(dropping), False, "cannot draw again"),
    ]:
        with pytest.raises(hlokit.Error, match=message):
            export(model, X, strict=strict, gradients=True)
    with torch.no_grad(), pytest.raises(hlokit.Error, match=r"outside torch\.no_grad"):
        export(Loss(stopping), X, gradients=True)
