"""Runs the sh, python and mlir blocks of each page, in order, in a folder with a copy of examples/."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").glob("*.md"))]

RUN_BLOCKS = """
import json, subprocess, sys
namespace = {"__name__": "__main__"}
for place, language, code in json.load(open(sys.argv[1])):
    print(place, file=sys.stderr, flush=True)
    if language == "python":
        exec(compile(code, place, "exec"), namespace)
    elif language == "sh":
        subprocess.run(["bash", "-eu", "-o", "pipefail", "-c", code], check=True)
    else:
        subprocess.run(["hlokit-opt"], input=code.encode(), check=True)
"""


def blocks(page, languages):
    text = page.read_text()
    for match in re.finditer(r"^```(\w*)\n(.*?)^```", text, re.M | re.S):
        if match[1] in languages:
            yield f"{page.name}:{text.count(chr(10), 0, match.start()) + 1}", match[1], match[2]


def pages_with(*languages):
    pages = [page for page in PAGES if any(blocks(page, languages))]
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


@pages_with("sh", "python", "mlir")
def test_blocks_run(page, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    listing = tmp_path / "blocks.json"
    listing.write_text(json.dumps(list(blocks(page, ("sh", "python", "mlir")))))
    path = os.pathsep.join([str(ROOT / "build/bin"), str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = {**os.environ, "PATH": path, "PYTHONPATH": str(ROOT / "python"), "HLOKIT": str(ROOT)}
    done = subprocess.run(
        [sys.executable, "-c", RUN_BLOCKS, listing],
        cwd=tmp_path,
        env=environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr


@pages_with("cpp", "cmake")
def test_compiled_blocks_are_quoted_from_code_that_is_built(page):
    sources = [*ROOT.glob("examples/backend/*"), *ROOT.glob("test/**/*.cpp"), *ROOT.glob("hlokit/**/*.cpp")]
    built = " ".join(" ".join(source.read_text() for source in sources).split())
    for place, _, code in blocks(page, ("cpp", "cmake")):
        assert " ".join(code.split()) in built, place


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    prose = re.sub(r"^```.*?^```|`[^`\n]*`", "", page.read_text(), flags=re.M | re.S)
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_reference_pages_are_current(tmp_path):
    subprocess.run([sys.executable, ROOT / "scripts/write_reference.py", tmp_path], check=True)
    written, committed = ({p.name: p.read_text() for p in d.iterdir()} for d in (tmp_path, ROOT / "docs/reference"))
    assert written == committed, "run `make reference`"
