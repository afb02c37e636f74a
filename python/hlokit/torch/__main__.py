"""Exports a program that `torch.export.save` wrote."""

import argparse
import importlib
import pkgutil
import sys
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch

from hlokit import Error
from hlokit.torch import StableHLOExportOptions, save_as_stablehlo


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m hlokit.torch", description=__doc__)
    add = parser.add_argument
    add("program", type=Path, help="a .pt2 file that you trust: PyTorch may run code from it")
    add("-o", "--output", type=Path, required=True, metavar="DIR", help="the folder to write")
    add("--target", metavar="X.Y.Z", help="the StableHLO version (default: the oldest that fits)")
    add("--weights-as-constants", action="store_true", help="put the weights in the program")
    add("--no-text", action="store_true", help="do not write functions/forward.mlir")
    repeated: dict[str, Any] = {"action": "append", "default": []}
    add("--composite", metavar="NAME", help="keep an op (aten.gelu) or a class (torch.nn.LayerNorm)", **repeated)
    add("--custom-ops", metavar="NAMESPACE", help="make this namespace's ops custom calls", **repeated)
    add(
        "--import",
        dest="imports",
        metavar="MODULE",
        help="first import a module that registers ops or classes",
        **repeated,
    )
    return parser


def _resolve(name: str) -> Any:
    for candidate in (name, f"torch:ops.{name}"):
        try:
            return pkgutil.resolve_name(candidate)
        except (ImportError, AttributeError, ValueError):
            continue
    raise Error(f"there is no op or class named {name!r}")


def _load(path: Path) -> torch.export.ExportedProgram:
    with path.open("rb") as file:
        if not zipfile.is_zipfile(file):
            raise Error(f"{path} is not an archive from torch.export.save")
        file.seek(0)
        try:
            return torch.export.load(file)
        except Exception as reason:  # PyTorch has no one exception for a file that it cannot read.
            raise Error(f"PyTorch cannot load {path}: {reason}") from None


def main(argv: Sequence[str] | None = None) -> int:
    arguments = _parser().parse_args(argv)
    try:
        for name in arguments.imports:
            importlib.import_module(name)
        options = StableHLOExportOptions(
            include_human_readable_text=not arguments.no_text,
            custom_ops_allowed_in_graph=set(arguments.custom_ops),
            target_version=arguments.target,
            weights_as_constants=arguments.weights_as_constants,
            composites=[_resolve(name) for name in arguments.composite],
        )
        save_as_stablehlo(_load(arguments.program), arguments.output, options)
    except (Error, ImportError, OSError, TypeError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
