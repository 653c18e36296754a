"""Split, Convs and Concat are fused into a grouped Conv, whatever the order or the axis of the
Concat.

Kind: wrong value
Source: onnx.reference, and by hand: the Concat puts 2 * 100 before 1 * 10.
"""

import sys

import numpy as np
import onnx.parser
import openvino as ov

model = onnx.parser.parse_model("""
    <ir_version: 10, opset_import: ["": 13]>
    main (float[1,2,1,1] x) => (float[1,2,1,1] y)
    <float[1,1,1,1] a = {10}, float[1,1,1,1] b = {100}> {
        low, high = Split <axis = 1> (x)
        left = Conv (low, a)
        right = Conv (high, b)
        y = Concat <axis = 1> (right, left)
    }
""")
inputs = {"x": np.float32([1, 2]).reshape(1, 2, 1, 1)}
expected = np.float32([200, 10]).reshape(1, 2, 1, 1)
print("expected", expected, flush=True)

core = ov.Core()
core.set_property("CPU", {"EXECUTION_MODE_HINT": "ACCURACY", "INFERENCE_PRECISION_HINT": "f32"})
compiled = core.compile_model(core.read_model(model.SerializeToString()), "CPU")
actual = compiled(list(inputs.values()))[0]
print("actual", actual)
right = actual.shape == expected.shape and np.allclose(actual, expected, atol=1e-4)
sys.exit(0 if right else 3)
