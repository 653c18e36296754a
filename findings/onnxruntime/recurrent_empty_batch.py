"""GRU and LSTM abort the process on an empty batch.

Kind: crash
Source: the text of GRU: Y has the shape [steps, directions, batch, hidden_size].
"""

import sys

import numpy as np
import onnx.parser
import onnxruntime as ort

model = onnx.parser.parse_model("""
    <ir_version: 10, opset_import: ["": 14]>
    main (float[3,0,2] x, float[1,3,2] w, float[1,3,1] r) => (float[3,1,0,1] y) {
        y = GRU <hidden_size = 1> (x, w, r)
    }
""")
inputs = {
    "x": np.ones((3, 0, 2), np.float32),
    "w": np.ones((1, 3, 2), np.float32),
    "r": np.ones((1, 3, 1), np.float32),
}
expected = np.zeros((3, 1, 0, 1), np.float32)
print("expected", repr(expected), flush=True)

actual = ort.InferenceSession(model.SerializeToString()).run(None, inputs)[0]
print("actual", repr(actual))
sys.exit(0 if np.array_equal(actual, expected) else 3)
