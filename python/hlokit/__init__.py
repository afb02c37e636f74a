"""Reads, rewrites, runs and saves StableHLO programs."""

from hlokit._core import Error, Op, Value
from hlokit.comparing import Case, Check, Diff, Place, check, diff, extract
from hlokit.module import Composite, Module, Port, load, parse

__all__ = [
    "Case",
    "Check",
    "Composite",
    "Diff",
    "Error",
    "Module",
    "Op",
    "Place",
    "Port",
    "Value",
    "check",
    "diff",
    "extract",
    "load",
    "parse",
]
