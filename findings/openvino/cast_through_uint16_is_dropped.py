"""A Cast from int32 to uint16 and back changes nothing, where it must drop the high bits.

Kind: wrong value
Source: the text of Cast (the higher bits are discarded), and onnx.reference.
"""

import sys

import numpy as np
import onnx.parser
import openvino as ov

model = onnx.parser.parse_model("""
    <ir_version: 10, opset_import: ["": 13]>
    main (int32[2] x) => (int32[2] y) {
        narrow = Cast <to = 4> (x)
        y = Cast <to = 6> (narrow)
    }
""")
inputs = {"x": np.int32([-1, 5])}
expected = np.int32([65535, 5])
print("expected", expected, flush=True)

core = ov.Core()
core.set_property("CPU", {"EXECUTION_MODE_HINT": "ACCURACY", "INFERENCE_PRECISION_HINT": "f32"})
compiled = core.compile_model(core.read_model(model.SerializeToString()), "CPU")
actual = compiled(list(inputs.values()))[0]
print("actual", actual)
right = actual.shape == expected.shape and np.allclose(actual, expected, atol=1e-4)
sys.exit(0 if right else 3)
