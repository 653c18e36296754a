"""Pow of a negative base is NaN when its whole exponent is an input of the model.

Kind: wrong value
Source: onnx.reference, and by hand: the square of -3 is 9.
"""

import sys

import numpy as np
import onnx.parser
from iree import compiler, runtime
from iree.compiler.extras import onnx_importer

model = onnx.parser.parse_model("""
    <ir_version: 10, opset_import: ["": 15]>
    main (float[2] x, float power) => (float[2] y) { y = Pow (x, power) }
""")
inputs = {"x": np.float32([-3, 3]), "power": np.array(2, np.float32)}
expected = np.float32([9, 9])
print("expected", expected, flush=True)

info = onnx_importer.ModelInfo(onnx.shape_inference.infer_shapes(model))
module = info.create_module(context=compiler.ir.Context()).operation
onnx_importer.NodeImporter.define_function(info.main_graph, module).import_all()
flags = ["--iree-hal-target-backends=llvm-cpu", "--iree-llvmcpu-target-cpu=host"]
program = compiler.compile_str(module.get_asm(), input_type="onnx", extra_args=flags)
loaded = runtime.load_vm_flatbuffer(program, driver="local-sync")
actual = np.array(loaded.main(*inputs.values()).to_host())
print("actual", actual)
right = actual.shape == expected.shape and np.allclose(actual, expected, atol=1e-4)
sys.exit(0 if right else 3)
