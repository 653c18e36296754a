"""The fusion of Relu and Clip throws for integers, which each of the two takes alone.

Kind: refusal
Source: the texts of Relu and Clip. Without optimisation it runs.
"""

import sys

import numpy as np
import onnx.parser
import onnxruntime as ort

model = onnx.parser.parse_model("""
    <ir_version: 10, opset_import: ["": 14]>
    main (int32[3] x) => (int32[3] y) <int32 low = {-1}, int32 high = {2}> {
        rectified = Relu (x)
        y = Clip (rectified, low, high)
    }
""")
inputs = {"x": np.int32([-3, 1, 3])}
expected = np.int32([0, 1, 2])
print("expected", expected, flush=True)

try:
    actual = ort.InferenceSession(model.SerializeToString()).run(None, inputs)[0]
except Exception as error:
    if "Unexpected data type for Clip" not in str(error):
        raise
    print("actual", error)
    sys.exit(3)
print("actual", actual)
right = actual.shape == expected.shape and np.allclose(actual, expected, atol=1e-3)
sys.exit(0 if right else 3)
