"""Checks that includes point one way: each folder uses only those that its row names."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

MAY_USE = {
    "kernels": set(),
    "ir": {"mlir"},
    "chlo": {"mlir", "ir"},
    "portable": {"mlir", "ir"},
    "interpreter": {"mlir", "ir", "chlo", "kernels"},
    "composite": {"mlir", "ir", "chlo", "kernels", "interpreter"},
    "transforms": {"mlir", "ir", "chlo", "kernels", "interpreter", "composite"},
    "io": {"mlir", "ir", "chlo", "kernels", "interpreter", "composite", "transforms", "portable"},
}
INCLUDE = re.compile(r'\s*#?include ["<](?:hlokit/(\w+)|(mlir|tools|python|test|stablehlo))/')


def faults(library: Path) -> Iterator[str]:
    for path in sorted(library.glob("*/**/*")):
        if path.suffix not in {".h", ".cpp", ".td"}:
            continue
        folder = path.relative_to(library).parts[0]
        for number, line in enumerate(path.read_text().splitlines(), 1):
            match = INCLUDE.match(line)
            if match and (used := match[1] or match[2]) not in {folder, *MAY_USE.get(folder, ())}:
                yield f"{path}:{number}: {folder} may not use {used}"


if __name__ == "__main__":
    sys.exit("\n".join(faults(Path(__file__).resolve().parent.parent / "hlokit")) or None)
