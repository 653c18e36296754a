"""RotaryEmbedding wants a row of the caches for each token, although positions may repeat.

Kind: refusal
Source: the text of RotaryEmbedding (the caches have max_position_id + 1 rows), and
onnx.reference.
"""

import sys

import numpy as np
import onnx.parser
import onnxruntime as ort

model = onnx.parser.parse_model("""
    <ir_version: 10, opset_import: ["": 23]>
    main (float[1,1,2,2] x) => (float[1,1,2,2] y)
    <float[1,1] cos = {1}, float[1,1] sin = {0}, int64[1,2] positions = {0, 0}> {
        y = RotaryEmbedding (x, cos, sin, positions)
    }
""")
inputs = {"x": np.float32([[[[1, 2], [3, 4]]]])}
expected = inputs["x"]
print("expected", expected, flush=True)

try:
    session = ort.InferenceSession(model.SerializeToString())
    actual = session.run(None, inputs)[0]
except Exception as error:
    if "Updating cos_cache and sin_cache" not in str(error):
        raise
    print("actual", error)
    sys.exit(3)
print("actual", actual)
right = actual.shape == expected.shape and np.allclose(actual, expected, atol=1e-4)
sys.exit(0 if right else 3)
