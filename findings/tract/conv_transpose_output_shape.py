"""With `output_shape`, ConvTranspose crops only the end, where the padding must be split.

Kind: wrong value
Source: the text of ConvTranspose, by hand: the whole result is [1, 12, 120, 200], and a total
padding of 2 takes one from each side.
"""

import sys
import tempfile

import numpy as np
import onnx.parser
import tract

model = onnx.parser.parse_model("""
    <ir_version: 10, opset_import: ["": 22]>
    main (float[1,1,2] x) => (float[1,1,2] y) <float[1,1,3] w = {1, 10, 100}> {
        y = ConvTranspose <output_shape = [2]> (x, w)
    }
""")
inputs = {"x": np.float32([[[1, 2]]])}
expected = np.float32([[[12, 120]]])
print("expected", expected, flush=True)

with tempfile.NamedTemporaryFile(suffix=".onnx") as file:
    onnx.save(model, file.name)
    runnable = tract.onnx().load(file.name).into_model().into_runnable()
actual = runnable.run(list(inputs.values()))[0].to_numpy()
print("actual", actual)
right = actual.shape == expected.shape and np.allclose(actual, expected, atol=1e-4)
sys.exit(0 if right else 3)
