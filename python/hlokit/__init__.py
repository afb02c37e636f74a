"""Reads, rewrites, runs and saves StableHLO programs."""

from hlokit._core import Error
from hlokit.module import Module, load, parse

__all__ = ["Error", "Module", "load", "parse"]
