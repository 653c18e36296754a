"""With an even size, LRN leaves the last channel out of its window.

Kind: wrong value
Source: the text of LRN, by hand: the window of channel c ends at c + ceil((size - 1) / 2), so the
first result is 1 / (1 + 1 + 4).
"""

import sys

import numpy as np
import onnx.parser
import openvino as ov

model = onnx.parser.parse_model("""
    <ir_version: 10, opset_import: ["": 13]>
    main (float[1,2,1,1] x) => (float[1,2,1,1] y) {
        y = LRN <size = 2, alpha = 2.0, beta = 1.0, bias = 1.0> (x)
    }
""")
inputs = {"x": np.float32([1, 2]).reshape(1, 2, 1, 1)}
expected = np.float32([1 / 6, 2 / 5]).reshape(1, 2, 1, 1)
print("expected", expected, flush=True)

core = ov.Core()
core.set_property("CPU", {"EXECUTION_MODE_HINT": "ACCURACY", "INFERENCE_PRECISION_HINT": "f32"})
compiled = core.compile_model(core.read_model(model.SerializeToString()), "CPU")
actual = compiled(list(inputs.values()))[0]
print("actual", actual)
right = actual.shape == expected.shape and np.allclose(actual, expected, atol=1e-4)
sys.exit(0 if right else 3)
