"""GlobalLpPool takes the mean of the powers, where a norm takes their sum.

Kind: wrong value
Source: the text of GlobalLpPool, by hand: the 2-norm of [3, 4] is 5.
"""

import sys
import tempfile

import numpy as np
import onnx.parser
import tract

model = onnx.parser.parse_model("""
    <ir_version: 10, opset_import: ["": 22]>
    main (float[1,1,2] x) => (float[1,1,1] y) { y = GlobalLpPool (x) }
""")
inputs = {"x": np.float32([[[3, 4]]])}
expected = np.float32([[[5]]])
print("expected", expected, flush=True)

with tempfile.NamedTemporaryFile(suffix=".onnx") as file:
    onnx.save(model, file.name)
    runnable = tract.onnx().load(file.name).into_model().into_runnable()
actual = runnable.run(list(inputs.values()))[0].to_numpy()
print("actual", actual)
right = actual.shape == expected.shape and np.allclose(actual, expected, atol=1e-4)
sys.exit(0 if right else 3)
