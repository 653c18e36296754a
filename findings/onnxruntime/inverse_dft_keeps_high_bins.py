"""A one-sided inverse DFT does not drop the bins beyond dft_length / 2.

Kind: wrong value
Source: NumPy's irfft, and onnx.reference.
"""

import sys

import numpy as np
import onnx.parser
import onnxruntime as ort

model = onnx.parser.parse_model("""
    <ir_version: 10, opset_import: ["": 20]>
    main (float[1,3,2] x) => (float[1,N,1] y) <int64 length = {3}> {
        y = DFT <inverse = 1, onesided = 1> (x, length)
    }
""")
inputs = {"x": np.float32([[[1, 0], [2, 0], [6, 0]]])}
expected = np.fft.irfft([1, 2, 6], 3).reshape(1, 3, 1)
print("expected", expected, flush=True)

session = ort.InferenceSession(model.SerializeToString())
actual = session.run(None, inputs)[0]
print("actual", actual)
right = actual.shape == expected.shape and np.allclose(actual, expected, atol=1e-4)
sys.exit(0 if right else 3)
