"""An unsigned MatMul with no terms fails on the type of its own result.

Kind: refusal
Source: numpy.matmul, to which the text of MatMul refers: an empty sum is 0.
"""

import sys

import numpy as np
import onnx.parser
import onnxruntime as ort

model = onnx.parser.parse_model("""
    <ir_version: 10, opset_import: ["": 13]>
    main (uint32[2,0] a, uint32[0,3] b) => (uint32[2,3] y) {
        y = MatMul (a, b)
    }
""")
inputs = {"a": np.ones((2, 0), np.uint32), "b": np.ones((0, 3), np.uint32)}
expected = inputs["a"] @ inputs["b"]
print("expected", repr(expected), flush=True)

try:
    actual = ort.InferenceSession(model.SerializeToString()).run(None, inputs)[0]
except Exception as error:
    if "Tensor type mismatch" not in str(error):
        raise
    print("actual", error)
    sys.exit(3)
print("actual", repr(actual))
sys.exit(0 if np.array_equal(actual, expected) else 3)
