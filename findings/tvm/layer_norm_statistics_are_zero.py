"""LayerNormalization's Mean and InvStdDev are a scalar 0.

Kind: wrong value
Source: the text of LayerNormalization, and onnx.reference.
"""

import sys

import numpy as np
import onnx.parser
import tvm
from tvm import relax
from tvm.relax.frontend.onnx import from_onnx

model = onnx.parser.parse_model("""
    <ir_version: 10, opset_import: ["": 17]>
    main (float[2] x) => (float[2] y, float[1] mean) <float[2] scale = {1, 1}> {
        y, mean = LayerNormalization (x, scale)
    }
""")
inputs = {"x": np.float32([1, 5])}
expected = np.float32([3])
print("expected", expected, flush=True)

machine = relax.VirtualMachine(tvm.compile(from_onnx(model), "llvm"), tvm.cpu())
actual = machine["main"](*map(tvm.runtime.tensor, inputs.values()))[1].numpy()
print("actual", actual)
right = actual.shape == expected.shape and np.allclose(actual, expected, atol=1e-4)
sys.exit(0 if right else 3)
