"""The rewrite to a dilated convolution removes the SPACE_TO_BATCH_ND even if the model returns its
result, and nothing then writes that output.

Kind: wrong value
Source: the model itself, in which an operator writes each output.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as tflite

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
    """A model of a chain of operators, each given by its name, inputs, output and options.

    It returns the results of the last and the first.
    """
    codes, operators = [], []
    for name, inputs, output, options in steps:
        code = getattr(tflite.BuiltinOperator, name)
        kind = getattr(tflite.BuiltinOptions, type(options).__name__[:-1])
        operators.append(tflite.OperatorT(len(codes), inputs, [output], kind, options))
        codes.append(tflite.OperatorCodeT(code, builtinCode=code))
    outputs = operators[-1].outputs + operators[0].outputs
    graph = tflite.SubGraphT(tensors, operators[0].inputs[:1], outputs, operators)
    builder = flatbuffers.Builder()
    builder.Finish(tflite.ModelT(3, codes, [graph], buffers=buffers).Pack(builder), b"TFL3")
    return bytes(builder.Output())


x, batches = tensor([1, 1, 10, 1]), tensor([2, 1, 5, 1])
sums, y = tensor([2, 1, 4, 1]), tensor([1, 1, 8, 1])
block, zeros = tensor([2], "int32", None, [1, 2]), tensor([2, 2], "int32", None, 0)
weights, bias = tensor([1, 1, 2, 1], values=1), tensor([1], "int32", values=0)
options = tflite.Conv2DOptionsT(tflite.Padding.VALID, 1, 1)
model = model_of(
    ("SPACE_TO_BATCH_ND", [x, block, zeros], batches, tflite.SpaceToBatchNDOptionsT()),
    ("CONV_2D", [batches, weights, bias], sums, options),
    ("BATCH_TO_SPACE_ND", [sums, block, zeros], y, tflite.BatchToSpaceNDOptionsT()),
)
print("expected a writer for each output", flush=True)

vela = [Path(sys.executable).with_name("vela"), "--accelerator-config=ethos-u55-128"]
with tempfile.TemporaryDirectory() as folder:
    Path(folder, "m.tflite").write_bytes(model)
    subprocess.run([*vela, "m.tflite"], cwd=folder, check=True, capture_output=True)
    compiled = Path(folder, "output/m_vela.tflite").read_bytes()
graph = tflite.ModelT.InitFromPackedBuf(compiled).subgraphs[0]
written = {index for operator in graph.operators for index in operator.outputs}
unwritten = [graph.tensors[index].name for index in graph.outputs if index not in written]
print("actual outputs with no writer:", unwritten)
sys.exit(3 if unwritten else 0)
