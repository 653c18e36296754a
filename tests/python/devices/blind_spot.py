"""A device that gives the reference's results, and zeros for one kind of window."""

import numpy as np
import onnx

import opsweep
import opsweep.backend


def window_of(model):
    """The kernel and the strides of a model's convolution or pool."""
    lists = {a.name: list(a.ints) for node in model.graph.node for a in node.attribute}
    weights = [list(tensor.dims[2:]) for tensor in model.graph.initializer if len(tensor.dims) > 2]
    return lists.get("kernel_shape", weights[0] if weights else None), lists.get("strides")


class BlindSpot(opsweep.Device):
    def run(self, case):
        model = onnx.load_from_string(case.model)
        outputs = opsweep.backend.prepare(model).run(case.inputs)
        is_blind = window_of(model) == ([3, 3], [2, 2])
        return opsweep.Outcome([np.zeros_like(y) if is_blind else y for y in outputs])
