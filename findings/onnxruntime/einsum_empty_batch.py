"""Einsum divides by zero for an empty batch, which ends the process.

Kind: crash
Source: the text of Einsum, and numpy.einsum.
"""

import sys

import numpy as np
import onnx.parser
import onnxruntime as ort

model = onnx.parser.parse_model("""
    <ir_version: 10, opset_import: ["": 14]>
    main (float[0,2,3,4] q, float[0,2,5,4] k) => (float[0,2,3,5] y) {
        y = Einsum <equation = "bhqd,bhkd->bhqk"> (q, k)
    }
""")
inputs = {"q": np.ones((0, 2, 3, 4), np.float32), "k": np.ones((0, 2, 5, 4), np.float32)}
expected = np.einsum("bhqd,bhkd->bhqk", *inputs.values())
print("expected", repr(expected), flush=True)

actual = ort.InferenceSession(model.SerializeToString()).run(None, inputs)[0]
print("actual", repr(actual))
sys.exit(0 if np.array_equal(actual, expected) else 3)
