"""What the benchmarks share: timing, running a tool, and the table of ratios."""

import os
import subprocess
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

TOOLS = Path(__file__).resolve().parent.parent / "build/bin"


@dataclass(frozen=True)
class Row:
    """One measurement beside its reference, which is a peer or our own smaller run."""

    name: str
    ours: float
    reference: float
    reference_name: str
    unit: str = "s"


@dataclass(frozen=True)
class Usage:
    seconds: float
    peak_megabytes: float


def best_time(action: Callable[[], object], repeats: int = 3) -> float:
    """The shortest wall time of several runs, in seconds."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return min(times)


def best_in_turns(first: Callable[[], object], second: Callable[[], object], turns: int) -> tuple[float, float]:
    """The shortest time of each. They take turns, so that a busy spell of the machine slows both."""
    times = [(best_time(first, 1), best_time(second, 1)) for _ in range(turns)]
    return min(each for each, _ in times), min(each for _, each in times)


def run_tool(tool: str | Path, *arguments: str | Path) -> Usage:
    """Runs one of our tools by name, or any program by absolute path, and drops its output."""
    # GNU time starts the child from a small process, so our own memory does not count as the child's.
    command = ["time", "--format=%M", os.fspath(TOOLS / tool), *map(os.fspath, arguments)]
    start = time.perf_counter()
    done = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    seconds = time.perf_counter() - start
    if done.returncode:
        raise RuntimeError(f"{tool} failed: {done.stderr}")
    return Usage(seconds, int(done.stderr.split()[-1]) / 1024)


def figure(number: float) -> str:
    """With three digits, which is more than a shared machine repeats."""
    rounded = float(f"{number:.3g}")
    return f"{rounded:,.0f}" if rounded >= 1000 else f"{rounded:g}"


def print_rows(rows: Iterable[Row]) -> None:
    print("| Measurement | hlokit | Reference | Reference / hlokit | hlokit / reference |")
    print("|---|--:|---|--:|--:|")
    for row in rows:
        print(
            f"| {row.name} | {figure(row.ours)} {row.unit} | {figure(row.reference)} {row.unit} ({row.reference_name})"
            f" | {figure(row.reference / row.ours)} | {figure(row.ours / row.reference)} |",
            flush=True,
        )
