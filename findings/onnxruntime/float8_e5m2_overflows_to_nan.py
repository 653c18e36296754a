"""Without saturation, Cast to float8_e5m2 rounds past its largest value to NaN, and not to inf.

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
        narrow = Cast <to = 19, saturate = 0> (x)
        y = Cast <to = 1> (narrow)
    }
""")
inputs = {"x": np.float32([63000])}
expected = inputs["x"].astype(ml_dtypes.float8_e5m2).astype(np.float32)
print("expected", expected, flush=True)

session = ort.InferenceSession(model.SerializeToString())
actual = session.run(None, inputs)[0]
print("actual", actual)
right = actual.shape == expected.shape and np.allclose(actual, expected, atol=1e-4)
sys.exit(0 if right else 3)
