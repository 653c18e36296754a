"""Celu does not multiply its negative side by alpha.

Kind: wrong value
Source: the text of Celu: min(0, alpha * (exp(x / alpha) - 1)), and onnx.reference.
"""

import sys
import tempfile

import numpy as np
import onnx.parser
import tract

model = onnx.parser.parse_model("""
    <ir_version: 10, opset_import: ["": 12]>
    main (float[2] x) => (float[2] y) { y = Celu <alpha = 2.0> (x) }
""")
inputs = {"x": np.float32([-2, 3])}
expected = np.float32([2 * (np.exp(-1) - 1), 3])
print("expected", expected, flush=True)

with tempfile.NamedTemporaryFile(suffix=".onnx") as file:
    onnx.save(model, file.name)
    runnable = tract.onnx().load(file.name).into_model().into_runnable()
actual = runnable.run(list(inputs.values()))[0].to_numpy()
print("actual", actual)
right = actual.shape == expected.shape and np.allclose(actual, expected, atol=1e-4)
sys.exit(0 if right else 3)
