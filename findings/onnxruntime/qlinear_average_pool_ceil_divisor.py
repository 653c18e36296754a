"""QLinearAveragePool counts what ceil_mode adds beyond the padding in its divisor.

Kind: wrong value
Source: by hand, as the text of AveragePool has it: there is no padding, so each mean is 100.
"""

import sys

import numpy as np
import onnx.parser
import onnxruntime as ort

model = onnx.parser.parse_model("""
    <ir_version: 10, opset_import: ["": 19, "com.microsoft": 1]>
    main (uint8[1,1,3] x) => (uint8[1,1,2] y) <float scale = {1}, uint8 zero = {0}> {
        y = com.microsoft.QLinearAveragePool
            <kernel_shape = [2], strides = [2], ceil_mode = 1, count_include_pad = 1>
            (x, scale, zero, scale, zero)
    }
""")
inputs = {"x": np.uint8([[[100, 100, 100]]])}
expected = np.uint8([[[100, 100]]])
print("expected", expected, flush=True)

session = ort.InferenceSession(model.SerializeToString())
actual = session.run(None, inputs)[0]
print("actual", actual)
right = actual.shape == expected.shape and np.allclose(actual, expected, atol=1e-4)
sys.exit(0 if right else 3)
