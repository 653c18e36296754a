"""SPACE_TO_BATCH_ND, a convolution and BATCH_TO_SPACE_ND become one convolution whose dilation is
the block, whatever dilation or stride it had.

Kind: wrong value
Source: arithmetic by hand, which LiteRT confirms: two taps with a dilation of 2 in blocks of 2 lie
4 apart. Vela's own listing of its commands shows how far apart it puts them.
"""

import re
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


def model_of(*steps):
    """A model of a chain of operators, each given by its name, inputs, output and options."""
    codes, operators = [], []
    for name, inputs, output, options in steps:
        code = getattr(tflite.BuiltinOperator, name)
        kind = getattr(tflite.BuiltinOptions, type(options).__name__[:-1])
        operators.append(tflite.OperatorT(len(codes), inputs, [output], kind, options))
        codes.append(tflite.OperatorCodeT(code, builtinCode=code))
    graph = tflite.SubGraphT(tensors, operators[0].inputs[:1], operators[-1].outputs, operators)
    builder = flatbuffers.Builder()
    builder.Finish(tflite.ModelT(3, codes, [graph], buffers=buffers).Pack(builder), b"TFL3")
    return bytes(builder.Output())


x, batches = tensor([1, 1, 10, 1]), tensor([2, 1, 5, 1])
sums, y = tensor([2, 1, 3, 1]), tensor([1, 1, 6, 1])
block, zeros = tensor([2], "int32", None, [1, 2]), tensor([2, 2], "int32", None, 0)
weights, bias = tensor([1, 1, 2, 1], values=1), tensor([1], "int32", values=0)
options = tflite.Conv2DOptionsT(tflite.Padding.VALID, 1, 1, dilationWFactor=2)
model = model_of(
    ("SPACE_TO_BATCH_ND", [x, block, zeros], batches, tflite.SpaceToBatchNDOptionsT()),
    ("CONV_2D", [batches, weights, bias], sums, options),
    ("BATCH_TO_SPACE_ND", [sums, block, zeros], y, tflite.BatchToSpaceNDOptionsT()),
)

kernels = OpResolverType.BUILTIN_REF
litert = Interpreter(model_content=model, experimental_op_resolver_type=kernels)
litert.allocate_tensors()
ramp = np.arange(10, dtype="int8")
litert.set_tensor(x, ramp.reshape(1, 1, 10, 1))
litert.invoke()
assert np.array_equal(litert.get_tensor(y).ravel(), ramp[:-4] + ramp[4:])
print("expected taps 4 apart, or the blocks on the CPU", flush=True)

vela = [Path(sys.executable).with_name("vela"), "--accelerator-config=ethos-u55-128"]
with tempfile.TemporaryDirectory() as folder:
    Path(folder, "m.tflite").write_bytes(model)
    command = [*vela, "--verbose-high-level-command-stream", "m.tflite"]
    listing = subprocess.check_output(command, cwd=folder, text=True)
width, dilation = re.findall(r"Conv2D .* size=(\d+),.* dilation=(\d+),", listing)[0]
apart = (int(width) - 1) * int(dilation)
is_rewritten = "CPU operators = 0" in listing
print("actual taps", apart, "apart,", "with nothing on the CPU" if is_rewritten else "in blocks")
sys.exit(3 if is_rewritten and apart != 4 else 0)
