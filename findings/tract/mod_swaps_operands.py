"""Mod with fmod=1 swaps its operands when only the dividend is broadcast.

Kind: wrong value
Source: C's fmod, as the text of Mod says, and onnx.reference.
"""

import sys
import tempfile

import numpy as np
import onnx.parser
import tract

model = onnx.parser.parse_model("""
    <ir_version: 10, opset_import: ["": 13]>
    main (float[1] a, float[2] b) => (float[2] y) { y = Mod <fmod = 1> (a, b) }
""")
inputs = {"a": np.float32([7]), "b": np.float32([3, 5])}
expected = np.float32([1, 2])
print("expected", expected, flush=True)

with tempfile.NamedTemporaryFile(suffix=".onnx") as file:
    onnx.save(model, file.name)
    runnable = tract.onnx().load(file.name).into_model().into_runnable()
actual = runnable.run(list(inputs.values()))[0].to_numpy()
print("actual", actual)
right = actual.shape == expected.shape and np.allclose(actual, expected, atol=1e-4)
sys.exit(0 if right else 3)
