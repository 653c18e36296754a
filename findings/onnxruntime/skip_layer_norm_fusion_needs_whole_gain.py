"""Add and LayerNormalization are fused though the gain broadcasts, and the model then fails.

Kind: refusal
Source: the text of LayerNormalization lets Scale broadcast. Without optimisation it runs.
"""

import sys

import numpy as np
import onnx.parser
import onnxruntime as ort

model = onnx.parser.parse_model("""
    <ir_version: 10, opset_import: ["": 17]>
    main (float[1,1,2] x, float[1,1,2] skip) => (float[1,1,2] y)
    <float[1] gain = {3}, float[1] shift = {0}> {
        total = Add (x, skip)
        y = LayerNormalization (total, gain, shift)
    }
""")
x = np.float32([[[0, 1]]])
inputs = {"x": x, "skip": x}
expected = np.float32([[[-3, 3]]])
print("expected", expected, flush=True)

try:
    actual = ort.InferenceSession(model.SerializeToString()).run(None, inputs)[0]
except Exception as error:
    if "Last dimension of gamma" not in str(error):
        raise
    print("actual", error)
    sys.exit(3)
print("actual", actual)
right = actual.shape == expected.shape and np.allclose(actual, expected, atol=1e-3)
sys.exit(0 if right else 3)
