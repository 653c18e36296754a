"""QLinearSoftmax rounds the reciprocal of its output's scale down to a whole number.

Kind: edge value
Source: its schema, by hand: a share of 1 at a scale of 1 / 255 is the code 255.
"""

import sys

import numpy as np
import onnx.parser
import onnxruntime as ort

model = onnx.parser.parse_model("""
    <ir_version: 10, opset_import: ["": 19, "com.microsoft": 1]>
    main (uint8[1,1] x) => (uint8[1,1] y)
    <float x_scale = {1}, float y_scale = {0.003921569}, uint8 zero = {0}> {
        y = com.microsoft.QLinearSoftmax <opset = 13> (x, x_scale, zero, y_scale, zero)
    }
""")
inputs = {"x": np.uint8([[7]])}
expected = np.uint8([[255]])
print("expected", expected, flush=True)

session = ort.InferenceSession(model.SerializeToString())
actual = session.run(None, inputs)[0]
print("actual", actual)
right = actual.shape == expected.shape and np.allclose(actual, expected, atol=1e-4)
sys.exit(0 if right else 3)
