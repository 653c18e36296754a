"""Builds .tflite models with LiteRT's own schema, and runs them on its reference kernels."""

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType

from opsweep.fixed import Encoding, Quantised


def _tensor(model, name, dtype, shape, encoding=None, data=None):
    tensor = schema.TensorT()
    tensor.name, tensor.shape = name, list(shape)
    tensor.type = getattr(schema.TensorType, np.dtype(dtype).name.upper())
    if encoding:
        codes = tensor.quantization = schema.QuantizationParametersT()
        codes.scale = np.ravel(encoding.scale).tolist()
        codes.zeroPoint = [encoding.zero_point] * len(codes.scale)
        codes.quantizedDimension = encoding.axis
    if data is not None:
        tensor.buffer = len(model.buffers)
        model.buffers.append(schema.BufferT())
        model.buffers[-1].data = np.frombuffer(data.tobytes(), np.uint8)
    model.subgraphs[0].tensors.append(tensor)
    return len(model.subgraphs[0].tensors) - 1


def one_operator(name, inputs, outputs, options=None, constants=(), **fields):
    """`outputs` are (encoding or type, shape). `constants` are positions among the inputs."""
    model, graph, code, op = (
        schema.ModelT(), schema.SubGraphT(), schema.OperatorCodeT(), schema.OperatorT()
    )  # fmt: skip
    model.version, model.subgraphs, model.operatorCodes = 3, [graph], [code]
    model.buffers, graph.tensors, graph.operators, op.inputs = [schema.BufferT()], [], [op], []
    code.builtinCode = getattr(schema.BuiltinOperator, name)
    code.version = 2 if name == "BROADCAST_TO" else 1
    code.deprecatedBuiltinCode = min(code.builtinCode, 127)
    for i, value in enumerate(inputs):
        encoding = value.encoding if isinstance(value, Quantised) else None
        array = value.codes if encoding else value
        data = array if i in constants else None
        op.inputs.append(_tensor(model, f"x{i}", array.dtype, array.shape, encoding, data))
    op.outputs = graph.outputs = [
        _tensor(model, f"y{i}", kind.dtype, shape, kind)
        if isinstance(kind, Encoding)
        else _tensor(model, f"y{i}", kind, shape)
        for i, (kind, shape) in enumerate(outputs)
    ]
    graph.inputs = [index for i, index in enumerate(op.inputs) if i not in constants]
    if options:
        op.builtinOptionsType = getattr(schema.BuiltinOptions, options)
        op.builtinOptions = getattr(schema, options + "T")(**fields)
    return _packed(model)


def edited(content, edit):
    edit(model := schema.ModelT.InitFromPackedBuf(content))
    return _packed(model)


def _packed(model):
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    return bytes(builder.Output())


def load(model):
    interpreter = Interpreter(
        model_content=model,
        experimental_op_resolver_type=OpResolverType.BUILTIN_REF,
        experimental_preserve_all_tensors=True,
    )
    interpreter.allocate_tensors()
    return interpreter


def invoke(interpreter, *inputs):
    for tensor, array in zip(interpreter.get_input_details(), inputs, strict=True):
        interpreter.set_tensor(tensor["index"], array)
    interpreter.invoke()
    return [interpreter.get_tensor(tensor["index"]) for tensor in interpreter.get_output_details()]
