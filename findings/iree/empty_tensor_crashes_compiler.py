"""iree-compile dies by a signal on a Reshape of an empty tensor.

Empty tensors kill it in DepthToSpace, SpaceToDepth, Einsum, GroupNormalization and LRN too.

Kind: crash
Source: the text of Reshape, and onnx.reference.
"""

import sys

import numpy as np
import onnx.parser
from iree import compiler, runtime
from iree.compiler.extras import onnx_importer

model = onnx.parser.parse_model("""
    <ir_version: 10, opset_import: ["": 21]>
    main (float[0,3,4] x) => (float[0,4] y) <int64[2] shape = {-1, 4}> { y = Reshape (x, shape) }
""")
inputs = {"x": np.zeros((0, 3, 4), np.float32)}
expected = np.zeros((0, 4), np.float32)
print("expected", expected, flush=True)

try:
    info = onnx_importer.ModelInfo(onnx.shape_inference.infer_shapes(model))
    module = info.create_module(context=compiler.ir.Context()).operation
    onnx_importer.NodeImporter.define_function(info.main_graph, module).import_all()
    flags = ["--iree-hal-target-backends=llvm-cpu", "--iree-llvmcpu-target-cpu=host"]
    program = compiler.compile_str(module.get_asm(), input_type="onnx", extra_args=flags)
    loaded = runtime.load_vm_flatbuffer(program, driver="local-sync")
    actual = np.array(loaded.main(*inputs.values()).to_host())
except Exception as error:
    if "Error code: -" not in str(error):
        raise
    print("actual", error)
    sys.exit(3)
print("actual", actual)
right = actual.shape == expected.shape and np.allclose(actual, expected, atol=1e-4)
sys.exit(0 if right else 3)
