"""LayerNormalization's Mean of a lane with an infinity is NaN.

Kind: edge value
Source: the text of LayerNormalization (Mean is a ReduceMean), and onnx.reference.
"""

import sys

import numpy as np
import onnx.parser
import onnxruntime as ort

model = onnx.parser.parse_model("""
    <ir_version: 10, opset_import: ["": 17]>
    main (float[3] x) => (float[3] y, float[1] mean) <float[3] scale = {1, 1, 1}> {
        y, mean = LayerNormalization (x, scale)
    }
""")
inputs = {"x": np.float32([1, -np.inf, 2])}
expected = np.float32([-np.inf])
print("expected", expected, flush=True)

session = ort.InferenceSession(model.SerializeToString())
actual = session.run(None, inputs)[1]
print("actual", actual)
right = actual.shape == expected.shape and np.allclose(actual, expected, atol=1e-4)
sys.exit(0 if right else 3)
