"""Language models generate through their cache what they do in eager mode."""

import runpy
from pathlib import Path

import pytest
import tokenizers
import torch
import transformers
from hlokit.torch import StableHLOGraphModule, with_int8_weights
from hlokit.torch.language import export_language_model, generate

import hlokit

SMALL = {"hidden_size": 16, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 4, "vocab_size": 50}


def tiny(name, **settings):
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(name, initializer_range=0.5, **SMALL | settings)
    return transformers.AutoModelForCausalLM.from_config(config).eval()


def eager(model, prompt, count):
    tokens = list(prompt)
    for _ in range(count):
        tokens.append(int(model(torch.tensor([tokens]), use_cache=False).logits[0, -1].argmax()))
    return tokens[len(prompt) :]


def test_prompts_of_any_length_past_a_sliding_window(tmp_path):
    model = tiny("mistral", num_key_value_heads=2, sliding_window=5)
    export_language_model(model, cache_length=16, prefill_length=4).save(tmp_path)
    program = StableHLOGraphModule.load(tmp_path)
    assert [port.name for port in program.get_module("decode").outputs][:2] == ["logits", "updated.cache.0.key"]
    for length in (11, 1, 5, 6):
        prompt = torch.randint(50, (length,)).tolist()
        expected = eager(model, prompt, 6)
        assert list(generate(program, prompt, 6)) == expected
    assert list(generate(program, prompt, 6, stop=[expected[2]])) == expected[: expected.index(expected[2])]
    with pytest.raises(hlokit.Error, match="index 16 is out of range"):
        list(generate(program, prompt, 12))
    with pytest.raises(ValueError, match="at least one token"):
        list(generate(program, [], 1))


def test_what_cannot_be_exported_is_refused():
    with pytest.raises(hlokit.Error, match="keys and values"):
        export_language_model(tiny("mamba"))
    with pytest.raises(ValueError, match="divide 256"):
        export_language_model(tiny("llama"), prefill_length=7)
    with pytest.raises(ValueError, match="training mode"):
        export_language_model(tiny("llama").train())


def test_the_example_on_a_tiny_model(tmp_path, capsys):
    words = tokenizers.Tokenizer(tokenizers.models.WordLevel({f"w{i}": i for i in range(50)}, "w0"))
    words.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    template = "{{ messages[0].content }}"
    transformers.PreTrainedTokenizerFast(tokenizer_object=words, chat_template=template).save_pretrained(tmp_path)
    model = tiny("llama", num_key_value_heads=2, tie_word_embeddings=True)
    model.save_pretrained(tmp_path)
    runpy.run_path(Path(__file__).parents[2] / "examples/language_model.py")["main"](str(tmp_path), "w5 w17 w42")
    texts = dict(line.split(": ") for line in capsys.readouterr().out.splitlines())
    for weights, variant in [("f32", model), ("int8", with_int8_weights(model))]:
        expected = repr(" ".join(f"w{token}" for token in eager(variant, [5, 17, 42], 20)))
        assert texts[f"{weights} in interpreter"] == texts[f"{weights} in litert"] == expected
