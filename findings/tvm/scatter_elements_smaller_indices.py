"""ScatterElements writes to the wrong places when the indices are smaller than the data on an
inner axis.

Kind: wrong value
Source: the text of ScatterElements, and onnx.reference: update [0, j, 0] goes to [0, j, 0].
"""

import sys

import numpy as np
import onnx.parser
import tvm
from tvm import relax
from tvm.relax.frontend.onnx import from_onnx

model = onnx.parser.parse_model("""
    <ir_version: 10, opset_import: ["": 18]>
    main (float[1,2,2] x, float[1,2,1] updates) => (float[1,2,2] y) <int64[1,2,1] at = {0, 0}> {
        y = ScatterElements (x, at, updates)
    }
""")
inputs = {"x": np.zeros((1, 2, 2), np.float32), "updates": np.float32([[[1], [2]]])}
expected = np.float32([[[1, 0], [2, 0]]])
print("expected", expected, flush=True)

machine = relax.VirtualMachine(tvm.compile(from_onnx(model), "llvm"), tvm.cpu())
actual = machine["main"](*map(tvm.runtime.tensor, inputs.values())).numpy()
print("actual", actual)
right = actual.shape == expected.shape and np.allclose(actual, expected, atol=1e-4)
sys.exit(0 if right else 3)
