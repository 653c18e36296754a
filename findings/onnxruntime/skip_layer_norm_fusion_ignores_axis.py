"""Add and LayerNormalization are fused into a kernel that norms only the last axis.

Kind: wrong value
Source: the text of LayerNormalization, by hand: [0, 0, 2, 2] has mean 1 and deviation 1. Without
optimisation it agrees.
"""

import sys

import numpy as np
import onnx.parser
import onnxruntime as ort

model = onnx.parser.parse_model("""
    <ir_version: 10, opset_import: ["": 17]>
    main (float[1,2,2] x, float[1,2,2] skip) => (float[1,2,2] y)
    <float[2] gain = {1, 1}, float[2] shift = {0, 0}> {
        total = Add (x, skip)
        y = LayerNormalization <axis = 1> (total, gain, shift)
    }
""")
x = np.float32([[[0, 0], [1, 1]]])
inputs = {"x": x, "skip": x}
expected = np.float32([[[-1, -1], [1, 1]]])
print("expected", expected, flush=True)

actual = ort.InferenceSession(model.SerializeToString()).run(None, inputs)[0]
print("actual", actual)
right = actual.shape == expected.shape and np.allclose(actual, expected, atol=1e-3)
sys.exit(0 if right else 3)
