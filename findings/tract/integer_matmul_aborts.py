"""An int64 MatMul aborts the process.

Kind: crash
Source: the text of MatMul, which allows int64, and onnx.reference.
"""

import sys
import tempfile

import numpy as np
import onnx.parser
import tract

model = onnx.parser.parse_model("""
    <ir_version: 10, opset_import: ["": 13]>
    main (int64[2,2] x) => (int64[2,2] y) { y = MatMul (x, x) }
""")
inputs = {"x": np.int64([[1, 2], [3, 4]])}
expected = np.int64([[7, 10], [15, 22]])
print("expected", expected, flush=True)

with tempfile.NamedTemporaryFile(suffix=".onnx") as file:
    onnx.save(model, file.name)
    runnable = tract.onnx().load(file.name).into_model().into_runnable()
actual = runnable.run(list(inputs.values()))[0].to_numpy()
print("actual", actual)
right = actual.shape == expected.shape and np.allclose(actual, expected, atol=1e-4)
sys.exit(0 if right else 3)
