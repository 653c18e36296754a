"""A BATCH_MATMUL of rank 5 compiles to commands that write only the first slice of the result. With
a large constant operand, Vela can die instead.

Kind: wrong value
Source: arithmetic by hand: the result has 2 * 5 * 3 elements. Vela's own listing of its commands
shows what they write, and shows all 30 for the same product at rank 4.
"""

import math
import re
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


def elements_written(batch):
    a, b = tensor([*batch, 5, 2]), tensor([*batch, 2, 3])
    model = model_of("BATCH_MATMUL", [a, b], tensor([*batch, 5, 3]), tflite.BatchMatMulOptionsT())
    tensors.clear()
    vela = [Path(sys.executable).with_name("vela"), "--accelerator-config=ethos-u55-128"]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "m.tflite").write_bytes(model)
        command = [*vela, "--verbose-high-level-command-stream", "m.tflite"]
        listing = subprocess.check_output(command, cwd=folder, text=True)
    areas = re.findall(r"MatMul OFM area \[([\d, ]+) - ([\d, ]+)\]", listing)
    corners = [np.int64([corner.split(",") for corner in area]) for area in areas]
    return sum(math.prod(end - start) for start, end in corners)


assert elements_written([2, 1]) == 30
print("expected 30 elements written", flush=True)
actual = elements_written([2, 1, 1])
print("actual", actual)
sys.exit(0 if actual == 30 else 3)
