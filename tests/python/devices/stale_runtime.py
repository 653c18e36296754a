"""Right, except as its setting says. The setting is a file, whose path may be relative."""

from pathlib import Path

import numpy as np
import onnx

import opsweep
import opsweep.backend


class Stale(opsweep.Device):
    def __init__(self, bug_file: str) -> None:
        self.bug = Path(bug_file).read_text()

    def run(self, case: opsweep.Case) -> opsweep.Outcome:
        if self.bug == "crash":
            raise RuntimeError("the firmware fell over")
        model = opsweep.backend.prepare(onnx.load_from_string(case.model))
        outputs = [np.array(output) for output in model.run(case.inputs)]
        wrong = self.bug == "always" or case.inference == 1
        return opsweep.Outcome([output + 100 if wrong else output for output in outputs])
