"""A rotary embedding that is spelled out is fused although its sines broadcast along the last
axis.

Kind: wrong value
Source: onnx.reference, and by hand: the cosines are 0, so each pair (a, b) becomes (-b, a) times
its row's sine.
"""

import sys

import numpy as np
import onnx.parser
import openvino as ov

model = onnx.parser.parse_model("""
    <ir_version: 10, opset_import: ["": 13]>
    main (float[1,1,2,2] x) => (float[1,1,2,2] y)
    <int64[1] zero = {0}, int64[1] one = {1}, int64[1] two = {2}, int64[1] axis = {-1},
     float[2,2] cosines = {0, 0, 0, 0}, float[2,1] sines = {2, 10}> {
        low = Slice (x, zero, one, axis)
        high = Slice (x, one, two, axis)
        negated = Neg (high)
        turned = Concat <axis = -1> (negated, low)
        straight = Mul (x, cosines)
        across = Mul (turned, sines)
        y = Add (straight, across)
    }
""")
inputs = {"x": np.float32([[[[1, 2], [3, 4]]]])}
expected = np.float32([[[[-4, 2], [-40, 30]]]])
print("expected", expected, flush=True)

core = ov.Core()
core.set_property("CPU", {"EXECUTION_MODE_HINT": "ACCURACY", "INFERENCE_PRECISION_HINT": "f32"})
compiled = core.compile_model(core.read_model(model.SerializeToString()), "CPU")
actual = compiled(list(inputs.values()))[0]
print("actual", actual)
right = actual.shape == expected.shape and np.allclose(actual, expected, atol=1e-4)
sys.exit(0 if right else 3)
