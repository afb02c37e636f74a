"""Exports a Gemma of two layers and one key head, with random weights, for a batch of two.

Its attention looks both ways, as in an embedding model, so that it has no mask.

Usage: python export_gemma.py OUT.mlirbc
"""

import sys

import torch
from hlokit.torch import StableHLOExportOptions, exported_program_to_stablehlo
from transformers import GemmaConfig, GemmaModel

if __name__ == "__main__":
    torch.manual_seed(0)
    sizes = {"vocab_size": 256, "hidden_size": 64, "intermediate_size": 128, "head_dim": 16}
    heads = {"num_attention_heads": 4, "num_key_value_heads": 1}
    unmasked = {"use_bidirectional_attention": True, "is_causal": False}
    config = GemmaConfig(num_hidden_layers=2, use_cache=False, **sizes, **heads, **unmasked)
    exported = torch.export.export(GemmaModel(config).eval(), (torch.randint(256, (2, 8)),))
    program = exported_program_to_stablehlo(exported, StableHLOExportOptions(weights_as_constants=True))
    program.get_module().save(sys.argv[1])
