"""LayerNormalization over two axes applies a scale of one axis along the first, and not the last.

Kind: wrong value
Source: the text of LayerNormalization (the scale broadcasts to the input), and onnx.reference.
"""

import sys

import numpy as np
import onnx.parser
import tvm
from tvm import relax
from tvm.relax.frontend.onnx import from_onnx

model = onnx.parser.parse_model("""
    <ir_version: 10, opset_import: ["": 17]>
    main (float[2,2] x) => (float[2,2] y) <float[2] scale = {1, 10}, float[2] bias = {0, 0}> {
        y = LayerNormalization <axis = 0, epsilon = 0.0> (x, scale, bias)
    }
""")
inputs = {"x": np.float32([[1, 1], [-1, -1]])}
expected = np.float32([[1, 10], [-1, -10]])
print("expected", expected, flush=True)

machine = relax.VirtualMachine(tvm.compile(from_onnx(model), "llvm"), tvm.cpu())
actual = machine["main"](*map(tvm.runtime.tensor, inputs.values())).numpy()
print("actual", actual)
right = actual.shape == expected.shape and np.allclose(actual, expected, atol=1e-4)
sys.exit(0 if right else 3)
