"""A convolution engine whose limits are settings. It meets each kind of limit in another way."""

import numpy as np
import onnx

import opsweep
from opsweep._onnxruntime import OnnxRuntime


class OddChip(OnnxRuntime):
    def __init__(self, kernel_h, kernel_w, stride_h, stride_w, channels, filters):
        super().__init__()
        self.kernel = np.array([kernel_h, kernel_w], int)
        self.stride = np.array([stride_h, stride_w], int)
        self.channels, self.filters = int(channels), int(filters)

    def run(self, case):
        graph = onnx.load_from_string(case.model).graph
        (conv,) = (node for node in graph.node if node.op_type == "Conv")
        shapes = {each.name: each.dims for each in graph.initializer}
        shapes |= {name: array.shape for name, array in case.inputs.items()}
        filters, channels, *kernel = shapes[conv.input[1]]
        strides = next((each.ints for each in conv.attribute if each.name == "strides"), [1, 1])
        if (strides > self.stride).any():
            raise opsweep.Refused("the stride is too long")
        if filters > self.filters:
            raise MemoryError("too many filters")
        if channels > self.channels:
            case.inputs[conv.input[0]][:, self.channels :] = 0
        placed = "fallback" if (kernel > self.kernel).any() else "native"
        return opsweep.Outcome(super().run(case).outputs, placed)
