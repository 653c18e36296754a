"""A graph with the shape and type of each tensor, and the values of the small ones."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
import onnxruntime
from numpy.typing import NDArray
from onnx import helper, numpy_helper

# Enough for any parameter: the longest are the sizes of a Split.
MOST_VALUES = 64


@dataclass(frozen=True)
class Tensor:
    shape: tuple[int, ...]
    type: str
    values: tuple[Any, ...] | None = None
    constant: bool = False

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def rank(self) -> int:
        return len(self.shape)


@dataclass(frozen=True)
class Trace:
    opset: int
    nodes: list[onnx.NodeProto]
    tensors: dict[str, Tensor]
    initializers: frozenset[str]


def from_array(array: NDArray[Any]) -> Tensor:
    values = tuple(array.ravel().tolist()) if array.size <= MOST_VALUES else None
    return Tensor(array.shape, array.dtype.name, values)


def by_running(model: onnx.ModelProto) -> Trace:
    """Runs a model whose inputs have fixed sizes. Inference alone stops at computed shapes."""
    exposed = onnx.ModelProto()
    exposed.CopyFrom(model)
    names = [name for node in model.graph.node for name in node.output if name]
    del exposed.graph.output[:]
    exposed.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)

    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    onnxruntime.disable_telemetry_events()
    session = onnxruntime.InferenceSession(exposed.SerializeToString(), options)
    feeds = _feeds(model)
    arrays = feeds | dict(zip(names, session.run(names, feeds), strict=True))
    found = {name: from_array(x) for name, x in arrays.items() if isinstance(x, np.ndarray)}
    return _trace(model, found)


def by_inference(model: onnx.ModelProto, inputs: Mapping[str, NDArray[Any]]) -> Trace:
    """For a model that declares its shapes, as a case does. `inputs` gives any known values."""
    graph = model.graph
    if len(graph.node) > 1:
        graph = onnx.shape_inference.infer_shapes(model).graph
    found = {}
    for value in [*graph.input, *graph.value_info, *graph.output]:
        if value.type.tensor_type.elem_type:
            found[value.name] = _declared(value)
    return _trace(model, found | {name: from_array(x) for name, x in inputs.items()})


def _trace(model: onnx.ModelProto, tensors: dict[str, Tensor]) -> Trace:
    stored = {tensor.name: _stored(tensor) for tensor in model.graph.initializer}
    nodes = []
    for node in model.graph.node:
        if node.op_type == "Constant" and node.attribute[0].name == "value":
            stored[node.output[0]] = _stored(node.attribute[0].t)
        else:
            nodes.append(onnx.NodeProto.FromString(node.SerializeToString()))
    opset = next(entry.version for entry in model.opset_import if entry.domain in ("", "ai.onnx"))
    return Trace(opset, nodes, tensors | stored, frozenset(stored))


def _stored(tensor: onnx.TensorProto) -> Tensor:
    if math.prod(tensor.dims) <= MOST_VALUES:
        return from_array(numpy_helper.to_array(tensor))
    return Tensor(tuple(tensor.dims), helper.tensor_dtype_to_np_dtype(tensor.data_type).name)


def _declared(value: onnx.ValueInfoProto) -> Tensor:
    declared = value.type.tensor_type
    shape = tuple(dim.dim_value for dim in declared.shape.dim)
    return Tensor(shape, helper.tensor_dtype_to_np_dtype(declared.elem_type).name)


def _feeds(model: onnx.ModelProto) -> dict[str, NDArray[Any]]:
    stored = {tensor.name for tensor in model.graph.initializer}
    random = np.random.default_rng(0)
    feeds = {}
    for value in model.graph.input:
        if value.name in stored:
            continue
        tensor = _declared(value)
        if 0 in tensor.shape:
            raise ValueError(f"the input {value.name} has a size that is not fixed")
        # One is a valid token, mask and segment alike.
        is_float = tensor.type.startswith("float")
        array = random.random(tensor.shape) if is_float else np.ones(tensor.shape)
        feeds[value.name] = np.asarray(array, tensor.type)
    return feeds
