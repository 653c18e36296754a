"""The float reference as a standard `onnx.backend` module. It needs the package onnx."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import onnx
from onnx import helper
from onnx.backend import base

from opsweep import _native
from opsweep._native import InputError

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray

    from opsweep._native import _Value

__all__ = ["is_compatible", "prepare", "run_model", "run_node", "supports_device"]


def _by_name(names: Sequence[str], inputs: Any) -> dict[str, Any]:
    if isinstance(inputs, Mapping):
        if set(inputs) != set(names):
            raise InputError(f"the model's inputs are {list(names)}, not {list(inputs)}")
        return dict(inputs)
    values = [inputs] if isinstance(inputs, np.ndarray | np.generic) else list(inputs)
    if len(values) != len(names):
        raise InputError(f"the model takes {len(names)} inputs, not {len(values)}")
    return dict(zip(names, values, strict=True))


def _array(name: str, declared: onnx.TypeProto, given: ArrayLike) -> NDArray[Any]:
    array = np.asarray(given)
    dimensions = declared.tensor_type.shape.dim
    for axis, (dimension, size) in enumerate(zip(dimensions, array.shape, strict=False)):
        if dimension.HasField("dim_value") and 0 <= dimension.dim_value != size:
            raise InputError(f"axis {axis} of input '{name}' is {size}, not {dimension.dim_value}")
    return array


def _value(name: str, declared: onnx.TypeProto, given: Any) -> _Value:
    if declared.HasField("optional_type"):
        return None if given is None else _value(name, declared.optional_type.elem_type, given)
    if given is None:
        raise InputError(f"input '{name}' is not an optional, so it cannot be None")
    if not declared.HasField("sequence_type"):
        return _array(name, declared, given)
    if not isinstance(given, list | tuple):
        raise InputError(f"input '{name}' is a sequence, so it must be a list of arrays")
    # The shape that a sequence declares is not held against its tensors, which may differ.
    return [np.asarray(item) for item in given]


def _nodes_within(nodes: Iterable[onnx.NodeProto]) -> Iterator[onnx.NodeProto]:
    for node in nodes:
        yield node
        for attribute in node.attribute:
            yield from _nodes_within(attribute.g.node)


def _type_for(node: onnx.NodeProto, given: Any) -> onnx.TypeProto:
    """What a lone node's input must be declared as. None and [] are taken to be of float32."""
    is_sequence = isinstance(given, list) and all(isinstance(item, np.ndarray) for item in given)
    items = [] if given is None else given if is_sequence else [np.asarray(given)]
    dtype = items[0].dtype if items else np.dtype(np.float32)
    declared = helper.make_tensor_type_proto(helper.np_dtype_to_tensor_dtype(dtype), None)
    if is_sequence:
        declared = helper.make_sequence_type_proto(declared)
    if given is None or node.op_type in ("OptionalGetElement", "OptionalHasElement"):
        declared = helper.make_optional_type_proto(declared)
    return declared


class _PreparedModel(base.BackendRep):
    def __init__(self, model: onnx.ModelProto) -> None:
        weights = {tensor.name for tensor in model.graph.initializer}
        weights |= {tensor.values.name for tensor in model.graph.sparse_initializer}
        self._model = model.SerializeToString()
        self._inputs = [value for value in model.graph.input if value.name not in weights]
        self._outputs = base.namedtupledict("Outputs", [value.name for value in model.graph.output])

    def run(self, inputs: Any, **_: Any) -> tuple[Any, ...]:
        """Takes values in order or by name. The outputs can be indexed in both ways too.

        A sequence is a list of arrays, and an optional that holds nothing is None.
        """
        given = _by_name([value.name for value in self._inputs], inputs)
        values = {
            each.name: _value(each.name, each.type, given[each.name]) for each in self._inputs
        }
        outputs: list[Any] = _native.evaluate(self._model, values)
        return self._outputs(*outputs)


def supports_device(device: str) -> bool:
    return device.partition(":")[0] == "CPU"


def is_compatible(model: onnx.ModelProto, device: str = "CPU", **_: Any) -> bool:
    """Whether every operator, in subgraphs too, has a reference. Types are checked by `run`."""
    known = _native.computed_operators()
    known.add(("", "SimplifiedLayerNormalization"))  # ONNX Runtime keeps it outside its own domain
    known |= {(function.domain, function.name) for function in model.functions}
    bodies = [model.graph.node, *(function.node for function in model.functions)]
    nodes = (node for body in bodies for node in _nodes_within(body))
    return supports_device(device) and all(
        ("" if node.domain == "ai.onnx" else node.domain, node.op_type) in known for node in nodes
    )


def prepare(model: onnx.ModelProto, device: str = "CPU", **_: Any) -> base.BackendRep:
    """An object whose `run(inputs)` evaluates the model. Its inputs set any symbolic sizes."""
    if not supports_device(device):
        raise InputError(f"the reference runs on the CPU, not on '{device}'")
    return _PreparedModel(model)


def run_model(
    model: onnx.ModelProto, inputs: Any, device: str = "CPU", **_: Any
) -> tuple[Any, ...]:
    return prepare(model, device).run(inputs)


def run_node(
    node: onnx.NodeProto,
    inputs: Any,
    device: str = "CPU",
    outputs_info: object = None,
    opset_version: int | None = None,
    **_: Any,
) -> tuple[Any, ...]:
    """Evaluates one node, by default at the newest opset of the installed onnx."""
    given = _by_name([name for name in node.input if name], inputs)
    graph = helper.make_graph(
        [node],
        "node",
        [helper.make_value_info(name, _type_for(node, value)) for name, value in given.items()],
        [helper.make_empty_tensor_value_info(name) for name in node.output if name],
    )
    opset = helper.make_opsetid("", opset_version or onnx.defs.onnx_opset_version())
    return run_model(helper.make_model(graph, opset_imports=[opset]), given, device)
