"""Attention refuses a mask that broadcasts over the queries, as an encoder's padding mask does.

Kind: refusal
Source: the text of Attention (the mask is broadcastable), and onnx.reference.
"""

import sys

import numpy as np
import onnx.parser
import onnxruntime as ort

model = onnx.parser.parse_model("""
    <ir_version: 10, opset_import: ["": 23]>
    main (float[1,1,2,1] x, float[1,2] mask) => (float[1,1,2,1] y) { y = Attention (x, x, x, mask) }
""")
inputs = {"x": np.ones((1, 1, 2, 1), np.float32), "mask": np.float32([[0, -1]])}
expected = np.ones((1, 1, 2, 1), np.float32)
print("expected", expected, flush=True)

try:
    session = ort.InferenceSession(model.SerializeToString())
    actual = session.run(None, inputs)[0]
except Exception as error:
    if "inconsistent q_sequence_length" not in str(error):
        raise
    print("actual", error)
    sys.exit(3)
print("actual", actual)
right = actual.shape == expected.shape and np.allclose(actual, expected, atol=1e-4)
sys.exit(0 if right else 3)
