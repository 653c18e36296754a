"""Transposes are moved past a Pad or a Resize as if it had no `axes`, and the model then fails.

Kind: refusal
Source: the text of Pad. Without optimisation it runs.
"""

import sys

import numpy as np
import onnx.parser
import onnxruntime as ort

model = onnx.parser.parse_model("""
    <ir_version: 10, opset_import: ["": 18]>
    main (float[1,2,1] x) => (float[1,3,1] y) <int64[2] pads = {1, 0}, int64[1] axes = {2}> {
        turned = Transpose <perm = [0, 2, 1]> (x)
        padded = Pad (turned, pads, "", axes)
        y = Transpose <perm = [0, 2, 1]> (padded)
    }
""")
inputs = {"x": np.float32([[[1], [2]]])}
expected = np.float32([[[0], [1], [2]]])
print("expected", expected, flush=True)

try:
    actual = ort.InferenceSession(model.SerializeToString()).run(None, inputs)[0]
except Exception as error:
    if "out of data bounds" not in str(error):
        raise
    print("actual", error)
    sys.exit(3)
print("actual", actual)
right = actual.shape == expected.shape and np.allclose(actual, expected, atol=1e-3)
sys.exit(0 if right else 3)
