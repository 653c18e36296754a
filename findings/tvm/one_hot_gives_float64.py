"""OneHot of float32 values gives float64.

Kind: wrong shape
Source: the text of OneHot (the output has the type of the values), and onnx.reference.
"""

import sys

import numpy as np
import onnx.parser
import tvm
from tvm import relax
from tvm.relax.frontend.onnx import from_onnx

model = onnx.parser.parse_model("""
    <ir_version: 10, opset_import: ["": 11]>
    main (int64[1] x) => (float[1,2] y) <int64 depth = {2}, float[2] values = {0, 1}> {
        y = OneHot (x, depth, values)
    }
""")
inputs = {"x": np.int64([1])}
expected = np.float32([[0, 1]])
print("expected", expected.dtype, flush=True)

machine = relax.VirtualMachine(tvm.compile(from_onnx(model), "llvm"), tvm.cpu())
actual = machine["main"](*map(tvm.runtime.tensor, inputs.values())).numpy()
print("actual", actual.dtype)
right = actual.dtype == expected.dtype and np.allclose(actual, expected, atol=1e-4)
sys.exit(0 if right else 3)
