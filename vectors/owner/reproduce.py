# The lines above drive the stack. Those below run the failure that README.md describes.
# ruff: noqa: F821

import json
import sys
from pathlib import Path

import ml_dtypes
import numpy as np

HERE = Path(__file__).resolve().parent
FAILURE = json.loads((HERE / "failure.json").read_text(encoding="utf-8"))
OF_PLACEMENT = ("unexpected_fallback", "beyond_limits", "placement_unknown")


def read(tensor):
    """A .npy file holds a type that NumPy lacks as integers: a float as its bits."""
    array = np.load(HERE / tensor["file"])
    dtype = np.dtype(getattr(ml_dtypes, tensor["dtype"], tensor["dtype"]))
    return array.view(dtype) if "float" in tensor["dtype"] else array.astype(dtype)


def is_within(actual, expected, bound):
    if actual == expected or (actual != actual and expected != expected):
        return True
    return abs(actual.item() - expected.item()) <= bound


def complaints(inference, outputs):
    """What is wrong with the outputs of the inference that failed."""
    expected = [read(tensor) for tensor in inference["expected"]]
    types = [
        [f"{array.dtype}{list(array.shape)}" for array in each] for each in (outputs, expected)
    ]
    if types[0] != types[1]:
        return [f"the outputs are {types[0]}, and should be {types[1]}"]
    found = []
    for element in FAILURE["wrong_elements"]:
        number, index, bound = element["output"], tuple(element["index"]), element["bound"] or 0
        actual, right = outputs[number][index], expected[number][index]
        if not is_within(actual, right, bound):
            found.append(
                f"output {number} at {list(index)} is {actual}, not {right} +- {bound:.3g}"
            )
    recorded = [read(tensor).tobytes() for tensor in inference["actual"]]
    if not found and recorded == [array.tobytes() for array in outputs]:
        found.append(f"the outputs are those that were reported: {FAILURE['message']}")
    return found


def run_inferences(stack, loaded):
    found = []
    for number, inference in enumerate(FAILURE["inferences"], 1):
        inputs = {tensor["name"]: read(tensor) for tensor in inference["inputs"]}
        print(f"Inference {number}")
        for tensor in inference["expected"]:
            print("expected", tensor["name"], read(tensor), flush=True)
        outputs = stack.infer(loaded, inputs)
        for output in outputs:
            print("actual", output)
        for tensor in inference["inputs"]:
            if inputs[tensor["name"]].tobytes() != read(tensor).tobytes():
                found.append(f"the input {tensor['name']} was overwritten")
        if inference["actual"]:
            found += complaints(inference, outputs)
        found += changes_since_first_run(number, outputs)
    return found


FIRST_OUTPUTS = {}


def changes_since_first_run(number, outputs):
    data = [array.tobytes() for array in outputs]
    same = FIRST_OUTPUTS.setdefault(number, data) == data
    return [] if same else [f"inference {number} gave other outputs than in the first run"]


def main():
    """A refusal ends in the stack's own exception, and a crash in its signal."""
    np.set_printoptions(threshold=32)
    stack = Stack(**FAILURE["settings"])
    print(f"Reported on {FAILURE['device']}\nRunning on  {stack.description}", flush=True)
    for _ in range(FAILURE["repeat"]):
        loaded = stack.load((HERE / FAILURE["model"]).read_bytes())
        if FAILURE["reason"] in OF_PLACEMENT or not hasattr(stack, "infer"):
            print(stack.placement(loaded) if hasattr(stack, "placement") else loaded)
            print("Compare this placement with README.md.")
            return 2
        if found := run_inferences(stack, loaded):
            print(*(f"WRONG: {complaint}" for complaint in found), sep="\n")
            return 1
    print("The failure does not show.")
    return 0


if __name__ == "__main__":
    sys.exit(main())
