"""NonMaxSuppression takes a limit of 0 boxes as no limit.

Kind: wrong shape
Source: the text of NonMaxSuppression: 0 means no output.
"""

import sys
import tempfile

import numpy as np
import onnx.parser
import tract

model = onnx.parser.parse_model("""
    <ir_version: 10, opset_import: ["": 11]>
    main (float[1,1,4] boxes, float[1,1,1] scores) => (int64[N,3] y) <int64[1] most = {0}> {
        y = NonMaxSuppression (boxes, scores, most)
    }
""")
inputs = {"boxes": np.float32([[[0, 0, 1, 1]]]), "scores": np.float32([[[0.9]]])}
expected = np.zeros((0, 3), np.int64)
print("expected", expected, flush=True)

with tempfile.NamedTemporaryFile(suffix=".onnx") as file:
    onnx.save(model, file.name)
    runnable = tract.onnx().load(file.name).into_model().into_runnable()
actual = runnable.run(list(inputs.values()))[0].to_numpy()
print("actual", actual)
right = actual.shape == expected.shape and np.allclose(actual, expected, atol=1e-4)
sys.exit(0 if right else 3)
