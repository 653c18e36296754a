"""MeanVarianceNormalization of a constant channel is NaN.

The kernel divides by the deviation without the function body's epsilon.

Kind: edge value
Source: the operator's function body, which adds 1e-9 to the deviation, and onnx.reference.
"""

import sys

import numpy as np
import onnx.parser
import onnxruntime as ort

model = onnx.parser.parse_model("""
    <ir_version: 10, opset_import: ["": 13]>
    main (float[1,1,2,2] x) => (float[1,1,2,2] y) {
        y = MeanVarianceNormalization <axes = [0, 2, 3]> (x)
    }
""")
inputs = {"x": np.ones((1, 1, 2, 2), np.float32)}
expected = np.zeros((1, 1, 2, 2), np.float32)
print("expected", expected, flush=True)

session = ort.InferenceSession(model.SerializeToString())
actual = session.run(None, inputs)[0]
print("actual", actual)
right = actual.shape == expected.shape and np.allclose(actual, expected, atol=1e-4)
sys.exit(0 if right else 3)
