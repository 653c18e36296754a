"""A device that has the two operators of chip.toml. Replace NumPy with calls to your own runtime.

opsweep run --target examples/own_operator/chip.toml \
    --device python:examples/own_operator/chip.py:Chip
"""

import numpy as np
import onnx
from numpy.typing import NDArray

import opsweep

Array = NDArray[np.float32]
ROW_BUFFER = 4096


def add_rms_norm(x: Array, residual: Array, gain: Array, epsilon: float = 1e-5) -> list[Array]:
    if x.shape[-1] > ROW_BUFFER:
        raise opsweep.Refused(f"a row has at most {ROW_BUFFER} elements")
    total = x + residual
    mean = np.mean(total * total, axis=-1, keepdims=True)
    return [total * (1 / np.sqrt(mean + np.float32(epsilon))) * gain, total]


def quick_gelu(x: Array, alpha: float = 1.702) -> list[Array]:
    return [x / (1 + np.exp(np.float32(-alpha) * x))]


class Chip(opsweep.Device):
    """It computes in float32, and rounds only what it stores."""

    def run(self, case: opsweep.Case) -> opsweep.Outcome:
        graph = onnx.load_from_string(case.model).graph
        (node,) = graph.node
        constants = {each.name: onnx.numpy_helper.to_array(each) for each in graph.initializer}
        operands = [(constants | case.inputs)[name] for name in node.input]
        attributes = {each.name: onnx.helper.get_attribute_value(each) for each in node.attribute}
        stored = operands[0].dtype
        if stored not in (np.float32, np.float16):
            raise opsweep.Refused("only float32 and float16")

        wide = [operand.astype(np.float32) for operand in operands]
        with np.errstate(all="ignore"):
            if node.op_type == "AddRmsNorm":
                results = add_rms_norm(*wide, **attributes)
            else:
                results = quick_gelu(*wide, **attributes)
            return opsweep.Outcome([result.astype(stored) for result in results], "native")
