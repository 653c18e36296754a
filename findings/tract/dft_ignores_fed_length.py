"""DFT ignores a `dft_length` that is an input of the model.

Kind: wrong shape
Source: the text of DFT, and onnx.reference.
"""

import sys
import tempfile

import numpy as np
import onnx.parser
import tract

model = onnx.parser.parse_model("""
    <ir_version: 10, opset_import: ["": 17]>
    main (float[1,4,1] x, int64 length) => (float[1,N,2] y) { y = DFT (x, length) }
""")
inputs = {"x": np.float32([[[1], [2], [3], [4]]]), "length": np.array(2)}
expected = np.float32([[[3, 0], [-1, 0]]])
print("expected", expected, flush=True)

with tempfile.NamedTemporaryFile(suffix=".onnx") as file:
    onnx.save(model, file.name)
    runnable = tract.onnx().load(file.name).into_model().into_runnable()
actual = runnable.run(list(inputs.values()))[0].to_numpy()
print("actual", actual)
right = actual.shape == expected.shape and np.allclose(actual, expected, atol=1e-4)
sys.exit(0 if right else 3)
