"""A Scan whose body puts out its old state gives the new state from the second step on.

Kind: wrong value
Source: onnx.reference, and by hand: this body delays its input by one step.
"""

import sys

import numpy as np
import onnx.parser
import openvino as ov

model = onnx.parser.parse_model("""
    <ir_version: 10, opset_import: ["": 16]>
    main (float[1] first, float[3,1] x) => (float[1] last, float[3,1] y) {
        last, y = Scan (first, x) <num_scan_inputs = 1, body = delay (float[1] old, float[1] row)
            => (float[1] new, float[1] result) {
            new = Identity (row)
            result = Identity (old)
        }>
    }
""")
inputs = {"first": np.float32([9]), "x": np.float32([[1], [2], [3]])}
expected = np.float32([[9], [1], [2]])
print("expected", expected, flush=True)

core = ov.Core()
core.set_property("CPU", {"EXECUTION_MODE_HINT": "ACCURACY", "INFERENCE_PRECISION_HINT": "f32"})
compiled = core.compile_model(core.read_model(model.SerializeToString()), "CPU")
actual = compiled(list(inputs.values()))[1]
print("actual", actual)
right = actual.shape == expected.shape and np.allclose(actual, expected, atol=1e-4)
sys.exit(0 if right else 3)
