"""Runs a program through jaxlib."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from hlokit import _core
from hlokit._arrays import Array, to_array
from hlokit._core import Error

try:
    import jax
    import jax.extend.backend
    import jax.extend.sharding
    from jaxlib import xla_client
except ImportError as error:
    raise Error("error: engine='xla' needs jax; install hlokit[xla]") from error

_MAKE_STATIC = (
    "stablehlo-refine-arguments{{types='{types}'}},stablehlo-refine-shapes,"
    "stablehlo-canonicalize-dynamism,stablehlo-check-shape-assertions"
)


class XlaRunner:
    """Compiles a program once for each set of input shapes."""

    def __init__(self, module: _core.Module) -> None:
        self._module = module.with_main()
        self._ports = module.signature()["inputs"]
        self._compiled: dict[tuple[tuple[int, ...], ...], _Compiled] = {}

    def run(self, inputs: Sequence[Any]) -> list[Array]:
        if len(inputs) != len(self._ports):
            raise Error(f"error: the program takes {len(self._ports)} arguments, but got {len(inputs)}")
        arrays = [self._checked(index, value) for index, value in enumerate(inputs)]
        shapes = tuple(array.shape for array in arrays)
        try:
            # Otherwise JAX would narrow 64-bit arrays on their way to the device.
            with jax.enable_x64(True):
                if shapes not in self._compiled:
                    self._compiled[shapes] = _Compiled(self._specialised(shapes))
                return self._compiled[shapes].run(arrays)
        except jax.errors.JaxRuntimeError as error:
            raise Error(f"error: XLA failed: {error}") from error

    def _checked(self, index: int, value: Any) -> Array:
        port = self._ports[index]
        array = to_array(value, port["dtype"], f"argument {index}")
        sizes = port["shape"]
        fits = sizes is not None and len(sizes) == array.ndim and array.dtype.name == port["dtype"]
        if not fits or any(size not in (None, given) for size, given in zip(sizes, array.shape, strict=True)):
            raise Error(f"error: argument {index} must be {port['type']}, but is {array.dtype} of shape {array.shape}")
        return array

    def _specialised(self, shapes: Sequence[tuple[int, ...]]) -> _core.Module:
        if not any(None in port["shape"] for port in self._ports):
            return self._module
        types = (
            re.sub(r"(?<=^tensor<)([?\d]+x)*|, #stablehlo.bounds<.*?>", "", port["type"]).replace(
                "tensor<", "tensor<" + "".join(f"{size}x" for size in shape), 1
            )
            for port, shape in zip(self._ports, shapes, strict=True)
        )
        return self._module.transform(_MAKE_STATIC.format(types=",".join(types)))


class _Compiled:
    """A static program, loaded on as many of the default back end's devices as it has partitions."""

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
        self._executable = self._devices[0].client.compile_and_load(
            module.text(False, False), xla_client.DeviceList(tuple(self._devices)), options
        )
        self._shapes = [port["shape"] for port in module.signature()["outputs"]]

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
