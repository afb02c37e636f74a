"""Reads, rewrites, runs and saves StableHLO programs."""

from hlokit._core import Error
from hlokit.module import Composite, Module, Port, load, parse

__all__ = ["Composite", "Error", "Module", "Port", "load", "parse"]
