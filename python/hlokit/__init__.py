"""Reads, rewrites, runs and saves StableHLO programs."""

from hlokit._core import Error, Op, Value
from hlokit.comparing import Case, Check, Diff, Place, check, diff, extract
from hlokit.module import Composite, Module, Port, Prepared, load, parse, save_entries
from hlokit.raising import Pattern, raise_composites

__all__ = [
    "Case",
    "Check",
    "Composite",
    "Diff",
    "Error",
    "Module",
    "Op",
    "Pattern",
    "Place",
    "Port",
    "Prepared",
    "Value",
    "check",
    "diff",
    "extract",
    "load",
    "parse",
    "raise_composites",
    "save_entries",
]
