"""`hlokit check` and `hlokit extract`, with `hlokit run` in a shell command as the back end."""

import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

HLOKIT = Path(__file__).resolve().parents[2] / "build/bin/hlokit"
HONEST = f"{HLOKIT} run {{program}} {{inputs}} -o {{outputs}}"
WRONG = f"sed s/stablehlo.rsqrt/stablehlo.sqrt/ {{program}} | {HLOKIT} run - {{inputs}} -o {{outputs}}"


def on_sine(action):
    return f"if grep -q stablehlo.sine {{program}}; then {action}; fi; {HONEST}"


def has_ended(pid):
    try:
        return "zombie" in Path(f"/proc/{int(pid)}/status").read_text()
    except (FileNotFoundError, ProcessLookupError):
        return True


@pytest.fixture
def check(tools, transformer):
    Path("model.mlir").write_text(transformer)

    def run(backend, *arguments, path="model.mlir", **options):
        done = tools.call("hlokit check", path, "--backend", backend, *arguments, **options)
        return done.returncode, done.stdout.decode() + done.stderr.decode()

    return run


def test_a_wrong_op_is_named_and_saved(check):
    status, text = check(WRONG, "-o", "case")
    assert status == 1 and re.search(r"has 1 op:\n  model.mlir:\d+:\d+: stablehlo.rsqrt\n", text)
    assert "Run 2, " in text and len(list(Path("case").iterdir())) == 3
    (x,), (y,) = (np.load(f"case/{name}.npz").values() for name in ("inputs", "expected"))
    np.testing.assert_allclose(y, x**-0.5, rtol=1e-6)
    assert [check(backend, path="case")[0] for backend in (WRONG, HONEST)] == [1, 0]


@pytest.mark.parametrize(
    ("action", "message"),
    [
        ("kill -SEGV $$", "(crash)"),
        ("echo no sine here; exit 3", "status 3\n  no sine here"),
        ("exit 0", "wrote nothing to {outputs}"),
        ("echo text > {outputs}; exit 0", "an .npz file with the program's results in order was expected"),
        ("sleep 60", "(timeout)"),
    ],
)
def test_each_way_to_fail_is_cut_down(check, action, message):
    status, text = check(on_sine(action), "-o", "case", "--timeout", "0.5" if "sleep" in action else "30")
    assert status == 1 and message in text and re.search(r"has 1 op:\n.*stablehlo.sine\n", text), text


@pytest.mark.parametrize(
    ("backend", "message"),
    [
        ("no-such-command {outputs}", "not found"),
        ("true {outputs}", "wrote nothing to {outputs}"),
        ("tpu", "a back end is iree, litert, xla, or a command"),
    ],
)
def test_a_command_that_never_works_blames_no_op(check, backend, message):
    status, text = check(backend, "-o", "case")
    assert status == 1 and message in text and "error" in text and not Path("case").exists()


@pytest.mark.parametrize("quote", ["", "'", '"'])
def test_paths_reach_the_shell_as_one_word(check, tmp_path, quote):
    scratch = tmp_path / 'it\'s $(a) "b" {inputs}'
    scratch.mkdir()
    backend = HONEST.replace("{", quote + "{").replace("}", "}" + quote)
    status, text = check(backend, "--trials=1", env=os.environ | {"TMPDIR": str(scratch)})
    assert status == 0 and not list(scratch.iterdir()), text


def test_ctrl_c_stops_the_back_end_and_leaves_the_best_case(check):
    backend = f"echo >> runs; if [ $(wc -l < runs) = 4 ]; then sleep 60 & echo $! > pid; wait; fi; {WRONG}"
    command = [HLOKIT, "check", "model.mlir", "--backend", backend, "-o", "case"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as process:
        while process.poll() is None and not (Path("pid").exists() and Path("pid").read_text()):
            time.sleep(0.01)
        process.send_signal(signal.SIGINT)
        text = process.communicate(timeout=20)[0]
    assert process.returncode == 1 and "it was interrupted" in text
    kept, total = (Path(path).read_text().count("= stablehlo.") for path in ("case/program.mlir", "model.mlir"))
    assert 1 < kept < total / 2
    assert has_ended(Path("pid").read_text())


def test_what_a_back_end_leaves_running_has_ended_on_return(check):
    # It takes a process longer to end the more memory it holds.
    Path("hog.py").write_text("import os, time; held = b'x' * 2**29; print(os.getpid(), flush=True); time.sleep(60)")
    backend = f": > pid; {sys.executable} hog.py > pid & until [ -s pid ]; do sleep 0.01; done; {HONEST}"
    status, text = check(backend, "--trials=1")
    assert status == 0 and has_ended(Path("pid").read_text()), text


def test_extracted_cases_are_checked_as_a_table(tools, check):
    tools.output("hlokit-opt model.mlir --hlokit-raise-composites -o raised.mlir")
    listed = tools.text("hlokit extract raised.mlir --composite hlokit.rms_norm --composite hlokit.silu -o cases")
    assert listed.split() == ["cases/hlokit.rms_norm-1", "cases/hlokit.silu-1"]
    status, text = check(WRONG, path="cases")
    assert status == 1 and re.search(r"rms_norm-1 +wrong values .*\nhlokit.silu-1 +pass .*\n1 of 2 pass", text)


def test_a_case_is_held_to_what_it_stores(tools, check):
    tools.output("hlokit extract model.mlir --op sine -o cases")
    (expected,) = np.load("cases/stablehlo.sine-1/expected.npz").values()
    np.savez("cases/stablehlo.sine-1/expected.npz", expected + 1)
    assert "wrong values" in check(HONEST, path="cases")[1]
