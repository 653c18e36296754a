"""At opset 20, DFT without an axis transforms axis 1, and not the last axis of the signal.

Kind: wrong value
Source: the text of DFT (the default is -2), and onnx.reference. By hand, [1, 2] gives [3, -1].
"""

import sys
import tempfile

import numpy as np
import onnx.parser
import tract

model = onnx.parser.parse_model("""
    <ir_version: 10, opset_import: ["": 20]>
    main (float[1,2,2,1] x) => (float[1,2,2,2] y) { y = DFT (x) }
""")
inputs = {"x": np.float32([1, 2, 10, 30]).reshape(1, 2, 2, 1)}
expected = np.float32([[[[3, 0], [-1, 0]], [[40, 0], [-20, 0]]]])
print("expected", expected, flush=True)

with tempfile.NamedTemporaryFile(suffix=".onnx") as file:
    onnx.save(model, file.name)
    runnable = tract.onnx().load(file.name).into_model().into_runnable()
actual = runnable.run(list(inputs.values()))[0].to_numpy()
print("actual", actual)
right = actual.shape == expected.shape and np.allclose(actual, expected, atol=1e-4)
sys.exit(0 if right else 3)
