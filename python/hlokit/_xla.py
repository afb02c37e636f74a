"""Runs a program through jaxlib."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from hlokit import _core
from hlokit._arrays import Array
from hlokit._core import Error

try:
    import jax
    import jax.extend.backend
    import jax.extend.sharding
    from jaxlib import lapack, xla_client
    from jaxlib.mlir.dialects import stablehlo
except ImportError as error:
    raise Error("error: engine='xla' needs jax; install hlokit[xla]") from error


def newest_shared_version() -> str:
    """The newest version of StableHLO that we write and the installed jaxlib reads."""
    return stablehlo.get_smaller_version(stablehlo.get_current_version(), _core.STABLEHLO_VERSION)


def default_platform() -> str:
    """As `jax.export` names it, such as "cuda"."""
    return jax.export.default_export_platform()


@contextmanager
def _in_xla() -> Iterator[None]:
    try:
        # Otherwise JAX would narrow 64-bit arrays on their way to the device.
        with jax.enable_x64(True):
            yield
    except jax.errors.JaxRuntimeError as error:
        raise Error(f"error: XLA failed: {error}") from error


class XlaProgram:
    """A static program, loaded on as many of the default back end's devices as it has partitions."""

    @_in_xla()
    def __init__(self, module: _core.Module) -> None:
        attributes = module.attributes()
        count = attributes.get("mhlo.num_partitions", 1)
        if attributes.get("mhlo.num_replicas", 1) != 1:
            raise Error("error: engine='xla' runs a single replica; export the program with partitions instead")
        self._devices = (jax.local_devices() if count == 1 else jax.devices())[:count]
        if len(self._devices) < count:
            raise Error(f"error: the program has {count} partitions, but jax sees {len(self._devices)} devices")
        options = jax.extend.backend.get_compile_options(1, count, np.array([self._devices]))
        options.executable_build_options.use_spmd_partitioning = count > 1
        if self._devices[0].platform == "cpu":
            # XLA has no scaled or sparse dot_general there.
            module = module.transform("stablehlo-compatibility-expander{target=1.25.0}")
        artifact = module.serialize(newest_shared_version(), True)
        # The newest Shardy aborts the process on shardings that are only in the older form.
        if b"mhlo.sharding" in artifact and b"sdy.sharding" not in artifact and b"xla.sdy." not in artifact:
            options.executable_build_options.use_shardy_partitioner = False
        # jaxlib's LAPACK calls crash unless JAX has lowered one before, which does this.
        if b"lapack_" in artifact or b"blas_" in artifact:
            lapack.prepare_lapack_call("getrf_ffi", np.dtype(np.float32))
        self._executable = self._devices[0].client.compile_and_load(
            artifact, xla_client.DeviceList(tuple(self._devices)), options
        )
        self._shapes = [port["shape"] for port in module.signature()["outputs"]]

    @_in_xla()
    def run(self, arrays: Sequence[Array]) -> list[Array]:
        if len(self._devices) == 1:
            return [np.array(x) for x in self._executable.execute(jax.device_put(arrays, self._devices[0]))]
        from jax.experimental.multihost_utils import process_allgather

        placed = jax.device_put(arrays, self._shardings(self._executable.get_parameter_shardings() or []))
        pieces = self._executable.execute_sharded(placed).disassemble_into_single_device_arrays()
        shardings = self._shardings(self._executable.get_output_shardings() or [])
        results = map(jax.make_array_from_single_device_arrays, map(tuple, self._shapes), shardings, pieces)
        return [np.array(process_allgather(result, tiled=True)) for result in results]

    def _shardings(self, protos: Sequence[Any]) -> list[Any]:
        return [jax.extend.sharding.GSPMDSharding(self._devices, proto) for proto in protos]
