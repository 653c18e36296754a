"""Runs an ONNX model on OpenVINO."""

import sys
from typing import Any

import ml_dtypes
import numpy as np

# If that package is installed, importing OpenVINO reports usage through it.
sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
import openvino as ov  # noqa: E402

# Left alone, the CPU plugin computes float32 in bfloat16 on processors that have it.
CPU_PROPERTIES = {
    "EXECUTION_MODE_HINT": "ACCURACY",
    "INFERENCE_PRECISION_HINT": "f32",
    "INFERENCE_NUM_THREADS": "1",
}
# The types that NumPy lacks cross as bytes.
OWN_TYPES = {
    "bf16": ml_dtypes.bfloat16,
    "f8e4m3": ml_dtypes.float8_e4m3fn,
    "f8e5m2": ml_dtypes.float8_e5m2,
    "f4e2m1": ml_dtypes.float4_e2m1fn,
    "i4": ml_dtypes.int4,
    "u4": ml_dtypes.uint4,
}


def to_tensor(array: Any, element_type: Any) -> Any:
    if element_type.get_type_name() not in OWN_TYPES:
        return ov.Tensor(array)
    data = array.ravel().view(np.uint8)
    if element_type.bitwidth == 4:
        data = np.pad(data & 15, (0, data.size % 2))
        data = data[0::2] | data[1::2] << 4
    tensor = ov.Tensor(element_type, list(array.shape))
    tensor.data.reshape(-1).view(np.uint8)[:] = data
    return tensor


def to_array(tensor: Any) -> Any:
    dtype = OWN_TYPES.get(tensor.element_type.get_type_name())
    if dtype is None:
        return np.array(tensor.data)
    data = tensor.data.flatten().view(np.uint8)
    if tensor.element_type.bitwidth == 4:
        data = np.stack([data & 15, data >> 4], axis=-1).ravel()[: tensor.size]
    return data.view(dtype).reshape(list(tensor.shape))


class Stack:
    """`device` is as OpenVINO names it, and the other settings are its properties."""

    def __init__(self, device: str = "CPU", **properties: str) -> None:
        self.core = ov.Core()
        self.device = device
        try:
            defaults = CPU_PROPERTIES if device == "CPU" else {}
            self.core.set_property(device, defaults | properties)
            name = self.core.get_property(device, "FULL_DEVICE_NAME")
        except RuntimeError as error:
            raise ValueError(f"OpenVINO cannot set up the device '{device}': {error}") from None
        self.description = f"OpenVINO {ov.__version__}, {device} ({name.strip()})"

    def load(self, model: bytes) -> Any:
        compiled = self.core.compile_model(self.core.read_model(model), self.device)
        return compiled.create_infer_request()

    def infer(self, request: Any, inputs: dict[str, Any]) -> list[Any]:
        # By position, since an input that is also an output may lose its name.
        ports = request.model_inputs
        for index, (port, array) in enumerate(zip(ports, inputs.values(), strict=True)):
            request.set_input_tensor(index, to_tensor(array, port.element_type))
        request.infer()
        return [to_array(tensor) for tensor in request.output_tensors]
