"""Gelu is fused although only the first of its divisors is the root of 2.

Kind: wrong value
Source: onnx.reference, and by hand: erf(1 / 1000) is nearly 0, so the second result is nearly 0.5.
"""

import sys
import tempfile

import numpy as np
import onnx.parser
import tract

model = onnx.parser.parse_model("""
    <ir_version: 10, opset_import: ["": 13]>
    main (float[2] x) => (float[2] y)
    <float[2] root = {1.4142135, 1000}, float one = {1}, float half = {0.5}> {
        scaled = Div (x, root)
        error = Erf (scaled)
        gate = Add (error, one)
        gated = Mul (x, gate)
        y = Mul (gated, half)
    }
""")
inputs = {"x": np.float32([1, 1])}
expected = np.float32([0.84134, 0.50056])
print("expected", expected, flush=True)

with tempfile.NamedTemporaryFile(suffix=".onnx") as file:
    onnx.save(model, file.name)
    runnable = tract.onnx().load(file.name).into_model().into_runnable()
actual = runnable.run(list(inputs.values()))[0].to_numpy()
print("actual", actual)
right = actual.shape == expected.shape and np.allclose(actual, expected, atol=1e-4)
sys.exit(0 if right else 3)
