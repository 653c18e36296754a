"""In float64 LogSoftmax, a NaN does not reach the rest of its lane.

Kind: edge value
Source: the text of LogSoftmax, and onnx.reference.
"""

import sys

import numpy as np
import onnx.parser
import onnxruntime as ort

model = onnx.parser.parse_model("""
    <ir_version: 10, opset_import: ["": 13]>
    main (double[2] x) => (double[2] y) { y = LogSoftmax (x) }
""")
inputs = {"x": np.float64([1, np.nan])}
expected = np.float64([np.nan, np.nan])
print("expected", expected, flush=True)

session = ort.InferenceSession(model.SerializeToString())
actual = session.run(None, inputs)[0]
print("actual", actual)
right = actual.shape == expected.shape and np.allclose(actual, expected, equal_nan=True)
sys.exit(0 if right else 3)
