"""The optimised LOCAL_RESPONSE_NORMALIZATION keeps a running sum, so one large channel spoils those
beyond its window.

Kind: edge value
Source: arithmetic by hand: the last channel is 1 / (1 + 2), as LiteRT's reference kernel gives.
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


x, y = (tensor([1, 1, 1, 5], "float32", None) for _ in range(2))
options = tflite.LocalResponseNormalizationOptionsT(radius=1, bias=1.0, alpha=1.0, beta=1.0)
model = model_of("LOCAL_RESPONSE_NORMALIZATION", [x], y, options)
inputs = [np.float32([1e5, 1, 1, 1, 1]).reshape(1, 1, 1, 5)]
expected = np.float32([1e-5, 1e-10, 1 / 4, 1 / 4, 1 / 3]).reshape(1, 1, 1, 5)
print("expected", expected.shape, expected.ravel(), flush=True)

kernels = OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
litert = Interpreter(model_content=model, experimental_op_resolver_type=kernels)
litert.allocate_tensors()
for details, values in zip(litert.get_input_details(), inputs, strict=True):
    litert.set_tensor(details["index"], values)
litert.invoke()
actual = litert.get_tensor(litert.get_output_details()[0]["index"])
print("actual", actual.shape, actual.ravel())
right = actual.shape == expected.shape and np.allclose(actual, expected, atol=1e-4, equal_nan=True)
sys.exit(0 if right else 3)
