"""The stride of a 1x1 Conv moves into the Conv before it, whose SAME padding then changes.

Kind: wrong value
Source: onnx.reference, and by hand: the sums of three neighbours are 11, 111, 1110 and 1100.
"""

import sys
import tempfile

import numpy as np
import onnx.parser
import tract

model = onnx.parser.parse_model("""
    <ir_version: 10, opset_import: ["": 14]>
    main (float[1,1,4] x) => (float[1,1,2] y)
    <float[1,1,3] ones = {1, 1, 1}, float[1,1,1] two = {2}> {
        sums = Conv <auto_pad = "SAME_UPPER"> (x, ones)
        y = Conv <strides = [2]> (sums, two)
    }
""")
inputs = {"x": np.float32([[[1, 10, 100, 1000]]])}
expected = np.float32([[[22, 2220]]])
print("expected", expected, flush=True)

with tempfile.NamedTemporaryFile(suffix=".onnx") as file:
    onnx.save(model, file.name)
    runnable = tract.onnx().load(file.name).into_model().into_runnable()
actual = runnable.run(list(inputs.values()))[0].to_numpy()
print("actual", actual)
right = actual.shape == expected.shape and np.allclose(actual, expected, atol=1e-4)
sys.exit(0 if right else 3)
