"""STFT with no window and no frame_length fails, where the frame is the whole signal.

Kind: refusal
Source: onnx.reference, and the text of ONNX 1.24.
"""

import sys

import numpy as np
import onnx.parser
import onnxruntime as ort

model = onnx.parser.parse_model("""
    <ir_version: 10, opset_import: ["": 17]>
    main (float[1,2,1] x) => (float[1,F,B,2] y) <int64 step = {1}> { y = STFT (x, step) }
""")
inputs = {"x": np.float32([[[1], [2]]])}
expected = np.float32([[[[3, 0], [-1, 0]]]])
print("expected", expected, flush=True)

try:
    session = ort.InferenceSession(model.SerializeToString())
    actual = session.run(None, inputs)[0]
except Exception as error:
    if "must be >= 0" not in str(error):
        raise
    print("actual", error)
    sys.exit(3)
print("actual", actual)
right = actual.shape == expected.shape and np.allclose(actual, expected, atol=1e-4)
sys.exit(0 if right else 3)
