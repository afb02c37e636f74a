"""Exports a model's backward pass beside its forward pass."""
