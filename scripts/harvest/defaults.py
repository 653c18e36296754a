"""The values that attributes have when a node does not give them."""

from functools import cache
from typing import Any

import onnx

from .layer import Layer, attribute_value

WINDOWS = {"AveragePool", "Conv", "ConvInteger", "ConvTranspose", "LpPool", "MaxPool"}
ACTIVATIONS = {"GRU": ("Sigmoid", "Tanh"), "LSTM": ("Sigmoid", "Tanh", "Tanh"), "RNN": ("Tanh",)}


def defaults(layer: Layer, opset: int) -> dict[str, Any]:
    """The schema's, and those that the standard gives only in prose."""
    found = dict(_in_schema(layer.op, opset))
    if layer.op in WINDOWS:
        axes = layer.input(0).rank - 2
        found |= {"strides": (1,) * axes, "dilations": (1,) * axes, "pads": (0,) * 2 * axes}
        found["output_padding"] = (0,) * axes
    if layer.op in ACTIVATIONS:
        directions = 2 if layer.attributes.get("direction") == "bidirectional" else 1
        found["activations"] = ACTIVATIONS[layer.op] * directions
    return found


def without_defaults(layer: Layer) -> dict[str, Any]:
    usual = defaults(layer, layer.opset)
    return {name: x for name, x in sorted(layer.attributes.items()) if usual.get(name) != x}


@cache
def _in_schema(op: str, opset: int) -> dict[str, Any]:
    attributes = onnx.defs.get_schema(op, opset).attributes
    return {
        name: attribute_value(attribute.default_value)
        for name, attribute in attributes.items()
        if attribute.default_value.type
    }
