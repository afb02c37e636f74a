"""Runs clang-tidy on the given C++ files, a folder at a time.

clang-tidy spends most of its time on MLIR's headers, so the files of a folder that share their flags are
checked as one unit. When a unit fails, its files are checked one by one and that verdict stands, since
two files may use the same private name.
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


def passes(file: Path, database: Path, *, show: bool) -> bool:
    command = ["clang-tidy-22", "--quiet", f"--config-file={BUILD.parent}/.clang-tidy", f"-p={database}", str(file)]
    return subprocess.run(command, capture_output=not show).returncode == 0


def unit_passes(files: list[Path], command: str) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        unit = Path(folder) / "Unit.cpp"
        unit.write_text("".join(f'#include "{file}" // NOLINT(bugprone-suspicious-include)\n' for file in files))
        entry = {"directory": str(BUILD), "file": str(unit), "command": f"{command} -c {unit}"}
        unit.with_name("compile_commands.json").write_text(json.dumps([entry]))
        return passes(unit, unit.parent, show=False)


def check(files: list[Path], command: str) -> bool:
    if command and len(files) > 1:
        if unit_passes(files, command):
            return True
        print(f"Checking the files of {files[0].parent} one by one, which is slower.", flush=True)
    verdicts = [passes(file, BUILD, show=True) for file in files]
    return all(verdicts)


def main() -> int:
    entries = json.loads((BUILD / "compile_commands.json").read_text())
    commands = {Path(entry["file"]).resolve(): re.sub(r" -o .*", "", entry["command"]) for entry in entries}
    groups: dict[tuple[Path, str], list[Path]] = defaultdict(list)
    for file in (Path(name).resolve() for name in sys.argv[1:]):
        groups[file.parent, commands.get(file, "")].append(file)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        verdicts = [pool.submit(check, files, command) for (_, command), files in groups.items()]
    return 0 if all(verdict.result() for verdict in verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
