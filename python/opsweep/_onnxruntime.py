"""The `onnxruntime` device."""

from __future__ import annotations

import ctypes
import importlib
import importlib.util
import os
from typing import TYPE_CHECKING, Any

import ml_dtypes
import numpy as np

from opsweep import _native
from opsweep._case import Case
from opsweep._device import Device, Outcome, Placed, Refused
from opsweep._native import InputError

if TYPE_CHECKING:
    from numpy.typing import NDArray

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
try:
    import onnxruntime as ort
    from onnxruntime.capi import onnxruntime_pybind11_state as ort_errors
except ImportError as error:
    raise InputError(
        f"{error}: run `opsweep setup onnxruntime`, or `pip install onnxruntime`"
    ) from None

_SUFFIX = "ExecutionProvider"
_CPU = "CPU" + _SUFFIX
# ONNX's numbers for the types that NumPy lacks.
_OWN_TYPES = {
    number: np.dtype(getattr(ml_dtypes, name)) for name, number in _native.ml_types().items()
}
_LEVELS = {
    "none": ort.GraphOptimizationLevel.ORT_DISABLE_ALL,
    "basic": ort.GraphOptimizationLevel.ORT_ENABLE_BASIC,
    "extended": ort.GraphOptimizationLevel.ORT_ENABLE_EXTENDED,
    "all": ort.GraphOptimizationLevel.ORT_ENABLE_ALL,
}
# How it declines a model. Its other exceptions, such as a provider's failure, are crashes.
_REFUSALS = (
    ort_errors.Fail,
    ort_errors.InvalidArgument,
    ort_errors.InvalidGraph,
    ort_errors.NotImplemented,
    ort_errors.RuntimeException,
)


def _to_value(array: NDArray[Any]) -> ort.OrtValue:
    numbers = [number for number, dtype in _OWN_TYPES.items() if dtype == array.dtype]
    if not numbers:
        return ort.OrtValue.ortvalue_from_numpy(array)
    value = ort.OrtValue.ortvalue_from_shape_and_type(array.shape, numbers[0])
    data = _native.packed(array)
    ctypes.memmove(value.data_ptr(), data, len(data))
    return value


def _to_array(value: ort.OrtValue) -> NDArray[Any]:
    if value.is_sparse_tensor():
        raise Refused("it returns a sparse tensor where the model declares a dense one")
    if value.element_type() not in _OWN_TYPES:
        return np.array(value.numpy())
    data = ctypes.string_at(value.data_ptr(), value.tensor_size_in_bytes())
    return _native.unpacked(_OWN_TYPES[value.element_type()].name, value.shape(), data)


def _plugin_devices(name: str, library: str | None) -> list[ort.OrtEpDevice]:
    """Plugins come from PyPI as onnxruntime-ep-NAME, or as a library that the user names."""
    package = f"onnxruntime_ep_{name.lower()}"
    if library is None and not (package.isidentifier() and importlib.util.find_spec(package)):
        known = ", ".join(each.removesuffix(_SUFFIX) for each in ort.get_available_providers())
        raise InputError(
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


class OnnxRuntime(Device):
    """Settings other than the named ones are options of the provider."""

    domains = ("com.microsoft",)
    takes = ("low_bit", "optionals", "sequences", "open_sizes", "new_opsets")

    def __init__(
        self,
        provider: str = "CPU",
        optimisation: str = "none",
        library: str | None = None,
        **options: str,
    ) -> None:
        if optimisation not in _LEVELS:
            raise InputError(f"optimisation is '{optimisation}', not one of {', '.join(_LEVELS)}")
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
            self._provider = built_in[(name + _SUFFIX).lower()]
            self._providers = [(self._provider, options)]
        else:
            device = _plugin_devices(name, library)[0]
            self._provider = device.ep_name
            self._options.add_provider_for_devices([device], options)
        if options and self._provider == _CPU:
            raise InputError(f"onnxruntime has no setting '{next(iter(options))}' for the CPU")
        self.description = (
            f"ONNX Runtime {ort.__version__}, {self._provider}, optimisation {optimisation}"
        )

    def _load(self, case: Case) -> ort.InferenceSession:
        # By default it would answer a provider's failure by quietly using the CPU.
        session = ort.InferenceSession(
            case.model, self._options, self._providers, enable_fallback=False
        )
        if self._provider not in session.get_providers():
            raise RuntimeError(f"ONNX Runtime could not start {self._provider}")
        return session

    def _placement(self, session: ort.InferenceSession, case: Case) -> Placed:
        providers = {
            node.name: part.ep_name
            for part in session.get_provider_graph_assignment_info()
            for node in part.get_nodes()
        }
        if not providers:
            return "folded"
        # Inlining and fusion rename nodes, and then the whole model has to answer for them.
        used = {providers[name] for name in case.nodes if name in providers} or {
            *providers.values()
        }
        return "fallback" if _CPU in used and self._provider != _CPU else "native"

    def run(self, case: Case) -> Outcome:
        inputs = {name: _to_value(array) for name, array in case.inputs.items()}
        try:
            session = self._load(case)
            outputs = session.run_with_ort_values(None, inputs)
        except _REFUSALS as error:
            raise Refused(str(error)) from None
        return Outcome([_to_array(output) for output in outputs], self._placement(session, case))

    def place(self, case: Case) -> Placed | None:
        if case.constants and self._provider != _CPU:
            return None  # many providers take a node only if its weights are known
        try:
            return self._placement(self._load(case), case)
        except _REFUSALS as error:
            raise Refused(str(error)) from None
