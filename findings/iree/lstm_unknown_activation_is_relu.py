"""LSTM accepts an activation that it lacks, such as HardSigmoid, and computes Relu in its place.

Kind: wrong value
Source: the text of LSTM, by hand: each gate is sigmoid(1), and HardSigmoid(1) is 0.7.
"""

import sys

import numpy as np
import onnx.parser
from iree import compiler, runtime
from iree.compiler.extras import onnx_importer

model = onnx.parser.parse_model("""
    <ir_version: 10, opset_import: ["": 14]>
    main (float[1,1,1] x) => (float[1,1,1,1] y) <float[1,4,1] w = {1, 1, 1, 1}> {
        y = LSTM <hidden_size = 1, activations = ["Sigmoid", "HardSigmoid", "Tanh"]> (x, w, w)
    }
""")
gate = 1 / (1 + np.exp(-1))
inputs = {"x": np.float32([[[1]]])}
expected = np.full((1, 1, 1, 1), gate * np.tanh(gate * 0.7))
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
