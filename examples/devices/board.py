"""A device in Python. Replace NumPy with calls to your own runtime.

opsweep run --target examples/devices/board.toml --device python:examples/devices/board.py:Board
"""

import numpy as np

import opsweep


class Board(opsweep.Device):
    max_copies = 1

    def __init__(self, firmware: str = "1.0") -> None:  # --set firmware=2.0
        self.description = f"example board, firmware {firmware}"

    def run(self, case: opsweep.Case) -> opsweep.Outcome:
        # case.model is an ONNX file, which holds the attributes and the constants.
        inputs = list(case.inputs.values())
        if case.op not in ("Relu", "Tanh") or inputs[0].dtype != np.float32:
            raise opsweep.Refused("only Relu and Tanh, in float32")
        output = np.maximum(inputs[0], np.float32(0)) if case.op == "Relu" else np.tanh(inputs[0])
        return opsweep.Outcome(outputs=[output], placed="native")
