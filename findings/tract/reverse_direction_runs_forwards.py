"""RNN, GRU and LSTM run forwards when their direction is "reverse".

Kind: wrong value
Source: the text of RNN, by hand: the state sees 2 and then 1. The second half of a bidirectional
RNN gives that in tract too. onnx.reference ignores the direction.
"""

import sys
import tempfile

import numpy as np
import onnx.parser
import tract

model = onnx.parser.parse_model("""
    <ir_version: 10, opset_import: ["": 14]>
    main (float[2,1,1] x) => (float[2,1,1,1] y) <float[1,1,1] w = {1}> {
        y = RNN <hidden_size = 1, direction = "reverse"> (x, w, w)
    }
""")
inputs = {"x": np.float32([[[1]], [[2]]])}
expected = np.tanh([1 + np.tanh(2), 2]).reshape(2, 1, 1, 1)
print("expected", expected, flush=True)

with tempfile.NamedTemporaryFile(suffix=".onnx") as file:
    onnx.save(model, file.name)
    runnable = tract.onnx().load(file.name).into_model().into_runnable()
actual = runnable.run(list(inputs.values()))[0].to_numpy()
print("actual", actual)
right = actual.shape == expected.shape and np.allclose(actual, expected, atol=1e-4)
sys.exit(0 if right else 3)
