"""A norm that subtracts x from its mean is fused as one that subtracts the mean from x.

Kind: wrong value
Source: by hand: the first row is (3 - [1, 5]) / 2. Without optimisation it agrees.
"""

import sys

import numpy as np
import onnx.parser
import onnxruntime as ort

model = onnx.parser.parse_model("""
    <ir_version: 10, opset_import: ["": 15]>
    main (float[2,2] x) => (float[2,2] y)
    <float power = {2}, float tiny = {1e-9}, float[2] gain = {1, 1}, float[2] shift = {0, 0}> {
        mean = ReduceMean <axes = [-1], keepdims = 1> (x)
        centred = Sub (mean, x)
        powers = Pow (centred, power)
        variance = ReduceMean <axes = [-1], keepdims = 1> (powers)
        padded = Add (variance, tiny)
        deviation = Sqrt (padded)
        normalised = Div (centred, deviation)
        scaled = Mul (normalised, gain)
        y = Add (scaled, shift)
    }
""")
inputs = {"x": np.float32([[1, 5], [0, 8]])}
expected = np.float32([[1, -1], [1, -1]])
print("expected", expected, flush=True)

actual = ort.InferenceSession(model.SerializeToString()).run(None, inputs)[0]
print("actual", actual)
right = actual.shape == expected.shape and np.allclose(actual, expected, atol=1e-3)
sys.exit(0 if right else 3)
