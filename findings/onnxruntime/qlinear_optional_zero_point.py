"""QLinearLeakyRelu aborts without the output's zero point, which is optional.

QLinearAdd, QLinearMul and QLinearAveragePool refuse such a node.

Kind: crash
Source: its schema, where the zero points are optional and default to 0.
"""

import sys

import numpy as np
import onnx.parser
import onnxruntime as ort

model = onnx.parser.parse_model("""
    <ir_version: 10, opset_import: ["": 19, "com.microsoft": 1]>
    main (int8[2] x) => (int8[2] y) <float scale = {1}> {
        y = com.microsoft.QLinearLeakyRelu <alpha = 0.5> (x, scale, , scale)
    }
""")
inputs = {"x": np.int8([-4, 4])}
expected = np.int8([-2, 4])
print("expected", expected, flush=True)

session = ort.InferenceSession(model.SerializeToString())
actual = session.run(None, inputs)[0]
print("actual", actual)
right = actual.shape == expected.shape and np.allclose(actual, expected, atol=1e-4)
sys.exit(0 if right else 3)
