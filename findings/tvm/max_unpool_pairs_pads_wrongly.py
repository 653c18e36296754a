"""MaxUnpool reads its pads as a pair for each axis, and not as all beginnings and then all ends.

Kind: wrong shape
Source: the text of MaxUnpool, and onnx.reference.
"""

import sys

import numpy as np
import onnx.parser
import tvm
from tvm import relax
from tvm.relax.frontend.onnx import from_onnx

model = onnx.parser.parse_model("""
    <ir_version: 10, opset_import: ["": 22]>
    main (float[1,1,2,2] x) => (float[1,1,H,W] y) <int64[1,1,2,2] at = {0, 2, 4, 6}> {
        y = MaxUnpool <kernel_shape = [2, 2], strides = [2, 2], pads = [1, 0, 1, 0]> (x, at)
    }
""")
inputs = {"x": np.float32([[[[1, 2], [3, 4]]]])}
expected = np.float32([[[[1, 0, 2, 0], [3, 0, 4, 0]]]])
print("expected", expected, flush=True)

machine = relax.VirtualMachine(tvm.compile(from_onnx(model), "llvm"), tvm.cpu())
actual = machine["main"](*map(tvm.runtime.tensor, inputs.values())).numpy()
print("actual", actual)
right = actual.shape == expected.shape and np.allclose(actual, expected, atol=1e-4)
sys.exit(0 if right else 3)
