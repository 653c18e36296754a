"""Attention's qk_matmul_output gives a hidden key the lowest finite score, and not -inf.

Kind: edge value
Source: the function body of Attention, and onnx.reference.
"""

import sys

import numpy as np
import onnx.parser
import onnxruntime as ort

model = onnx.parser.parse_model("""
    <ir_version: 10, opset_import: ["": 23]>
    main (float[1,1,1,1] q, float[1,1,2,1] k) => (float[1,1,1,1] y, float[1,1,1,2] scores) {
        y, "", "", scores = Attention <is_causal = 1, qk_matmul_output_mode = 2> (q, k, k)
    }
""")
inputs = {"q": np.ones((1, 1, 1, 1), np.float32), "k": np.ones((1, 1, 2, 1), np.float32)}
expected = np.float32([[[[1, -np.inf]]]])
print("expected", expected, flush=True)

session = ort.InferenceSession(model.SerializeToString())
actual = session.run(None, inputs)[1]
print("actual", actual)
right = actual.shape == expected.shape and np.allclose(actual, expected, atol=1e-4)
sys.exit(0 if right else 3)
