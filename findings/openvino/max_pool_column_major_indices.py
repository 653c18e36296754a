"""With storage_order=1, MaxPool transposes the tensor of indices, and does not renumber them.

Kind: wrong value
Source: the text of MaxPool, by hand: in column-major order, row 0 of column 1 has the index 2.
"""

import sys

import numpy as np
import onnx.parser
import openvino as ov

model = onnx.parser.parse_model("""
    <ir_version: 10, opset_import: ["": 12]>
    main (float[1,1,2,2] x) => (float[1,1,1,1] y, int64[1,1,1,1] places) {
        y, places = MaxPool <kernel_shape = [2, 2], storage_order = 1> (x)
    }
""")
inputs = {"x": np.float32([[[[1, 9], [2, 3]]]])}
expected = np.int64([[[[2]]]])
print("expected", expected, flush=True)

core = ov.Core()
core.set_property("CPU", {"EXECUTION_MODE_HINT": "ACCURACY", "INFERENCE_PRECISION_HINT": "f32"})
compiled = core.compile_model(core.read_model(model.SerializeToString()), "CPU")
actual = compiled(list(inputs.values()))[1]
print("actual", actual)
right = actual.shape == expected.shape and np.allclose(actual, expected, atol=1e-4)
sys.exit(0 if right else 3)
