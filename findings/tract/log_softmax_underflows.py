"""LogSoftmax is the logarithm of a Softmax that has underflowed.

Kind: edge value
Source: by hand: the result is x less log(1 + exp(-1000)), which is x.
"""

import sys
import tempfile

import numpy as np
import onnx.parser
import tract

model = onnx.parser.parse_model("""
    <ir_version: 10, opset_import: ["": 13]>
    main (double[2] x) => (double[2] y) { y = LogSoftmax (x) }
""")
inputs = {"x": np.float64([0, -1000])}
expected = np.float64([0, -1000])
print("expected", expected, flush=True)

with tempfile.NamedTemporaryFile(suffix=".onnx") as file:
    onnx.save(model, file.name)
    runnable = tract.onnx().load(file.name).into_model().into_runnable()
actual = runnable.run(list(inputs.values()))[0].to_numpy()
print("actual", actual)
right = actual.shape == expected.shape and np.allclose(actual, expected, atol=1e-4)
sys.exit(0 if right else 3)
