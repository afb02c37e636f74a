"""Keeps a back end in a process of its own, since neither its crashes nor its exit are safe for the caller.

The module `hlokit._ENGINE` has `compile(entries, path)`, and a class `Runner(entry, path)` with `run(arrays)`.
"""

import importlib
import os
import pickle
import signal
import subprocess
import sys
import tempfile
import threading
import weakref
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from io import BufferedReader
from pathlib import Path
from typing import IO, Any, Self

from hlokit import _core
from hlokit._arrays import Array
from hlokit._core import Error


@dataclass(frozen=True)
class Entry:
    """A program to compile. Its inputs and outputs have distinct names, and map to their dtypes."""

    name: str
    artifact: Path
    inputs: dict[str, str]
    outputs: dict[str, str]


class Crash(Error):
    signal = 0


def _named(ports: Sequence[Mapping[str, Any]], fallback: str) -> dict[str, str]:
    names = [port["name"] for port in ports]
    # The converter joins names with commas.
    if not all(name and "," not in name for name in names) or len(set(names)) < len(names):
        names = [f"{fallback}_{i}" for i in range(len(ports))]
    return {name: port["dtype"] for name, port in zip(names, ports, strict=True)}


def _end(process: "subprocess.Popen[bytes]", parent: int) -> None:
    if os.getpid() == parent:
        with process:
            process.kill()


class Worker:
    """Compiles once, and then runs the first entry. A process that has ended is started again."""

    def __init__(self, engine: str) -> None:
        self._engine = engine
        self._temporary = tempfile.TemporaryDirectory(prefix="hlokit-")
        self._folder = Path(self._temporary.name)
        self._lock = threading.Lock()
        self._entries: list[Entry] = []
        self._owner: int | None = None

    def compile(self, modules: Mapping[str, _core.Module]) -> Path:
        """The file lasts as long as this object."""
        for number, (name, module) in enumerate(modules.items()):
            artifact, ports = self._folder / f"{number}.mlirbc", module.signature()
            module.save(os.fsencode(artifact), True, "", True)
            self._entries.append(
                Entry(name, artifact, _named(ports["inputs"], "input"), _named(ports["outputs"], "output"))
            )
        self._ask("compile", self._entries)
        for entry in self._entries:
            entry.artifact.unlink()
        # A compiler holds on to several times the model's size.
        self._stop()
        return self._folder / "compiled"

    def run(self, arrays: Sequence[Array]) -> list[Array]:
        return self._ask("run", (self._entries[0], arrays))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._temporary.cleanup()

    def _start(self) -> None:
        python = os.environ.get(f"HLOKIT_{self._engine.upper()}_PYTHON")
        environment = os.environ if python else os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
        command = [python or sys.executable, "-P", "-c", "from hlokit._worker import serve; serve()"]
        with (self._folder / "log").open("wb") as log:
            try:
                self._process = subprocess.Popen(
                    [*command, self._engine, self._folder / "compiled"],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=log,
                    env=environment,
                    bufsize=0,
                )
            except OSError as error:
                raise Error(f"error: cannot start {command[0]}: {error}") from error
        self._owner = os.getpid()
        self._finalize = weakref.finalize(self, _end, self._process, self._owner)

    def _stop(self) -> None:
        self._finalize()
        self._owner = None

    def _ask(self, *question: Any) -> Any:
        with self._lock:
            if self._owner != os.getpid():
                self._start()
            assert self._process.stdin and self._process.stdout
            try:
                with open(self._process.stdin.fileno(), "wb", closefd=False) as requests:
                    pickle.dump(question, requests, pickle.HIGHEST_PROTOCOL)
                with open(self._process.stdout.fileno(), "rb", closefd=False) as replies:
                    fault, answer = pickle.load(replies)
            except (EOFError, BrokenPipeError, pickle.UnpicklingError):
                status = self._process.wait()
                self._stop()
                raise self._ending(status) from None
            except BaseException:
                self._stop()
                raise
        if fault:
            raise Error(fault)
        return answer

    def _ending(self, status: int) -> Error:
        lines = (self._folder / "log").read_text(errors="replace").splitlines()[-8:]
        said = "".join(f"\n  {line[:300]}" for line in lines)
        if status >= 0:
            return Error(f"error: {self._engine} exited with status {status}; run {install(self._engine)}{said}")
        crash = Crash(f"error: {self._engine} crashed ({signal.strsignal(-status)}){said}")
        crash.signal = -status
        return crash


def install(engine: str) -> str:
    return f"pip install 'hlokit[{engine}]'"


def _answer(engine: str, path: Path, requests: BufferedReader, replies: IO[bytes]) -> None:
    runner = None
    reply: tuple[str | None, Any]
    while requests.peek(1):
        kind, content = pickle.load(requests)
        try:
            back_end = importlib.import_module(f"hlokit._{engine}")
            if kind == "compile":
                reply = None, back_end.compile(content, path)
            else:
                runner = runner or back_end.Runner(content[0], path)
                reply = None, runner.run(content[1])
        except Error as error:
            reply = str(error), None
        pickle.dump(reply, replies, pickle.HIGHEST_PROTOCOL)
        replies.flush()


def serve() -> None:
    # Whatever the back end prints goes to the log.
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    # An interrupt is for the caller to handle.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    _answer(sys.argv[1], Path(sys.argv[2]), os.fdopen(0, "rb"), replies)
    os._exit(0)
