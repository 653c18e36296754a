"""(1 / a) * b is rewritten as b / a for integers too.

Kind: wrong value
Source: by hand: 1 / 2 is 0 in integers. Without optimisation it agrees.
"""

import sys

import numpy as np
import onnx.parser
import onnxruntime as ort

model = onnx.parser.parse_model("""
    <ir_version: 10, opset_import: ["": 14]>
    main (int32[2] a, int32[2] b) => (int32[2] y) <int32 one = {1}> {
        inverse = Div (one, a)
        y = Mul (inverse, b)
    }
""")
inputs = {"a": np.int32([1, 2]), "b": np.int32([10, 10])}
expected = np.int32([10, 0])
print("expected", expected, flush=True)

actual = ort.InferenceSession(model.SerializeToString()).run(None, inputs)[0]
print("actual", actual)
right = actual.shape == expected.shape and np.allclose(actual, expected, atol=1e-3)
sys.exit(0 if right else 3)
