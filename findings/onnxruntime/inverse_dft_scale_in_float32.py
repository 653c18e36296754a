"""The float64 inverse DFT holds 1 / n in float32.

Kind: edge value
Source: by hand: the inverse of [3, 0, 0] is all ones.
"""

import sys

import numpy as np
import onnx.parser
import onnxruntime as ort

model = onnx.parser.parse_model("""
    <ir_version: 10, opset_import: ["": 20]>
    main (double[1,3,2] x) => (double[1,3,2] y) { y = DFT <inverse = 1> (x) }
""")
np.set_printoptions(precision=12)
inputs = {"x": np.float64([[[3, 0], [0, 0], [0, 0]]])}
expected = np.float64([[[1, 0], [1, 0], [1, 0]]])
print("expected", expected, flush=True)

session = ort.InferenceSession(model.SerializeToString())
actual = session.run(None, inputs)[0]
print("actual", actual)
right = actual.shape == expected.shape and np.allclose(actual, expected, rtol=0, atol=1e-12)
sys.exit(0 if right else 3)
