"""Resize accepts `exclude_outside`, and computes without it.

`keep_aspect_ratio_policy` is dropped too, which gives a wrong shape.

Kind: wrong value
Source: the text of Resize, and onnx.reference. By hand, the first result has the weights 225 and
-27, over their sum.
"""

import sys

import numpy as np
import onnx.parser
import openvino as ov

model = onnx.parser.parse_model("""
    <ir_version: 10, opset_import: ["": 19]>
    main (float[2] x) => (float[4] y) <int64[1] sizes = {4}> {
        y = Resize <mode = "cubic", exclude_outside = 1> (x, , , sizes)
    }
""")
inputs = {"x": np.float32([0, 1])}
expected = np.float32([-27 / 198, 67 / 292, 225 / 292, 225 / 198])
print("expected", expected, flush=True)

core = ov.Core()
core.set_property("CPU", {"EXECUTION_MODE_HINT": "ACCURACY", "INFERENCE_PRECISION_HINT": "f32"})
compiled = core.compile_model(core.read_model(model.SerializeToString()), "CPU")
actual = compiled(list(inputs.values()))[0]
print("actual", actual)
right = actual.shape == expected.shape and np.allclose(actual, expected, atol=1e-4)
sys.exit(0 if right else 3)
