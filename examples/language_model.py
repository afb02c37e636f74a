"""Takes a language model from Hugging Face to generated text, in LiteRT and in the interpreter, in f32 and int8.

Usage: python language_model.py [MODEL [QUESTION]]
"""

import sys

import torch
from hlokit.torch import with_int8_weights
from hlokit.torch.language import export_language_model, generate
from transformers import AutoModelForCausalLM, AutoTokenizer


def main(name: str = "HuggingFaceTB/SmolLM2-135M-Instruct", question: str = "Why is the sky blue?") -> None:
    tokenizer = AutoTokenizer.from_pretrained(name)
    model = AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
    chat = [{"role": "user", "content": question}]
    prompt = tokenizer.apply_chat_template(chat, add_generation_prompt=True)["input_ids"]
    eager = model.generate(torch.tensor([prompt]), max_new_tokens=20, do_sample=False, eos_token_id=None)
    expected = eager[0, len(prompt) :].tolist()
    print(f"f32 in PyTorch: {tokenizer.decode(expected)!r}")

    for weights, variant in [("f32", model), ("int8", with_int8_weights(model))]:
        program = export_language_model(variant)
        for engine, runnable in [("interpreter", program), ("litert", program.prepare("litert"))]:
            tokens = list(generate(runnable, prompt, 20, engine=engine))
            print(f"{weights} in {engine}: {tokenizer.decode(tokens)!r}")
            if weights == "f32" and tokens != expected:
                sys.exit("error: these are not PyTorch's tokens")


if __name__ == "__main__":
    main(*sys.argv[1:])
