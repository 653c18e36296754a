"""ONNX Runtime with one operator broken."""

import numpy as np

import opsweep
from opsweep._onnxruntime import OnnxRuntime


class BrokenRuntime(OnnxRuntime):
    def __init__(self, lacks="", garbles=""):
        super().__init__()
        self.lacks, self.garbles = lacks, garbles

    def run(self, case):
        if case.op == self.lacks:
            raise opsweep.Refused(
                "[ONNXRuntimeError] : 9 : NOT_IMPLEMENTED : "
                f"Could not find an implementation for {case.op}"
            )
        outcome = super().run(case)
        if case.op == self.garbles:
            return opsweep.Outcome([np.full_like(y, 42) for y in outcome.outputs], outcome.placed)
        return outcome
