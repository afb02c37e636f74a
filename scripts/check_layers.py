"""Checks that includes point one way, in the order of the folders in CMakeLists.txt."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
INCLUDE = re.compile(r'\s*#?include ["<]((?:hlokit|mlir|tools|python|test|stablehlo)/[^">]*)')
FRONT_ENDS = ("tools", "python/src")
# A front end reads options and calls the library, so it has no use for the means to analyze or rewrite a program.
HIDDEN_FROM_FRONT_ENDS = {"analysis", "catalogue", "kernels", "raising"}


def layers(root: Path) -> list[str]:
    listed = re.search(r"set\(HLOKIT_FOLDERS([^)]*)\)", (root / "CMakeLists.txt").read_text())
    assert listed, "CMakeLists.txt lists the folders"
    return listed[1].split()


def objection(user: str, header: str, order: list[str]) -> str | None:
    """`user` is a folder of the library, or a front end."""
    top, *rest = header.split("/")
    if top == "mlir":
        return "kernels may not use MLIR" if user == "kernels" else None
    if top != "hlokit":
        return None if user in FRONT_ENDS and header.startswith(user) else f"{user} may not use {top}"
    used = rest[0]
    if used == user:
        return None
    allowed = set(order) - HIDDEN_FROM_FRONT_ENDS if user in FRONT_ENDS else set(order[: order.index(user)])
    if used not in allowed:
        return f"{user} may not use {used}"
    return f"{used}/{rest[1]} is private to {used}" if len(rest) > 2 else None


def faults(root: Path) -> Iterator[str]:
    order = layers(root)
    library = {folder.name: folder for folder in (root / "hlokit").iterdir()}
    for user, folder in sorted((library | {name: root / name for name in FRONT_ENDS}).items()):
        if user not in (*order, *FRONT_ENDS):
            yield f"{folder}: not among the folders of CMakeLists.txt"
            continue
        for path in sorted(path for suffix in ("h", "cpp", "td") for path in folder.rglob(f"*.{suffix}")):
            for number, line in enumerate(path.read_text().splitlines(), 1):
                if (match := INCLUDE.match(line)) and (reason := objection(user, match[1], order)):
                    yield f"{path}:{number}: {reason}"


if __name__ == "__main__":
    sys.exit("\n".join(faults(ROOT)) or None)
