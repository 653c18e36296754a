"""Gather from a tensor with an empty axis divides by zero, which ends the process.

Kind: crash
Source: the text of Gather, and onnx.reference.
"""

import sys

import numpy as np
import onnx.parser
import openvino as ov

model = onnx.parser.parse_model("""
    <ir_version: 10, opset_import: ["": 13]>
    main (float[0,3] x, int64[1] index) => (float[0,1] y) { y = Gather <axis = 1> (x, index) }
""")
inputs = {"x": np.zeros((0, 3), np.float32), "index": np.int64([1])}
expected = np.zeros((0, 1), np.float32)
print("expected", expected, flush=True)

core = ov.Core()
core.set_property("CPU", {"EXECUTION_MODE_HINT": "ACCURACY", "INFERENCE_PRECISION_HINT": "f32"})
compiled = core.compile_model(core.read_model(model.SerializeToString()), "CPU")
actual = compiled(list(inputs.values()))[0]
print("actual", actual)
right = actual.shape == expected.shape and np.allclose(actual, expected, atol=1e-4)
sys.exit(0 if right else 3)
