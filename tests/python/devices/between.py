"""A device that is right, except for a bug that needs several nodes or certain data."""

import numpy as np
import onnx

import opsweep
import opsweep.backend


class Between(opsweep.Device):
    def __init__(self, bug: str = "") -> None:
        self.bug = bug

    def run(self, case: opsweep.Case) -> opsweep.Outcome:
        model = onnx.load_from_string(case.model)
        outputs = [np.array(y) for y in opsweep.backend.prepare(model).run(case.inputs)]
        nodes = model.graph.node
        convs = {node.output[0] for node in nodes if node.op_type == "Conv"}
        fused = {node.input[0] for node in nodes if node.op_type == "Relu"} & convs
        weights = [onnx.numpy_helper.to_array(each) for each in model.graph.initializer]
        wrong = {
            "": False,
            "large_weight": any(np.abs(each).max() > 50 for each in weights),
            "second_reader": any(sum(t in node.input for node in nodes) > 1 for t in fused),
            "extra_output": any(output.name in fused for output in model.graph.output),
            "far_apart": {"first", "last"} <= {node.name for node in nodes},
            "wide": any(each.ndim == 4 and each.shape[0] > 5 for each in weights),
            "later": bool(convs) and case.inference > 0,
        }[self.bug]
        return opsweep.Outcome([np.full_like(y, np.nan) for y in outputs] if wrong else outputs)
