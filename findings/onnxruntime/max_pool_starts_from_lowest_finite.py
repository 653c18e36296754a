"""GlobalMaxPool of -inf is the lowest finite value.

Kind: edge value
Source: the text of GlobalMaxPool: the maximum of the values.
"""

import sys

import numpy as np
import onnx.parser
import onnxruntime as ort

model = onnx.parser.parse_model("""
    <ir_version: 10, opset_import: ["": 19]>
    main (float[1,1,2] x) => (float[1,1,1] y) { y = GlobalMaxPool (x) }
""")
inputs = {"x": np.float32([[[-np.inf, -np.inf]]])}
expected = np.float32([[[-np.inf]]])
print("expected", expected, flush=True)

session = ort.InferenceSession(model.SerializeToString())
actual = session.run(None, inputs)[0]
print("actual", actual)
right = actual.shape == expected.shape and np.allclose(actual, expected, atol=1e-4)
sys.exit(0 if right else 3)
