"""For a large SUM, Vela adds a transpose that is beyond its own limits, and the model does not
compile.

Kind: refusal
Source: `vela --supported-ops-report`, whose constraints this model meets.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as tflite
from ai_edge_litert.interpreter import Interpreter, OpResolverType

buffers, tensors = [tflite.BufferT()], []


def tensor(shape, dtype="int8", scale=1.0, values=None):
    """Adds a tensor, which is a constant if it has values, and returns its index."""
    new = tflite.TensorT(shape, getattr(tflite.TensorType, dtype.upper()), name=f"t{len(tensors)}")
    if scale:
        new.quantization = tflite.QuantizationParametersT(scale=[scale], zeroPoint=[0])
    if values is not None:
        new.buffer = len(buffers)
        buffers.append(tflite.BufferT(np.full(shape, values, dtype).ravel().view("uint8")))
    tensors.append(new)
    return len(tensors) - 1


def model_of(name, inputs, output, options=None):
    """A model of one operator."""
    code = getattr(tflite.BuiltinOperator, name)
    kind = getattr(tflite.BuiltinOptions, type(options).__name__[:-1], 0)
    operator = tflite.OperatorT(0, inputs, [output], kind, options)
    given = [i for i in inputs if tensors[i].buffer == 0]
    graph = tflite.SubGraphT(tensors, given, [output], [operator])
    codes = [tflite.OperatorCodeT(min(code, 127), builtinCode=code)]
    builder = flatbuffers.Builder()
    builder.Finish(tflite.ModelT(3, codes, [graph], buffers=buffers).Pack(builder), b"TFL3")
    return bytes(builder.Output())


x, axes = tensor([1, 2, 512, 14, 14]), tensor([1], "int32", None, 1)
model = model_of("SUM", [x, axes], tensor([1, 512, 14, 14]), tflite.ReducerOptionsT())

# LiteRT runs the model, so it is a valid one.
litert = Interpreter(model_content=model, experimental_op_resolver_type=OpResolverType.BUILTIN_REF)
litert.allocate_tensors()
litert.invoke()
print("expected a compiled model", flush=True)

with tempfile.TemporaryDirectory() as folder:
    Path(folder, "m.tflite").write_bytes(model)
    command = [Path(sys.executable).with_name("vela"), "--accelerator-config=ethos-u55-128"]
    done = subprocess.run([*command, "m.tflite"], cwd=folder, capture_output=True, text=True)
    if done.returncode != 0:
        print("actual exit status", done.returncode, done.stderr[-300:])
        sys.exit(3)
    on_npu = b"ethos-u" in Path(folder, "output/m_vela.tflite").read_bytes()
print("actual", "on the NPU" if on_npu else "on the CPU")
sys.exit(0)
