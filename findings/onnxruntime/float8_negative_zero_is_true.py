"""Cast of a float8 -0 to bool is true.

Kind: edge value
Source: the text of Cast (+/-0.0 is false), and onnx.reference.
"""

import sys

import numpy as np
import onnx.parser
import onnxruntime as ort

model = onnx.parser.parse_model("""
    <ir_version: 10, opset_import: ["": 21]>
    main (float[1] x) => (bool[1] y) {
        narrow = Cast <to = 17> (x)
        y = Cast <to = 9> (narrow)
    }
""")
inputs = {"x": np.float32([-0.0])}
expected = np.array([False])
print("expected", expected, flush=True)

session = ort.InferenceSession(model.SerializeToString())
actual = session.run(None, inputs)[0]
print("actual", actual)
right = actual.shape == expected.shape and np.allclose(actual, expected, atol=1e-4)
sys.exit(0 if right else 3)
