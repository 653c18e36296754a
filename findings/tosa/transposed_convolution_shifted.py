"""TRANSPOSE_CONV centres its result in an output that is longer than the kernel reaches, where
TFLite starts at the edge.

Kind: wrong value
Source: arithmetic by hand, and LiteRT's reference kernels.
"""

import contextlib
import os
import subprocess
import sys
import tempfile
from importlib.metadata import distribution
from pathlib import Path

import flatbuffers
import numpy as np
import tosa_reference_model
from ai_edge_litert import schema_py_generated as tflite
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from tosa_converter_for_tflite import TosaConverterOutputFormat, tflite_flatbuffer_to_tosa_mlir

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


shape, weights = tensor([4], "int32", None, [1, 1, 6, 1]), tensor([1, 1, 1, 1], values=2)
options = tflite.TransposeConvOptionsT(tflite.Padding.VALID, 3, 1)
model = model_of(
    "TRANSPOSE_CONV", [shape, weights, tensor([1, 1, 2, 1])], tensor([1, 1, 6, 1]), options
)
x = np.int8([1, 10]).reshape(1, 1, 2, 1)
expected = np.int8([2, 0, 0, 20, 0, 0]).reshape(1, 1, 6, 1)

litert = Interpreter(model_content=model, experimental_op_resolver_type=OpResolverType.BUILTIN_REF)
litert.allocate_tensors()
litert.set_tensor(litert.get_input_details()[0]["index"], x)
litert.invoke()
assert np.array_equal(litert.get_tensor(litert.get_output_details()[0]["index"]), expected)
print("expected", expected.shape, expected.ravel(), flush=True)

# On an error, the reference model spends seconds in gdb if it finds one.
os.environ["PATH"] = os.devnull
tosa_opt = distribution("tosa-tools").locate_file("bin/tosa-opt")
with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
    Path("m.tflite").write_bytes(model)
    try:
        tflite_flatbuffer_to_tosa_mlir("m.tflite", "m.mlir", TosaConverterOutputFormat.Text)
        serialise = ["--tosa-serialize", "--tosa-flatbuffer-filename=m.tosa"]
        subprocess.run([tosa_opt, "m.mlir", *serialise], check=True, capture_output=True)
        (actual,), _ = tosa_reference_model.run(Path("m.tosa").read_bytes(), [x])
    except (RuntimeError, ValueError) as error:
        print("actual", error)
        sys.exit(3)
print("actual", actual.shape, actual.ravel())
sys.exit(0 if np.array_equal(actual, expected) else 3)
