"""The pools leave the dilation out of SAME padding, so the output is too short.

MaxPool, AveragePool and LpPool share it.

Kind: wrong shape
Source: the text of MaxPool: with SAME padding, the output's size is ceil(input / stride).
"""

import sys

import numpy as np
import onnx.parser
import onnxruntime as ort

model = onnx.parser.parse_model("""
    <ir_version: 10, opset_import: ["": 19]>
    main (float[1,1,3] x) => (float[1,1,N] y) {
        y = MaxPool <kernel_shape = [2], dilations = [2], auto_pad = "SAME_UPPER"> (x)
    }
""")
inputs = {"x": np.float32([[[1, 2, 3]]])}
expected = np.float32([[[2, 3, 2]]])
print("expected", expected, flush=True)

session = ort.InferenceSession(model.SerializeToString())
actual = session.run(None, inputs)[0]
print("actual", actual)
right = actual.shape == expected.shape and np.allclose(actual, expected, atol=1e-4)
sys.exit(0 if right else 3)
