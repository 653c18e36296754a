"""Attention refuses a mask that is shorter than the keys, which opset 24 pads.

Kind: refusal
Source: the text of Attention at opset 24, and onnx.reference.
"""

import sys

import numpy as np
import onnx.parser
import onnxruntime as ort

model = onnx.parser.parse_model("""
    <ir_version: 10, opset_import: ["": 24]>
    main (float[1,1,1,1] q, float[1,1,3,1] k, float[1,2] mask) => (float[1,1,1,1] y) {
        y = Attention (q, k, k, mask)
    }
""")
inputs = {
    "q": np.zeros((1, 1, 1, 1), np.float32),
    "k": np.float32([[[[1], [2], [30]]]]),
    "mask": np.float32([[0, 0]]),
}
expected = np.float32([[[[1.5]]]])
print("expected", expected, flush=True)

try:
    session = ort.InferenceSession(model.SerializeToString())
    actual = session.run(None, inputs)[0]
except Exception as error:
    if "inconsistent total_sequence_length" not in str(error):
        raise
    print("actual", error)
    sys.exit(3)
print("actual", actual)
right = actual.shape == expected.shape and np.allclose(actual, expected, atol=1e-4)
sys.exit(0 if right else 3)
