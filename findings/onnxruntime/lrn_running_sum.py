"""LRN keeps a running sum, so one large channel spoils those beyond its window.

Kind: edge value
Source: the text of LRN, by hand: the last channel is 1 / (1 + 2) ** 1.
"""

import sys

import numpy as np
import onnx.parser
import onnxruntime as ort

model = onnx.parser.parse_model("""
    <ir_version: 10, opset_import: ["": 19]>
    main (float[1,5,1,1] x) => (float[1,5,1,1] y) {
        y = LRN <size = 3, alpha = 3.0, beta = 1.0, bias = 1.0> (x)
    }
""")
inputs = {"x": np.float32([1e5, 1, 1, 1, 1]).reshape(1, 5, 1, 1)}
expected = np.float32([1e-5, 1e-10, 1 / 4, 1 / 4, 1 / 3]).reshape(1, 5, 1, 1)
print("expected", expected, flush=True)

session = ort.InferenceSession(model.SerializeToString())
actual = session.run(None, inputs)[0]
print("actual", actual)
right = actual.shape == expected.shape and np.allclose(actual, expected, atol=1e-4)
sys.exit(0 if right else 3)
