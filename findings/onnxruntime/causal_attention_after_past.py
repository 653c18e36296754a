"""In causal Attention, a single query after a past sees all the new keys, and not only the first.

Kind: wrong value
Source: the text of Attention, and onnx.reference. Equal scores give the mean of the visible
values, 1 and 2.
"""

import sys

import numpy as np
import onnx.parser
import onnxruntime as ort

model = onnx.parser.parse_model("""
    <ir_version: 10, opset_import: ["": 23]>
    main (float[1,1,1,1] q, float[1,1,2,1] k, float[1,1,2,1] v,
          float[1,1,1,1] past_k, float[1,1,1,1] past_v)
        => (float[1,1,1,1] y, float[1,1,3,1] keys, float[1,1,3,1] values) {
        y, keys, values = Attention <is_causal = 1> (q, k, v, , past_k, past_v)
    }
""")
values = {"q": [0], "k": [0, 0], "v": [2, 30], "past_k": [0], "past_v": [1]}
inputs = {name: np.float32(data).reshape(1, 1, -1, 1) for name, data in values.items()}
expected = np.float32([[[[1.5]]]])
print("expected", expected, flush=True)

session = ort.InferenceSession(model.SerializeToString())
actual = session.run(None, inputs)[0]
print("actual", actual)
right = actual.shape == expected.shape and np.allclose(actual, expected, atol=1e-4)
sys.exit(0 if right else 3)
