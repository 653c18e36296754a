"""Before opset 13, Split cuts at equal distances, whatever its `split` says.

At other sizes the model does not compile, or fails on a range beyond its buffer.

Kind: wrong value
Source: the text of Split, and onnx.reference.
"""

import sys

import numpy as np
import onnx.parser
from iree import compiler, runtime
from iree.compiler.extras import onnx_importer

model = onnx.parser.parse_model("""
    <ir_version: 10, opset_import: ["": 11]>
    main (float[6] x) => (float[1] a, float[1] b, float[4] c) {
        a, b, c = Split <split = [1, 1, 4]> (x)
    }
""")
inputs = {"x": np.float32([0, 1, 2, 3, 4, 5])}
expected = np.float32([1])
print("expected", expected, flush=True)

info = onnx_importer.ModelInfo(onnx.shape_inference.infer_shapes(model))
module = info.create_module(context=compiler.ir.Context()).operation
onnx_importer.NodeImporter.define_function(info.main_graph, module).import_all()
flags = ["--iree-hal-target-backends=llvm-cpu", "--iree-llvmcpu-target-cpu=host"]
program = compiler.compile_str(module.get_asm(), input_type="onnx", extra_args=flags)
loaded = runtime.load_vm_flatbuffer(program, driver="local-sync")
actual = np.array(loaded.main(*inputs.values())[1].to_host())
print("actual", actual)
right = actual.shape == expected.shape and np.allclose(actual, expected, atol=1e-4)
sys.exit(0 if right else 3)
