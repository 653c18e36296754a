"""TopK does not order equal values by their index.

Kind: wrong value
Source: the text of TopK (the element with the lower index appears first), and onnx.reference.
"""

import sys

import numpy as np
import onnx.parser
import openvino as ov

model = onnx.parser.parse_model("""
    <ir_version: 10, opset_import: ["": 11]>
    main (float[1,40] x) => (float[1,10] y, int64[1,10] places) <int64[1] k = {10}> {
        y, places = TopK (x, k)
    }
""")
inputs = {"x": np.ones((1, 40), np.float32)}
expected = np.arange(10)[None]
print("expected", expected, flush=True)

core = ov.Core()
core.set_property("CPU", {"EXECUTION_MODE_HINT": "ACCURACY", "INFERENCE_PRECISION_HINT": "f32"})
compiled = core.compile_model(core.read_model(model.SerializeToString()), "CPU")
actual = compiled(list(inputs.values()))[1]
print("actual", actual)
right = actual.shape == expected.shape and np.allclose(actual, expected, atol=1e-4)
sys.exit(0 if right else 3)
