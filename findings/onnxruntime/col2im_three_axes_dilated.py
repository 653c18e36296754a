"""Col2Im with three axes and a dilation puts blocks in the wrong places.

Kind: wrong value
Source: onnx.reference, and by hand: the one block's elements go to the corners of the image.
"""

import sys

import numpy as np
import onnx.parser
import onnxruntime as ort

model = onnx.parser.parse_model("""
    <ir_version: 10, opset_import: ["": 18]>
    main (float[1,4,1] x) => (float[1,1,1,2,3] y)
    <int64[3] image = {1, 2, 3}, int64[3] block = {1, 2, 2}> {
        y = Col2Im <dilations = [1, 1, 2]> (x, image, block)
    }
""")
inputs = {"x": np.float32([[[1], [2], [3], [4]]])}
expected = np.float32([[[[[1, 0, 2], [3, 0, 4]]]]])
print("expected", expected, flush=True)

session = ort.InferenceSession(model.SerializeToString())
actual = session.run(None, inputs)[0]
print("actual", actual)
right = actual.shape == expected.shape and np.allclose(actual, expected, atol=1e-4)
sys.exit(0 if right else 3)
