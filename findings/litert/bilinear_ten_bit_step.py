"""RESIZE_BILINEAR of int8 or int16 holds its step in 10 bits of fraction, so the samples drift
along each axis: by half a pixel from 64 to 1,000.

Kind: wrong value
Source: arithmetic by hand: sample i lies at i * 64 / 1000, between two pixels.
"""

import sys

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


size = tensor([2], "int32", None, [1, 1000])
options = tflite.ResizeBilinearOptionsT()
model = model_of("RESIZE_BILINEAR", [tensor([1, 1, 64, 1]), size], tensor([1, 1, 1000, 1]), options)
stripes = np.int8([0, 100] * 32)
inputs = [stripes.reshape(1, 1, 64, 1)]
expected = np.interp(np.arange(1000) * 64 / 1000, np.arange(64), stripes).reshape(1, 1, 1000, 1)
print("expected", expected.shape, expected.ravel(), flush=True)

kernels = OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
litert = Interpreter(model_content=model, experimental_op_resolver_type=kernels)
litert.allocate_tensors()
for details, values in zip(litert.get_input_details(), inputs, strict=True):
    litert.set_tensor(details["index"], values)
litert.invoke()
actual = litert.get_tensor(litert.get_output_details()[0]["index"])
print("actual", actual.shape, actual.ravel())
right = actual.shape == expected.shape and np.allclose(actual, expected, atol=2, equal_nan=True)
sys.exit(0 if right else 3)
