"""RNN, GRU and LSTM accept `activations` and `clip`, and compute without them.

LSTM's `input_forget` is dropped too.

Kind: wrong value
Source: the text of RNN, by hand: one step from a state of 0 is Relu(x * w).
"""

import sys
import tempfile

import numpy as np
import onnx.parser
import tract

model = onnx.parser.parse_model("""
    <ir_version: 10, opset_import: ["": 14]>
    main (float[1,1,1] x) => (float[1,1,1,1] y) <float[1,1,1] w = {1}> {
        y = RNN <hidden_size = 1, activations = ["Relu"]> (x, w, w)
    }
""")
inputs = {"x": np.float32([[[3]]])}
expected = np.float32([[[[3]]]])
print("expected", expected, flush=True)

with tempfile.NamedTemporaryFile(suffix=".onnx") as file:
    onnx.save(model, file.name)
    runnable = tract.onnx().load(file.name).into_model().into_runnable()
actual = runnable.run(list(inputs.values()))[0].to_numpy()
print("actual", actual)
right = actual.shape == expected.shape and np.allclose(actual, expected, atol=1e-4)
sys.exit(0 if right else 3)
