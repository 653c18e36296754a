"""The models that the benchmarks run."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

Array = NDArray[Any]


def one_node(op: str, x: Array, constants: list[Array], **attributes: Any) -> onnx.ModelProto:
    names = [f"c{i}" for i in range(len(constants))]
    element = helper.np_dtype_to_tensor_dtype(x.dtype)
    graph = helper.make_graph(
        [helper.make_node(op, ["x", *names], ["y"], **attributes)],
        op,
        [helper.make_tensor_value_info("x", element, x.shape)],
        [helper.make_tensor_value_info("y", element, None)],
        list(map(numpy_helper.from_array, constants, names)),
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)


def normal(*shape: int) -> Array:
    return np.random.default_rng(shape).standard_normal(shape, np.float32)


@dataclass(frozen=True)
class Layer:
    """A square convolution without padding."""

    name: str
    side: int
    kernel: int
    channels: int
    filters: int
    stride: int = 1
    groups: int = 1

    def operands(self) -> tuple[Array, Array]:
        weights = normal(self.filters, self.channels // self.groups, self.kernel, self.kernel)
        return normal(1, self.channels, self.side, self.side), weights

    def attributes(self) -> dict[str, Any]:
        return {"strides": [self.stride] * 2, "group": self.groups}

    def macs(self) -> int:
        outputs = ((self.side - self.kernel) // self.stride + 1) ** 2 * self.filters
        return outputs * self.kernel**2 * self.channels // self.groups

    def model(self) -> onnx.ModelProto:
        x, weights = self.operands()
        return one_node("Conv", x, [weights], **self.attributes())


def with_random_weights(path: Path) -> onnx.ModelProto:
    """A network whose weights are ConstantOfShape nodes, with values that keep its signal alive."""
    model = onnx.load(path)
    shapes = {each.name: each for each in model.graph.initializer}
    for node in [node for node in model.graph.node if node.op_type == "ConstantOfShape"]:
        shape = numpy_helper.to_array(shapes[node.input[0]]).tolist()
        spread = np.sqrt(2 / np.prod(shape[1:])) if len(shape) > 1 else 0.1
        weights = (normal(*shape) * spread).astype(np.float32)
        model.graph.initializer.append(numpy_helper.from_array(weights, node.output[0]))
        model.graph.node.remove(node)
    return model
