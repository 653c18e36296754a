"""FusedMatMul does not apply transA when B is a vector.

The optimiser writes that node for a Transpose before a MatMul, so standard models meet it too.

Kind: wrong value
Source: its schema, and NumPy.
"""

import sys

import numpy as np
import onnx.parser
import onnxruntime as ort

model = onnx.parser.parse_model("""
    <ir_version: 10, opset_import: ["": 19, "com.microsoft": 1]>
    main (float[2,2] a, float[2] b) => (float[2] y) {
        y = com.microsoft.FusedMatMul <transA = 1> (a, b)
    }
""")
inputs = {"a": np.float32([[1, 2], [3, 4]]), "b": np.float32([1, 10])}
expected = inputs["a"].T @ inputs["b"]
print("expected", expected, flush=True)

session = ort.InferenceSession(model.SerializeToString())
actual = session.run(None, inputs)[0]
print("actual", actual)
right = actual.shape == expected.shape and np.allclose(actual, expected, atol=1e-4)
sys.exit(0 if right else 3)
