"""Where in the model an FX node comes from."""

import ast
import json
import linecache
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import torch
from torch import fx

_FRAME = re.compile(r'File "([^"<][^"]*)", line (\d+)')
_NOT_HELPERS = {"forward", "__init__"}
_LIBRARIES = tuple(f"{Path(file).parent}/" for file in (torch.__file__, __file__))


@dataclass(frozen=True)
class Origin:
    module: str
    file: str
    line: int

    def __str__(self) -> str:
        return " ".join(
            filter(None, [self.module and f"in {self.module}", self.file and f"at {self.file}:{self.line}"])
        )


def _frames(stack_trace: str) -> list[tuple[str, int]]:
    return [(file, int(line)) for file, line in _FRAME.findall(stack_trace)]


@lru_cache(maxsize=1024)
def _own_frames(stack_trace: str) -> list[tuple[str, int]]:
    """The files and lines of the model's own code, from the outermost in."""
    return [frame for frame in _frames(stack_trace) if not frame[0].startswith(_LIBRARIES)]


@lru_cache(maxsize=1024)
def _source_line(stack_trace: str) -> tuple[str, int]:
    """The innermost frame of the model's own code, or failing that of PyTorch's."""
    return (_own_frames(stack_trace) or _frames(stack_trace) or [("", 0)])[-1]


def nodes_of(module: fx.GraphModule) -> list[fx.Node]:
    """With those of its branches and loops."""
    return [node for each in module.modules() if isinstance(each, fx.GraphModule) for node in each.graph.nodes]


@lru_cache(maxsize=16)
def _functions_in(source: str) -> list[ast.FunctionDef | ast.Lambda]:
    try:
        return [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.FunctionDef | ast.Lambda)]
    except SyntaxError:  # The file has been edited since the export.
        return []


def _functions_of(file: str) -> list[ast.FunctionDef | ast.Lambda]:
    return _functions_in("".join(linecache.getlines(file)))


@lru_cache(maxsize=1024)
def _function_at(file: str, line: int) -> ast.AST | None:
    around = [each for each in _functions_of(file) if each.lineno <= line <= (each.end_lineno or line)]
    return max(around, key=lambda each: each.lineno, default=None)


def functions_behind(node: fx.Node) -> list[ast.AST]:
    """The source of the model's functions that were running when the node was traced, as far as PyTorch noted them."""
    found = (_function_at(*frame) for frame in _own_frames(node.meta.get("stack_trace") or ""))
    return [function for function in found if function]


def _functions_reached(nodes: Iterable[fx.Node]) -> set[ast.AST]:
    """With those of the same file that they mention, since non-strict export notes only functions named `forward`."""
    frames = {frame for node in nodes for frame in _own_frames(node.meta.get("stack_trace") or "")}
    pending = [(file, _function_at(file, line)) for file, line in frames]
    reached: set[ast.AST] = set()
    while pending:
        file, function = pending.pop()
        if function and function not in reached:
            reached.add(function)
            names = {getattr(part, "id", None) or getattr(part, "attr", "") for part in ast.walk(function)}
            pending += [
                (file, each) for each in _functions_of(file) if getattr(each, "name", None) in names - _NOT_HELPERS
            ]
    return reached


def methods_called(nodes: Iterable[fx.Node]) -> set[str]:
    """By the source behind these nodes. A call such as `x.stride(0)` leaves no node of its own."""
    calls = (part.func for each in _functions_reached(nodes) for part in ast.walk(each) if isinstance(part, ast.Call))
    return {call.attr for call in calls if isinstance(call, ast.Attribute)}


def origin_of(node: fx.Node) -> Origin:
    paths = [path for path, _ in (node.meta.get("nn_module_stack") or {}).values()]
    return Origin(paths[-1] if paths else "", *_source_line(node.meta.get("stack_trace") or ""))


def op_name(node: fx.Node) -> str:
    name = str(node.target) if hasattr(node.target, "namespace") else getattr(node.target, "__name__", str(node.target))
    return f"{node.args[0]}, which works in place" if name.startswith("auto_functionalized") else name


def location_of(node: fx.Node, with_metadata: bool) -> tuple[str, str, int]:
    """A name such as `layers.0.mlp/aten.gelu.default`, a file and a line."""
    origin = origin_of(node)
    name = f"{origin.module}/{op_name(node)}".removeprefix("/")
    if with_metadata:
        metadata = {key: node.meta[key] for key in ("stack_trace", "nn_module_stack", "torch_fn") if key in node.meta}
        name = json.dumps({"name": name, "node": node.name} | metadata, default=str)
    return name, origin.file, origin.line
