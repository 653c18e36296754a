"""Runs ONNX models on ONNX Runtime."""

from __future__ import annotations

import ctypes
import importlib
import importlib.util
import math
import os
from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
import onnxruntime as ort
from onnxruntime.capi import onnxruntime_pybind11_state as ort_errors

_SUFFIX = "ExecutionProvider"
CPU = "CPU" + _SUFFIX
# The types that NumPy lacks, by ONNX's numbers, each with its width in bits.
OWN_TYPES = {
    16: ("bfloat16", 16),
    17: ("float8_e4m3fn", 8),
    18: ("float8_e4m3fnuz", 8),
    19: ("float8_e5m2", 8),
    20: ("float8_e5m2fnuz", 8),
    21: ("uint4", 4),
    22: ("int4", 4),
    23: ("float4_e2m1fn", 4),
    24: ("float8_e8m0fnu", 8),
    25: ("uint2", 2),
    26: ("int2", 2),
}
_LEVELS = {
    "none": ort.GraphOptimizationLevel.ORT_DISABLE_ALL,
    "basic": ort.GraphOptimizationLevel.ORT_ENABLE_BASIC,
    "extended": ort.GraphOptimizationLevel.ORT_ENABLE_EXTENDED,
    "all": ort.GraphOptimizationLevel.ORT_ENABLE_ALL,
}


class SparseOutput(Exception):
    """The runtime gave a sparse tensor where the model declares a dense one."""


# How it declines a model. Its other exceptions, such as a provider's failure, are crashes.
REFUSALS = (
    ort_errors.Fail,
    ort_errors.InvalidArgument,
    ort_errors.InvalidGraph,
    ort_errors.NotImplemented,
    ort_errors.RuntimeException,
    SparseOutput,
)


def _to_value(array: NDArray[Any]) -> ort.OrtValue:
    for number, (name, bits) in OWN_TYPES.items():
        if array.dtype.name == name:
            data = array.tobytes()
            if bits < 8:
                spread = np.unpackbits(
                    np.frombuffer(data, np.uint8)[:, None], axis=1, count=bits, bitorder="little"
                )
                data = np.packbits(spread, bitorder="little").tobytes()
            value = ort.OrtValue.ortvalue_from_shape_and_type(array.shape, number)
            ctypes.memmove(value.data_ptr(), data, len(data))
            return value
    return ort.OrtValue.ortvalue_from_numpy(array)


def _to_array(value: ort.OrtValue) -> NDArray[Any]:
    if value.is_sparse_tensor():
        raise SparseOutput("it returns a sparse tensor where the model declares a dense one")
    if value.element_type() not in OWN_TYPES:
        return np.array(value.numpy())
    name, bits = OWN_TYPES[value.element_type()]
    data = np.frombuffer(ctypes.string_at(value.data_ptr(), value.tensor_size_in_bytes()), np.uint8)
    if bits < 8:
        spread = np.unpackbits(data, count=math.prod(value.shape()) * bits, bitorder="little")
        data = np.packbits(spread.reshape(-1, bits), axis=1, bitorder="little")
    array: NDArray[Any] = data.view(getattr(ml_dtypes, name))
    return array.reshape(value.shape())


def _plugin_devices(name: str, library: str | None) -> list[ort.OrtEpDevice]:
    """Plugins come from PyPI as onnxruntime-ep-NAME, or as a library that the user names."""
    package = f"onnxruntime_ep_{name.lower()}"
    if library is None and not (package.isidentifier() and importlib.util.find_spec(package)):
        known = ", ".join(each.removesuffix(_SUFFIX) for each in ort.get_available_providers())
        raise ValueError(
            f"ONNX Runtime has no provider '{name}' here (it has {known}): install a build that "
            "has it, or its onnxruntime-ep-* package, or give --set library=PLUGIN"
        )
    before = {device.ep_name for device in ort.get_ep_devices()}
    path = library or importlib.import_module(package).get_library_path()
    ort.register_execution_provider_library(name + _SUFFIX, path)
    devices = [device for device in ort.get_ep_devices() if device.ep_name not in before]
    if not devices:
        raise RuntimeError(f"the provider {name} found no hardware that it supports")
    return devices


class Stack:
    """Settings other than the named ones are options of the provider."""

    def __init__(
        self,
        provider: str = "CPU",
        optimisation: str = "none",
        library: str | None = None,
        **options: str,
    ) -> None:
        if optimisation not in _LEVELS:
            raise ValueError(f"optimisation is '{optimisation}', not one of {', '.join(_LEVELS)}")
        ort.disable_telemetry_events()
        ort.set_default_logger_severity(3)
        self._options = ort.SessionOptions()
        self._options.graph_optimization_level = _LEVELS[optimisation]
        self._options.intra_op_num_threads = 1
        self._options.log_severity_level = 4
        self._options.add_session_config_entry("session.record_ep_graph_assignment_info", "1")

        name = provider.removesuffix(_SUFFIX)
        built_in = {each.lower(): each for each in ort.get_available_providers()}
        self._providers: list[tuple[str, dict[str, str]]] | None = None
        if library is None and (name + _SUFFIX).lower() in built_in:
            self.provider = built_in[(name + _SUFFIX).lower()]
            self._providers = [(self.provider, options)]
        else:
            device = _plugin_devices(name, library)[0]
            self.provider = device.ep_name
            self._options.add_provider_for_devices([device], options)
        if options and self.provider == CPU:
            raise ValueError(f"onnxruntime has no setting '{next(iter(options))}' for the CPU")
        self.description = (
            f"ONNX Runtime {ort.__version__}, {self.provider}, optimisation {optimisation}"
        )

    def load(self, model: bytes) -> ort.InferenceSession:
        # By default it would answer a provider's failure by quietly using the CPU.
        session = ort.InferenceSession(model, self._options, self._providers, enable_fallback=False)
        if self.provider not in session.get_providers():
            raise RuntimeError(f"ONNX Runtime could not start {self.provider}")
        return session

    def placement(self, loaded: ort.InferenceSession) -> str:
        return "\n".join(
            f"{node.name}: {part.ep_name}"
            for part in loaded.get_provider_graph_assignment_info()
            for node in part.get_nodes()
        )

    def infer(
        self, loaded: ort.InferenceSession, inputs: dict[str, NDArray[Any]]
    ) -> list[NDArray[Any]]:
        values = {name: _to_value(array) for name, array in inputs.items()}
        outputs = [_to_array(output) for output in loaded.run_with_ort_values(None, values)]
        # Most arrays are the runtime's own buffers. A write to one that is a copy must show too.
        for name, value in values.items():
            if value.element_type() in OWN_TYPES:
                held = _to_array(value)
                if held.tobytes() != inputs[name].tobytes():
                    inputs[name][...] = held
        return outputs
