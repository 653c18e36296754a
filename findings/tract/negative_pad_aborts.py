"""Pad aborts the process on a negative pad.

Kind: crash
Source: the text of Pad: a negative pad removes elements.
"""

import sys
import tempfile

import numpy as np
import onnx.parser
import tract

model = onnx.parser.parse_model("""
    <ir_version: 10, opset_import: ["": 13]>
    main (float[3] x) => (float[2] y) <int64[2] pads = {-1, 0}> { y = Pad (x, pads) }
""")
inputs = {"x": np.float32([1, 2, 3])}
expected = np.float32([2, 3])
print("expected", expected, flush=True)

with tempfile.NamedTemporaryFile(suffix=".onnx") as file:
    onnx.save(model, file.name)
    runnable = tract.onnx().load(file.name).into_model().into_runnable()
actual = runnable.run(list(inputs.values()))[0].to_numpy()
print("actual", actual)
right = actual.shape == expected.shape and np.allclose(actual, expected, atol=1e-4)
sys.exit(0 if right else 3)
