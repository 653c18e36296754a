"""NonMaxSuppression drops a box whose overlap equals the threshold.

At the default threshold of 0, only one box of each class is left.

Kind: wrong shape
Source: the text of NonMaxSuppression, and onnx.reference. These boxes do not even touch.
"""

import sys

import numpy as np
import onnx.parser
import openvino as ov

model = onnx.parser.parse_model("""
    <ir_version: 10, opset_import: ["": 11]>
    main (float[1,2,4] boxes, float[1,1,2] scores) => (int64[N,3] y)
    <int64[1] most = {2}, float[1] threshold = {0}> {
        y = NonMaxSuppression (boxes, scores, most, threshold)
    }
""")
inputs = {"boxes": np.float32([[[0, 0, 1, 1], [5, 5, 6, 6]]]), "scores": np.float32([[[2, 1]]])}
expected = np.int64([[0, 0, 0], [0, 0, 1]])
print("expected", expected, flush=True)

core = ov.Core()
core.set_property("CPU", {"EXECUTION_MODE_HINT": "ACCURACY", "INFERENCE_PRECISION_HINT": "f32"})
compiled = core.compile_model(core.read_model(model.SerializeToString()), "CPU")
actual = compiled(list(inputs.values()))[0]
print("actual", actual)
right = actual.shape == expected.shape and np.allclose(actual, expected, atol=1e-4)
sys.exit(0 if right else 3)
