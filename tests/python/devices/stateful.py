"""Devices that compute with the references, and go wrong only from one inference to the next."""

import json
import os
from pathlib import Path

import numpy as np
import onnx

import opsweep
import opsweep.backend


def right_outputs(case):
    model = opsweep.backend.prepare(onnx.load_from_string(case.model))
    return [np.array(output) for output in model.run(case.inputs)]


class Released(opsweep.Device):
    """It knows only run(), and may log what it is given."""

    def __init__(self, log=""):
        self.log = log

    def note(self, step, **fields):
        if self.log:
            with Path(self.log).open("a") as file:
                print(json.dumps({"step": step, **fields}), file=file)

    def run(self, case):
        inputs = {name: array.tobytes().hex() for name, array in case.inputs.items()}
        shapes = [array.shape for array in case.inputs.values()]
        self.note("run", id=case.id, model=case.model.hex(), inputs=inputs, shapes=shapes)
        return opsweep.Outcome(right_outputs(case))


class Loading(Released):
    takes = ("open_sizes", "empty_sizes")

    def load_case(self, case):
        self.note("load", id=case.id, inferences=case.inferences)

    def unload_case(self):
        self.note("unload")


class Stateful(Loading):
    def __init__(self, bug):
        super().__init__()
        self.bug, self.seen = bug, set()

    def load_case(self, case):
        self.first = None

    def run(self, case):
        outputs = right_outputs(case)
        self.first = self.first or outputs
        match self.bug:
            case "second_run" if case.id in self.seen:
                outputs = [np.zeros_like(each) for each in outputs]
            case "stale":
                outputs = self.first
            case "never_grows":
                for output, first in zip(outputs, self.first, strict=True):
                    output.reshape(-1)[first.size :] = 0
            case "third_crashes" if case.inference == 2:
                os.abort()
            case "scratch":
                # Through the pointer, as a native runtime does.
                for array in case.inputs.values():
                    np.frombuffer(array.data, np.uint8)[0] ^= 1
            case "empty_is_flat":
                outputs = [each.reshape(-1) if each.size == 0 else each for each in outputs]
        self.seen.add(case.id)
        return opsweep.Outcome(outputs)


class Flaky(opsweep.Device):
    """Its calls follow `script`, whichever copy gets them: r is right, w wrong and c a crash."""

    def __init__(self, script, counter):
        self.script, self.counter = script, Path(counter)

    def run(self, case):
        with self.counter.open("a") as file:
            action = self.script[file.tell() % len(self.script)]
            file.write(".")
        if action == "c":
            os.abort()
        return opsweep.Outcome([each + (action == "w") for each in right_outputs(case)])


class Poisoned(opsweep.Device):
    """`victim` is wrong once it has seen all the `culprits`, or `after` other cases."""

    def __init__(self, victim, culprits="", after="0"):
        self.victim, self.culprits, self.after = victim, set(culprits.split()), int(after)
        self.seen = set()

    def run(self, case):
        is_wrong = (
            case.id == self.victim and self.culprits <= self.seen and len(self.seen) >= self.after
        )
        self.seen |= {case.id} - {self.victim}
        return opsweep.Outcome([each + is_wrong for each in right_outputs(case)])
