"""Softmax between DequantizeLinear and QuantizeLinear becomes a table for single codes, so every
share is 1.

Kind: wrong value
Source: by hand: two equal values have a share of 0.5 each, which is 4 steps of 0.125.
"""

import sys
import tempfile

import numpy as np
import onnx.parser
import tract

model = onnx.parser.parse_model("""
    <ir_version: 10, opset_import: ["": 19]>
    main (uint8[1,2] x) => (uint8[1,2] y) <float scale = {0.125}, uint8 zero = {0}> {
        real = DequantizeLinear (x, scale, zero)
        shares = Softmax (real)
        y = QuantizeLinear (shares, scale, zero)
    }
""")
inputs = {"x": np.uint8([[3, 3]])}
expected = np.uint8([[4, 4]])
print("expected", expected, flush=True)

with tempfile.NamedTemporaryFile(suffix=".onnx") as file:
    onnx.save(model, file.name)
    runnable = tract.onnx().load(file.name).into_model().into_runnable()
actual = runnable.run(list(inputs.values()))[0].to_numpy()
print("actual", actual)
right = actual.shape == expected.shape and np.allclose(actual, expected, atol=1e-4)
sys.exit(0 if right else 3)
