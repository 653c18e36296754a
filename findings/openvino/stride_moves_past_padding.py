"""The stride of a padded 1x1 Conv moves into the Conv before it, and leaves the padding behind.

Kind: wrong shape
Source: onnx.reference, and by hand: every second one of the padded rows 0, 2, 4 and 6.
"""

import sys

import numpy as np
import onnx.parser
import openvino as ov

model = onnx.parser.parse_model("""
    <ir_version: 10, opset_import: ["": 14]>
    main (float[1,1,3,1] x) => (float[1,1,H,1] y)
    <float[1,1,1,1] one = {1}, float[1,1,1,1] two = {2}> {
        doubled = Conv (x, two)
        y = Conv <pads = [1, 0, 0, 0], strides = [2, 2]> (doubled, one)
    }
""")
inputs = {"x": np.float32([[[[1], [2], [3]]]])}
expected = np.float32([[[[0], [4]]]])
print("expected", expected, flush=True)

core = ov.Core()
core.set_property("CPU", {"EXECUTION_MODE_HINT": "ACCURACY", "INFERENCE_PRECISION_HINT": "f32"})
compiled = core.compile_model(core.read_model(model.SerializeToString()), "CPU")
actual = compiled(list(inputs.values()))[0]
print("actual", actual)
right = actual.shape == expected.shape and np.allclose(actual, expected, atol=1e-4)
sys.exit(0 if right else 3)
