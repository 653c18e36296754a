"""Integer ReduceLogSumExp truncates each exponential, so only the largest terms count.

Kind: wrong value
Source: the operator's function body, which computes in float64. By hand: log(e + 100) is 4.63.
"""

import sys

import numpy as np
import onnx.parser
import onnxruntime as ort

model = onnx.parser.parse_model("""
    <ir_version: 10, opset_import: ["": 18]>
    main (int32[101] x) => (int32[1] y) { y = ReduceLogSumExp (x) }
""")
inputs = {"x": np.int32([1] + [0] * 100)}
expected = np.int32([4])
print("expected", expected, flush=True)

session = ort.InferenceSession(model.SerializeToString())
actual = session.run(None, inputs)[0]
print("actual", actual)
right = actual.shape == expected.shape and np.allclose(actual, expected, atol=1)
sys.exit(0 if right else 3)
