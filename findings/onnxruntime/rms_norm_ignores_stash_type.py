"""RMSNormalization ignores stash_type, so squares overflow although float64 is asked for.

Kind: edge value
Source: the text of RMSNormalization, by hand: equal values give 1.
"""

import sys

import numpy as np
import onnx.parser
import onnxruntime as ort

model = onnx.parser.parse_model("""
    <ir_version: 10, opset_import: ["": 23]>
    main (float[2] x) => (float[2] y) <float[2] scale = {1, 1}> {
        y = RMSNormalization <stash_type = 11> (x, scale)
    }
""")
inputs = {"x": np.float32([1e20, 1e20])}
expected = np.float32([1, 1])
print("expected", expected, flush=True)

session = ort.InferenceSession(model.SerializeToString())
actual = session.run(None, inputs)[0]
print("actual", actual)
right = actual.shape == expected.shape and np.allclose(actual, expected, atol=1e-4)
sys.exit(0 if right else 3)
