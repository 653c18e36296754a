"""A Pad is fused into a ConvTranspose as if its stride were 1.

Kind: wrong shape
Source: onnx.reference, and by hand: the padded input is [0, 1, 0], so the kernel lands in the
middle.
"""

import sys

import numpy as np
import onnx.parser
import openvino as ov

model = onnx.parser.parse_model("""
    <ir_version: 10, opset_import: ["": 13]>
    main (float[1,1,1] x) => (float[1,1,W] y)
    <int64[6] pads = {0, 0, 1, 0, 0, 1}, float[1,1,3] w = {1, 2, 3}> {
        padded = Pad (x, pads)
        y = ConvTranspose <pads = [1, 1], strides = [2]> (padded, w)
    }
""")
inputs = {"x": np.float32([[[1]]])}
expected = np.float32([[[0, 1, 2, 3, 0]]])
print("expected", expected, flush=True)

core = ov.Core()
core.set_property("CPU", {"EXECUTION_MODE_HINT": "ACCURACY", "INFERENCE_PRECISION_HINT": "f32"})
compiled = core.compile_model(core.read_model(model.SerializeToString()), "CPU")
actual = compiled(list(inputs.values()))[0]
print("actual", actual)
right = actual.shape == expected.shape and np.allclose(actual, expected, atol=1e-4)
sys.exit(0 if right else 3)
