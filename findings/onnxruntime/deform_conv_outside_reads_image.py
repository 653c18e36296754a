"""DeformConv gives NaN for a point far outside an image that holds an infinity.

Kind: edge value
Source: the text of DeformConv (points outside give zero), and onnx.reference.
"""

import sys

import numpy as np
import onnx.parser
import onnxruntime as ort

model = onnx.parser.parse_model("""
    <ir_version: 10, opset_import: ["": 19]>
    main (float[1,1,2,2] x, float[1,2,2,2] offset) => (float[1,1,2,2] y) <float[1,1,1,1] w = {1}> {
        y = DeformConv (x, w, offset)
    }
""")
inputs = {
    "x": np.full((1, 1, 2, 2), np.inf, np.float32),
    "offset": np.full((1, 2, 2, 2), 10, np.float32),
}
expected = np.zeros((1, 1, 2, 2), np.float32)
print("expected", expected, flush=True)

session = ort.InferenceSession(model.SerializeToString())
actual = session.run(None, inputs)[0]
print("actual", actual)
right = actual.shape == expected.shape and np.allclose(actual, expected, atol=1e-4)
sys.exit(0 if right else 3)
