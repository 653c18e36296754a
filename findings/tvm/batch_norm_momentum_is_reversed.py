"""In training mode, BatchNormalization gives the momentum to the batch, and not to the running
mean.

Kind: wrong value
Source: the text of BatchNormalization, and onnx.reference: 0 * 0.9 + 3 * 0.1.
"""

import sys

import numpy as np
import onnx.parser
import tvm
from tvm import relax
from tvm.relax.frontend.onnx import from_onnx

model = onnx.parser.parse_model("""
    <ir_version: 10, opset_import: ["": 15]>
    main (float[2,1] x) => (float[2,1] y, float[1] mean, float[1] variance)
    <float[1] one = {1}, float[1] zero = {0}> {
        y, mean, variance = BatchNormalization <training_mode = 1> (x, one, zero, zero, one)
    }
""")
inputs = {"x": np.float32([[1], [5]])}
expected = np.float32([0.3])
print("expected", expected, flush=True)

machine = relax.VirtualMachine(tvm.compile(from_onnx(model), "llvm"), tvm.cpu())
actual = machine["main"](*map(tvm.runtime.tensor, inputs.values()))[1].numpy()
print("actual", actual)
right = actual.shape == expected.shape and np.allclose(actual, expected, atol=1e-4)
sys.exit(0 if right else 3)
