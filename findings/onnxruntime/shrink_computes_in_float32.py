"""Shrink computes in float32, for float64 and integers too.

Kind: edge value
Source: the text of Shrink (y = x - bias), and onnx.reference.
"""

import sys

import numpy as np
import onnx.parser
import onnxruntime as ort

model = onnx.parser.parse_model("""
    <ir_version: 10, opset_import: ["": 19]>
    main (int32[1] x) => (int32[1] y) { y = Shrink (x) }
""")
inputs = {"x": np.int32([16777217])}
expected = np.int32([16777217])
print("expected", expected, flush=True)

session = ort.InferenceSession(model.SerializeToString())
actual = session.run(None, inputs)[0]
print("actual", actual)
right = actual.shape == expected.shape and np.allclose(actual, expected, rtol=0)
sys.exit(0 if right else 3)
