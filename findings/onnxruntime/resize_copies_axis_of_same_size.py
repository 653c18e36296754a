"""Resize copies an axis that keeps its size, whatever its coordinates say.

Kind: wrong value
Source: the text of Resize, and onnx.reference. The crop [0, 0.5] of three elements is sampled at
0, 0.5 and 1.
"""

import sys

import numpy as np
import onnx.parser
import onnxruntime as ort

model = onnx.parser.parse_model("""
    <ir_version: 10, opset_import: ["": 19]>
    main (float[1,3] x) => (float[1,3] y)
    <float[4] roi = {0, 0, 1, 0.5}, int64[2] sizes = {1, 3}> {
        y = Resize <mode = "linear", coordinate_transformation_mode = "tf_crop_and_resize">
            (x, roi, , sizes)
    }
""")
inputs = {"x": np.float32([[10, 20, 30]])}
expected = np.float32([[10, 15, 20]])
print("expected", expected, flush=True)

session = ort.InferenceSession(model.SerializeToString())
actual = session.run(None, inputs)[0]
print("actual", actual)
right = actual.shape == expected.shape and np.allclose(actual, expected, atol=1e-4)
sys.exit(0 if right else 3)
