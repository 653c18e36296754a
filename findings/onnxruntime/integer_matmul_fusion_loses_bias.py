"""The fusion of MatMulInteger loses the bias if there is a scale for each row.

Kind: wrong value
Source: by hand: the sums are all 1, the rows' scales 1 and 10, and the biases 100 and 200. Without
optimisation it agrees.
"""

import sys

import numpy as np
import onnx.parser
import onnxruntime as ort

model = onnx.parser.parse_model("""
    <ir_version: 10, opset_import: ["": 14]>
    main (uint8[2,1] x, float step) => (float[2,2] y)
    <int8[1,2] w = {1, 1}, uint8 zero = {0}, int8 w_zero = {0}, float[2,1] row_steps = {1, 10},
     float[2] bias = {100, 200}> {
        sums = MatMulInteger (x, w, zero, w_zero)
        real = Cast <to = 1> (sums)
        steps = Mul (step, row_steps)
        scaled = Mul (real, steps)
        y = Add (scaled, bias)
    }
""")
inputs = {"x": np.uint8([[1], [1]]), "step": np.array(1, np.float32)}
expected = np.float32([[101, 201], [110, 210]])
print("expected", expected, flush=True)

actual = ort.InferenceSession(model.SerializeToString()).run(None, inputs)[0]
print("actual", actual)
right = actual.shape == expected.shape and np.allclose(actual, expected, atol=1e-3)
sys.exit(0 if right else 3)
