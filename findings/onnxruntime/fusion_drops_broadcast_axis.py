"""A fusion drops a constant of one element, and with it the axis that it adds by broadcasting.

This shows Div and Mul. The fusions of the norms and of MatMulInteger do the same.

Kind: wrong shape
Source: ONNX's rule of broadcasting. Without optimisation it agrees.
"""

import sys

import numpy as np
import onnx.parser
import onnxruntime as ort

model = onnx.parser.parse_model("""
    <ir_version: 10, opset_import: ["": 14]>
    main (float[2] a, float[2] b) => (float[1,2] y) <float[1,1] one = {1}> {
        inverse = Div (one, a)
        y = Mul (inverse, b)
    }
""")
inputs = {"a": np.float32([1, 2]), "b": np.float32([10, 10])}
expected = np.float32([[10, 5]])
print("expected", expected, flush=True)

actual = ort.InferenceSession(model.SerializeToString()).run(None, inputs)[0]
print("actual", actual)
right = actual.shape == expected.shape and np.allclose(actual, expected, atol=1e-3)
sys.exit(0 if right else 3)
