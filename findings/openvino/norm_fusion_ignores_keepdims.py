"""A normalisation that is spelled out is fused although its means drop their axis, and so
broadcast along the other.

Kind: wrong value
Source: onnx.reference, and NumPy on the same steps.
"""

import sys

import numpy as np
import onnx.parser
import openvino as ov

model = onnx.parser.parse_model("""
    <ir_version: 10, opset_import: ["": 13]>
    main (float[2,2] x) => (float[2,2] y) <float two = {2}, float epsilon = {1}> {
        mean = ReduceMean <axes = [-1], keepdims = 0> (x)
        centred = Sub (x, mean)
        squares = Pow (centred, two)
        variance = ReduceMean <axes = [-1], keepdims = 0> (squares)
        padded = Add (variance, epsilon)
        deviation = Sqrt (padded)
        y = Div (centred, deviation)
    }
""")
x = np.float32([[1, 3], [10, 20]])
centred = x - x.mean(-1)
inputs = {"x": x}
expected = centred / np.sqrt((centred**2).mean(-1) + 1)
print("expected", expected, flush=True)

core = ov.Core()
core.set_property("CPU", {"EXECUTION_MODE_HINT": "ACCURACY", "INFERENCE_PRECISION_HINT": "f32"})
compiled = core.compile_model(core.read_model(model.SerializeToString()), "CPU")
actual = compiled(list(inputs.values()))[0]
print("actual", actual)
right = actual.shape == expected.shape and np.allclose(actual, expected, atol=1e-4)
sys.exit(0 if right else 3)
