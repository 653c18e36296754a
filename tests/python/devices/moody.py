"""A Relu and Tanh board whose state comes from the environment, as a real one's is not in --set."""

import json
import os

import numpy as np

import opsweep


class Moody(opsweep.Device):
    max_copies = 1

    def __init__(self):
        self.mood = json.loads(os.environ.get("MOOD", "{}"))
        self.description = f"firmware {self.mood.get('firmware', 1)}"
        self.asked = set()

    def can_run(self, case):
        self.asked.add(case.id)
        return len(self.asked) <= self.mood.get("runs", len(self.asked))

    def run(self, case):
        x, *_ = case.inputs.values()
        if case.op not in ("Relu", "Tanh") or x.dtype != np.float32:
            raise opsweep.Refused("only Relu and Tanh, in float32")
        y = np.array(np.maximum(x, 0) if case.op == "Relu" else np.tanh(x), np.float32)
        y.reshape(-1)[:: self.mood.get("every", 1)] *= np.float32(self.mood.get("factor", 1))
        return opsweep.Outcome([y], "native", cycles=self.mood.get("cycles", 100))

    def close(self):
        if "close" in self.mood:
            raise OSError(self.mood["close"])
