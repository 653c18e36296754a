"""A Split whose parts are each joined twice is fused into an upsampling, although the Concat has
another axis.

Kind: wrong shape
Source: onnx.reference, and by hand.
"""

import sys

import numpy as np
import onnx.parser
import openvino as ov

model = onnx.parser.parse_model("""
    <ir_version: 10, opset_import: ["": 13]>
    main (float[1,1,2,1] x) => (float[1,1,H,W] y) {
        a, b = Split <axis = 2> (x)
        y = Concat <axis = 3> (a, a, b, b)
    }
""")
inputs = {"x": np.float32([[[[1], [2]]]])}
expected = np.float32([[[[1, 1, 2, 2]]]])
print("expected", expected, flush=True)

core = ov.Core()
core.set_property("CPU", {"EXECUTION_MODE_HINT": "ACCURACY", "INFERENCE_PRECISION_HINT": "f32"})
compiled = core.compile_model(core.read_model(model.SerializeToString()), "CPU")
actual = compiled(list(inputs.values()))[0]
print("actual", actual)
right = actual.shape == expected.shape and np.allclose(actual, expected, atol=1e-4)
sys.exit(0 if right else 3)
