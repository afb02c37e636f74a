import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


class Tools:
    """Runs the tools in a scratch folder, in at most 4 GiB of memory."""

    def __init__(self, folder):
        self.folder = folder

    def call(self, command, *arguments, stdin=b"", file_size="unlimited", **options):
        tool, *words = command.split()
        return subprocess.run(
            [
                shutil.which("prlimit"),
                f"--as={4 << 30}",
                f"--fsize={file_size}",
                ROOT / "build/bin" / tool,
                *words,
                *arguments,
            ],
            input=stdin.encode() if isinstance(stdin, str) else stdin,
            cwd=self.folder,
            timeout=60,
            **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options},
        )

    def output(self, *arguments, **options):
        done = self.call(*arguments, **options)
        assert done.returncode == 0, done.stderr.decode(errors="replace")
        return done.stdout

    def text(self, *arguments, **options):
        return self.output(*arguments, **options).decode()

    def refusal(self, *arguments, **options):
        done = self.call(*arguments, **options)
        message = done.stderr.decode(errors="replace")
        assert done.returncode == 1 and "error" in message, (done.returncode, message)
        return message


@pytest.fixture
def tools(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Tools(tmp_path)


@pytest.fixture
def transformer():
    return (ROOT / "examples/transformer.mlir").read_text()


@pytest.fixture
def nested(tools):
    """abc.Model around abc.SubModule."""
    return tools.text("hlokit-opt --hlokit-build-composites", ROOT / "examples/nested_markers.mlir")


@pytest.fixture(
    params=["hlokit-opt", "hlokit-translate --serialize", "hlokit info", "hlokit run --random", "hlokit view -o a.dot"]
)
def reader(request):
    """Each command that reads one program."""
    return request.param
