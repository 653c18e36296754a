"""DepthToSpace in CRD mode, which is a pixel shuffle, does not interleave the columns.

Kind: wrong value
Source: the text of DepthToSpace, and onnx.reference.
"""

import sys

import numpy as np
import onnx.parser
from iree import compiler, runtime
from iree.compiler.extras import onnx_importer

model = onnx.parser.parse_model("""
    <ir_version: 10, opset_import: ["": 13]>
    main (float[1,4,1,2] x) => (float[1,1,2,4] y) {
        y = DepthToSpace <blocksize = 2, mode = "CRD"> (x)
    }
""")
inputs = {"x": np.arange(8, dtype=np.float32).reshape(1, 4, 1, 2)}
expected = np.float32([[[[0, 2, 1, 3], [4, 6, 5, 7]]]])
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
