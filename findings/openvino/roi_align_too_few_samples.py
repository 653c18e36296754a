"""With the default sampling_ratio, RoiAlign takes too few samples in a bin of fractional size.

Kind: wrong value
Source: the text of RoiAlign, and onnx.reference. A bin 1.5 wide has ceil(1.5) samples, at 0.375
and 1.125.
"""

import sys

import numpy as np
import onnx.parser
import openvino as ov

model = onnx.parser.parse_model("""
    <ir_version: 10, opset_import: ["": 16]>
    main (float[1,1,1,3] x, float[1,4] box) => (float[1,1,1,1] y) <int64[1] image = {0}> {
        y = RoiAlign <coordinate_transformation_mode = "output_half_pixel"> (x, box, image)
    }
""")
inputs = {"x": np.float32([[[[0, 0, 8]]]]), "box": np.float32([[0, 0, 1.5, 1]])}
expected = np.float32([[[[0.5]]]])
print("expected", expected, flush=True)

core = ov.Core()
core.set_property("CPU", {"EXECUTION_MODE_HINT": "ACCURACY", "INFERENCE_PRECISION_HINT": "f32"})
compiled = core.compile_model(core.read_model(model.SerializeToString()), "CPU")
actual = compiled(list(inputs.values()))[0]
print("actual", actual)
right = actual.shape == expected.shape and np.allclose(actual, expected, atol=1e-4)
sys.exit(0 if right else 3)
