"""The float reference as a standard `onnx.backend` module. It needs the package onnx."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import onnx
from onnx import helper
from onnx.backend import base

from opsweep import _native
from opsweep._native import InputError

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray

__all__ = ["is_compatible", "prepare", "run_model", "run_node", "supports_device"]


def _by_name(names: Sequence[str], inputs: Any) -> dict[str, ArrayLike]:
    if isinstance(inputs, Mapping):
        if set(inputs) != set(names):
            raise InputError(f"the model's inputs are {list(names)}, not {list(inputs)}")
        return dict(inputs)
    values = [inputs] if isinstance(inputs, np.ndarray | np.generic) else list(inputs)
    if len(values) != len(names):
        raise InputError(f"the model takes {len(names)} inputs, not {len(values)}")
    return dict(zip(names, values, strict=True))


def _check_shape(declared: onnx.ValueInfoProto, array: NDArray[Any]) -> None:
    dimensions = declared.type.tensor_type.shape.dim
    for axis, (dimension, size) in enumerate(zip(dimensions, array.shape, strict=False)):
        if dimension.HasField("dim_value") and 0 <= dimension.dim_value != size:
            raise InputError(
                f"axis {axis} of input '{declared.name}' is {size}, not {dimension.dim_value}"
            )


class _PreparedModel(base.BackendRep):
    def __init__(self, model: onnx.ModelProto) -> None:
        weights = {tensor.name for tensor in model.graph.initializer}
        self._model = model.SerializeToString()
        self._inputs = [value for value in model.graph.input if value.name not in weights]
        self._outputs = base.namedtupledict("Outputs", [value.name for value in model.graph.output])

    def run(self, inputs: Any, **_: Any) -> tuple[Any, ...]:
        """Takes arrays in order or by name. The outputs can be indexed in both ways too."""
        given = _by_name([value.name for value in self._inputs], inputs)
        arrays = {name: np.asarray(values) for name, values in given.items()}
        for value in self._inputs:
            _check_shape(value, arrays[value.name])
        return self._outputs(*_native.evaluate(self._model, arrays))


def supports_device(device: str) -> bool:
    return device.partition(":")[0] == "CPU"


def is_compatible(model: onnx.ModelProto, device: str = "CPU", **_: Any) -> bool:
    """Whether every operator of the model has a reference kernel. Types are checked by `run`."""
    known = {("", name) for name, (_, runs) in _native.standard_operators().items() if runs}
    known |= {(function.domain, function.name) for function in model.functions}
    nodes = [*model.graph.node, *(node for function in model.functions for node in function.node)]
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
    arrays = {name: np.asarray(values) for name, values in given.items()}
    graph = helper.make_graph(
        [node],
        "node",
        [
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(array.dtype), None)
            for name, array in arrays.items()
        ],
        [helper.make_empty_tensor_value_info(name) for name in node.output if name],
    )
    opset = helper.make_opsetid("", opset_version or onnx.defs.onnx_opset_version())
    return run_model(helper.make_model(graph, opset_imports=[opset]), arrays, device)
