"""Runs clang-tidy on the given C++ files, a folder at a time.

clang-tidy spends most of its time on MLIR's headers, so the files that share a folder, a target and their flags are
checked as one unit. Two of them must therefore not use the same private name.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

BUILD = Path(__file__).resolve().parents[1] / "build"


def passes(files: list[Path], command: str) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        unit = Path(folder) / "Unit.cpp"
        unit.write_text("".join(f'#include "{file}" // NOLINT(bugprone-suspicious-include)\n' for file in files))
        entry = {"directory": str(BUILD), "file": str(unit), "command": f"{command} -c {unit}"}
        unit.with_name("compile_commands.json").write_text(json.dumps([entry]))
        tidy = ["clang-tidy-22", "--quiet", f"--config-file={BUILD.parent}/.clang-tidy", f"-p={folder}", str(unit)]
        return subprocess.run(tidy).returncode == 0


def main() -> int:
    entries = json.loads((BUILD / "compile_commands.json").read_text())
    commands = {Path(entry["file"]).resolve(): entry["command"] for entry in entries}
    groups: dict[tuple[Path, str, str], list[Path]] = defaultdict(list)
    for file in (Path(name).resolve() for name in sys.argv[1:]):
        flags, target = re.split(r" -o (\S+?\.dir)/", commands[file])[:2]
        groups[file.parent, target, flags].append(file)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        verdicts = [pool.submit(passes, files, flags) for (_, _, flags), files in groups.items()]
    return 0 if all(verdict.result() for verdict in verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
