import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

OPT = Path(__file__).parent.parent / "build/bin/hlokit-opt"


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup():
    """Gives a test and its fixtures the same weights and inputs on every run."""
    if torch := sys.modules.get("torch"):
        torch.manual_seed(0)


@pytest.fixture(scope="session")
def opt():
    """Gives the text that hlokit-opt makes of a program. A refusal raises ValueError with its message."""

    def run(program, *flags):
        data = program.encode() if isinstance(program, str) else program
        result = subprocess.run([OPT, *flags], input=data, capture_output=True, timeout=60)
        assert result.returncode in (0, 1), result.stderr.decode()
        if result.returncode:
            raise ValueError(result.stderr.decode())
        return result.stdout.decode()

    return run


@pytest.fixture(scope="session")
def xla():
    """Runs text or an artifact in XLA, with no part of hlokit in between."""
    import jax
    import jax.extend
    from jaxlib import xla_client

    backend = jax.extend.backend.get_backend("cpu")
    devices = xla_client.DeviceList(tuple(backend.devices()[:1]))

    def run(program, *inputs):
        executable = backend.compile_and_load(program, devices, xla_client.CompileOptions())
        with jax.enable_x64():
            return [np.asarray(x) for x in executable.execute([jax.device_put(x) for x in inputs])]

    return run
