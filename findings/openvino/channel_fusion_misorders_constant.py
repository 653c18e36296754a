"""A Gather that reorders channels is folded into a Conv's weights, and a constant between them
keeps its order.

Kind: wrong value
Source: onnx.reference, and by hand: (10 - 2) * 1 + (20 - 3) * 10 + (30 - 1) * 100.
"""

import sys

import numpy as np
import onnx.parser
import openvino as ov

model = onnx.parser.parse_model("""
    <ir_version: 10, opset_import: ["": 13]>
    main (float[1,3,1,1] x) => (float[1,1,1,1] y)
    <int64[3] order = {1, 2, 0}, float[1,3,1,1] mean = {10, 20, 30},
     float[1,3,1,1] w = {1, 10, 100}> {
        reordered = Gather <axis = 1> (x, order)
        centred = Sub (mean, reordered)
        y = Conv (centred, w)
    }
""")
inputs = {"x": np.float32([1, 2, 3]).reshape(1, 3, 1, 1)}
expected = np.float32([[[[3078]]]])
print("expected", expected, flush=True)

core = ov.Core()
core.set_property("CPU", {"EXECUTION_MODE_HINT": "ACCURACY", "INFERENCE_PRECISION_HINT": "f32"})
compiled = core.compile_model(core.read_model(model.SerializeToString()), "CPU")
actual = compiled(list(inputs.values()))[0]
print("actual", actual)
right = actual.shape == expected.shape and np.allclose(actual, expected, atol=1e-4)
sys.exit(0 if right else 3)
