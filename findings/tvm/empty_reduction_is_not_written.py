"""A reduction over an empty axis leaves its result unwritten.

MatMul with an empty inner axis shares it.

Kind: edge value
Source: the text of ReduceProd (an empty set yields 1), and onnx.reference.
"""

import sys

import numpy as np
import onnx.parser
import tvm
from tvm import relax
from tvm.relax.frontend.onnx import from_onnx

model = onnx.parser.parse_model("""
    <ir_version: 10, opset_import: ["": 18]>
    main (float[8,0] x) => (float[8,1] y) <int64[1] axes = {1}> { y = ReduceProd (x, axes) }
""")
inputs = {"x": np.zeros((8, 0), np.float32)}
expected = np.ones((8, 1), np.float32)
print("expected", expected, flush=True)

machine = relax.VirtualMachine(tvm.compile(from_onnx(model), "llvm"), tvm.cpu())
actual = machine["main"](*map(tvm.runtime.tensor, inputs.values())).numpy()
print("actual", actual)
right = actual.shape == expected.shape and np.allclose(actual, expected, atol=1e-4)
sys.exit(0 if right else 3)
