"""Without saturation, Cast to float8_e4m3fn gives 448 for a value just past it, and not NaN.

QuantizeLinear shares it.

Kind: edge value
Source: the table in the text of Cast, and ml_dtypes.
"""

import sys

import ml_dtypes
import numpy as np
import onnx.parser
import onnxruntime as ort

model = onnx.parser.parse_model("""
    <ir_version: 10, opset_import: ["": 21]>
    main (float[1] x) => (float[1] y) {
        narrow = Cast <to = 17, saturate = 0> (x)
        y = Cast <to = 1> (narrow)
    }
""")
inputs = {"x": np.float32([490])}
expected = inputs["x"].astype(ml_dtypes.float8_e4m3fn).astype(np.float32)
print("expected", expected, flush=True)

session = ort.InferenceSession(model.SerializeToString())
actual = session.run(None, inputs)[0]
print("actual", actual)
right = actual.shape == expected.shape and np.allclose(actual, expected, equal_nan=True)
sys.exit(0 if right else 3)
