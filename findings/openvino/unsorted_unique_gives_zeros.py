"""Unique with sorted=0 and only its first output gives zeros after the first value.

Kind: wrong value
Source: the text of Unique, by hand: the values in the order of their first occurrence.
"""

import sys

import numpy as np
import onnx.parser
import openvino as ov

model = onnx.parser.parse_model("""
    <ir_version: 10, opset_import: ["": 11]>
    main (float[3] x) => (float[N] y) { y = Unique <sorted = 0> (x) }
""")
inputs = {"x": np.float32([3, 1, 2])}
expected = np.float32([3, 1, 2])
print("expected", expected, flush=True)

core = ov.Core()
core.set_property("CPU", {"EXECUTION_MODE_HINT": "ACCURACY", "INFERENCE_PRECISION_HINT": "f32"})
compiled = core.compile_model(core.read_model(model.SerializeToString()), "CPU")
actual = compiled(list(inputs.values()))[0]
print("actual", actual)
right = actual.shape == expected.shape and np.allclose(actual, expected, atol=1e-4)
sys.exit(0 if right else 3)
