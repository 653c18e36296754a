"""In float16, InstanceNormalization of an empty image ends in a segmentation fault.

Kind: crash
Source: the text of InstanceNormalization: the output has the input's shape.
"""

import sys

import numpy as np
import onnx.parser
import onnxruntime as ort

model = onnx.parser.parse_model("""
    <ir_version: 10, opset_import: ["": 22]>
    main (float16[2,3,4,0] x, float16[3] s, float16[3] b) => (float16[2,3,4,0] y) {
        y = InstanceNormalization (x, s, b)
    }
""")
inputs = {
    "x": np.ones((2, 3, 4, 0), np.float16),
    "s": np.ones(3, np.float16),
    "b": np.ones(3, np.float16),
}
expected = inputs["x"]
print("expected", repr(expected), flush=True)

actual = ort.InferenceSession(model.SerializeToString()).run(None, inputs)[0]
print("actual", repr(actual))
sys.exit(0 if np.array_equal(actual, expected) else 3)
