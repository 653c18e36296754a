"""A device in Python. Replace NumPy with calls to your own runtime.

opsweep run --target examples/devices/board.toml --device python:examples/devices/board.py:Board
"""

import numpy as np

import opsweep

KERNELS = {"Relu": lambda x: np.maximum(x, np.float32(0)), "Tanh": np.tanh}


class Board(opsweep.Device):
    max_copies = 1

    def __init__(self, firmware: str = "1.0") -> None:  # --set firmware=2.0
        self.description = f"example board, firmware {firmware}"

    def load_case(self, case: opsweep.Case) -> None:
        # case.model is an ONNX file, which holds the attributes and the constants.
        if case.op not in KERNELS or any(x.dtype != np.float32 for x in case.inputs.values()):
            raise opsweep.Refused("only Relu and Tanh, in float32")
        self.kernel = KERNELS[case.op]

    def run(self, case: opsweep.Case) -> opsweep.Outcome:
        # Called for each inference of the loaded model.
        return opsweep.Outcome(outputs=[self.kernel(*case.inputs.values())], placed="native")
