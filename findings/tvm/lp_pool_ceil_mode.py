"""With ceil_mode, LpPool scales a window that the end cuts short up to a whole one.

Kind: wrong value
Source: the text of LpPool, by hand: the 1-norm of [3] is 3. ONNX Runtime gives that, and
onnx.reference has the same fault.
"""

import sys

import numpy as np
import onnx.parser
import tvm
from tvm import relax
from tvm.relax.frontend.onnx import from_onnx

model = onnx.parser.parse_model("""
    <ir_version: 10, opset_import: ["": 18]>
    main (float[1,1,3] x) => (float[1,1,2] y) {
        y = LpPool <p = 1, kernel_shape = [2], strides = [2], ceil_mode = 1> (x)
    }
""")
inputs = {"x": np.float32([[[1, 2, 3]]])}
expected = np.float32([[[3, 3]]])
print("expected", expected, flush=True)

machine = relax.VirtualMachine(tvm.compile(from_onnx(model), "llvm"), tvm.cpu())
actual = machine["main"](*map(tvm.runtime.tensor, inputs.values())).numpy()
print("actual", actual)
right = actual.shape == expected.shape and np.allclose(actual, expected, atol=1e-4)
sys.exit(0 if right else 3)
