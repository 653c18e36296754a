"""Fusions take a constant of one element for a scalar, and lose the axes that it adds.

Here Max and Min become a Clamp. The fusions of Gelu, PRelu and an LSTM cell do it too.

Kind: wrong shape
Source: ONNX's rule of broadcasting, and onnx.reference.
"""

import sys

import numpy as np
import onnx.parser
import openvino as ov

model = onnx.parser.parse_model("""
    <ir_version: 10, opset_import: ["": 13]>
    main (float[2] x) => (float[1,2] y) <float[1,1] low = {-1}, float high = {1}> {
        raised = Max (x, low)
        y = Min (raised, high)
    }
""")
inputs = {"x": np.float32([-3, 3])}
expected = np.float32([[-1, 1]])
print("expected", expected, flush=True)

core = ov.Core()
core.set_property("CPU", {"EXECUTION_MODE_HINT": "ACCURACY", "INFERENCE_PRECISION_HINT": "f32"})
compiled = core.compile_model(core.read_model(model.SerializeToString()), "CPU")
actual = compiled(list(inputs.values()))[0]
print("actual", actual)
right = actual.shape == expected.shape and np.allclose(actual, expected, atol=1e-4)
sys.exit(0 if right else 3)
