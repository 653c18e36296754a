"""The optimised float DEPTHWISE_CONV_2D never returns above 4,832 channels.

Kind: crash
Source: arithmetic by hand: each weight is 1, so the result is the input. LiteRT's reference kernel
agrees.
"""

import signal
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


shape = [1, 1, 1, 4833]
x, y = tensor(shape, "float32", None), tensor(shape, "float32", None)
weights, bias = tensor(shape, "float32", None, 1), tensor(shape[3:], "float32", None, 0)
options = tflite.DepthwiseConv2DOptionsT(tflite.Padding.VALID, 1, 1, 1)
model = model_of("DEPTHWISE_CONV_2D", [x, weights, bias], y, options)
inputs = [np.ones(shape, "float32")]
expected = inputs[0]
signal.alarm(5)
print("expected", expected.shape, expected.ravel(), flush=True)

kernels = OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
litert = Interpreter(model_content=model, experimental_op_resolver_type=kernels)
litert.allocate_tensors()
for details, values in zip(litert.get_input_details(), inputs, strict=True):
    litert.set_tensor(details["index"], values)
litert.invoke()
actual = litert.get_tensor(litert.get_output_details()[0]["index"])
print("actual", actual.shape, actual.ravel())
right = actual.shape == expected.shape and np.allclose(actual, expected, atol=0, equal_nan=True)
sys.exit(0 if right else 3)
