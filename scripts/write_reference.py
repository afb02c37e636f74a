"""Writes the reference pages into a folder: ops and passes from TableGen, raised operations from the catalogue."""

import re
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

from hlokit import _core

ROOT = Path(__file__).resolve().parent.parent
LLVM_TOOLS = (ROOT / "build/test/llvm-tools").resolve()
OPERATIONS = """# Raised operations

<!-- Written by `make reference`. Change hlokit/catalogue instead. -->

Look up here what a `hlokit.*` composite computes, to write a kernel or a [profile](../profiles.md) for it.
[Raising](../raising.md) finds these in a program.

Operands are listed in their order. Dimensions are not negative. Raising writes integers as `i64`, floats as `f32`, and
lists as dense `i64` tensors. A kernel computes in f32 at least, and gives the composite's result types.
"""


def generate(action: str, source: Path) -> str:
    command = [LLVM_TOOLS / "mlir-tblgen", action, f"-I{LLVM_TOOLS.parent / 'include'}", f"-I{ROOT}", source]
    text = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    # Traits and interfaces are C++ details, and would fill half of each page.
    text = re.sub(r"^(<!--|Traits:|Interfaces:|Effects:).*\n", "", text, flags=re.M)
    # Attributes get a table like those of operands and results, without their C++ types.
    text = re.sub(r"<table>\n<tr><th>Attribute.*", "| Attribute | Description |\n| :-----: | ----------- |", text)
    text = re.sub(
        r"^<tr><td><code>(.*?)</code></td><td>.*?</td><td>(.*)</td></tr>$", r"| `\1` | \2 |", text, flags=re.M
    )
    text = text.replace("</table>\n", "")
    return re.sub(r"\n\s*\n", "\n\n", text).strip()


def sources_with(folders: str, pattern: str) -> list[Path]:
    return [path for path in sorted(ROOT.glob(f"hlokit/{folders}/*.td")) if re.search(pattern, path.read_text(), re.M)]


def page(title: str, action: str, sources: Iterable[Path]) -> str:
    parts = [f"# {title}", "<!-- Written by `make reference`. Change the .td files instead. -->"]
    for source in sources:
        name = source.parent.name.title() if source.stem == "Passes" else source.stem
        parts += [f"## {re.sub(r'(?<=[a-z])(?=[A-Z])', ' ', name).capitalize()}", generate(action, source)]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    ops = r"^def \w+Op\b"
    (folder / "stablehlo.md").write_text(page("StableHLO ops", "-gen-op-doc", sources_with("ir", ops)))
    (folder / "chlo.md").write_text(page("CHLO ops", "-gen-op-doc", sources_with("chlo", ops)))
    (folder / "sdy.md").write_text(page("Shardy ops", "-gen-op-doc", sources_with("sdy", ops)))
    (folder / "passes.md").write_text(page("Passes", "-gen-pass-doc", sources_with("*", r"PassBase\.td")))
    (folder / "operations.md").write_text(OPERATIONS + _core.describe_operations())
