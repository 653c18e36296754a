"""Cubic GridSample with border padding clamps both coordinates of a point when only one is outside
the image.

Kind: wrong value
Source: onnx.reference, and by hand: the rows are equal, so the second coordinate cannot matter.
"""

import sys
import tempfile

import numpy as np
import onnx.parser
import tract

model = onnx.parser.parse_model("""
    <ir_version: 10, opset_import: ["": 22]>
    main (float[1,1,2,2] x, float[1,1,2,2] grid) => (float[1,1,1,2] y) {
        y = GridSample <mode = "cubic", padding_mode = "border"> (x, grid)
    }
""")
inputs = {"x": np.float32([[[[0, 32], [0, 32]]]]), "grid": np.float32([[[[-1, 0], [-1, 2]]]])}
expected = np.float32([[[[-3, -3]]]])
print("expected", expected, flush=True)

with tempfile.NamedTemporaryFile(suffix=".onnx") as file:
    onnx.save(model, file.name)
    runnable = tract.onnx().load(file.name).into_model().into_runnable()
actual = runnable.run(list(inputs.values()))[0].to_numpy()
print("actual", actual)
right = actual.shape == expected.shape and np.allclose(actual, expected, atol=1e-4)
sys.exit(0 if right else 3)
