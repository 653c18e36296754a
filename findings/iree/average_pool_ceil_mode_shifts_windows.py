"""AveragePool splits what ceil_mode adds between both ends, which shifts every window.

Kind: wrong value
Source: the text of AveragePool, by hand: with no pads, the windows are [1, 2, 3] and [4]. ONNX
Runtime gives that, and onnx.reference has the same fault.
"""

import sys

import numpy as np
import onnx.parser
from iree import compiler, runtime
from iree.compiler.extras import onnx_importer

model = onnx.parser.parse_model("""
    <ir_version: 10, opset_import: ["": 22]>
    main (float[1,1,4] x) => (float[1,1,2] y) {
        y = AveragePool <kernel_shape = [3], strides = [3], ceil_mode = 1> (x)
    }
""")
inputs = {"x": np.float32([[[1, 2, 3, 4]]])}
expected = np.float32([[[2, 4]]])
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
