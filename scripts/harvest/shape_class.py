"""Which layers of one meaning would take the same path through a compiler and its hardware."""

import math
from bisect import bisect_left
from collections.abc import Hashable
from typing import NamedTuple

from .defaults import WINDOWS, without_defaults
from .layer import REDUCTIONS, Layer, parameter_names
from .trace import Tensor

# The upper ends of the buckets. Each is about where a tensor outgrows a lane, a tile or a buffer.
CHANNELS = (32, 256)
EXTENTS = (1, 16, 64)
LENGTHS = (1, 16, 128, 1024)
ELEMENTS = (4096, 262144)
IMAGE_CHANNELS = 4
LANES = 8

BROADCASTING = {"Add", "And", "Div", "Equal", "Expand", "Greater", "GreaterOrEqual", "Less", "Max"}
BROADCASTING |= {"LessOrEqual", "Min", "Mod", "Mul", "Or", "Pow", "PRelu", "Sub", "Sum", "Where"}
ALONG_AN_AXIS = {"LayerNormalization", "LogSoftmax", "RMSNormalization", "Softmax", "TopK"}


class ShapeClass(NamedTuple):
    form: Hashable
    """What selects a kernel: types, ranks, constant operands, broadcasting and the like."""
    scale: Hashable
    """Coarse sizes, which decide how that kernel is tiled."""


def shape_class(layer: Layer) -> ShapeClass:
    if layer.shape_arithmetic:
        return ShapeClass("shape arithmetic", ())
    parameters = parameter_names(layer.op, layer.opset)
    operands = [x for index, x in enumerate(layer.inputs) if x and index not in parameters]
    if layer.op in BROADCASTING:
        kinds = [(x.type, x.constant, _broadcast(x, layer.outputs[0])) for x in operands]
    else:
        kinds = [(x.type, x.constant, str(x.rank)) for x in operands]
    if layer.op == "Concat":
        kinds = sorted(set(kinds))
    return ShapeClass((tuple(kinds), layer.outputs[0].rank, _form(layer)), _scale(layer))


def _broadcast(operand: Tensor, result: Tensor) -> str:
    if operand.size == 1:
        return "scalar"
    if operand.size == result.size:
        return "whole"
    shape = (1,) * (result.rank - operand.rank) + operand.shape
    return "".join("1" if size == 1 else "n" for size in shape)


def _form(layer: Layer) -> Hashable:
    first = layer.input(0)
    if layer.op in WINDOWS:
        image_channels = first.shape[1] if first.shape[1] <= IMAGE_CHANNELS else None
        is_global = first.shape[2:] == layer.attributes.get("kernel_shape")
        return image_channels, is_global, without_defaults(layer).get("auto_pad")
    if layer.op in ("Concat", "Split"):
        parts = layer.inputs if layer.op == "Concat" else layer.outputs
        return min(len(parts), 5), len({part.shape for part in parts if part}) == 1
    if layer.op in ("Gemm", "MatMul"):
        is_one_row = layer.outputs[0].size == layer.outputs[0].shape[-1]
        return is_one_row
    if layer.op == "Resize":
        by_sizes = len(layer.inputs) == 4
        return by_sizes
    return None


def _scale(layer: Layer) -> Hashable:
    first, result = layer.input(0), layer.outputs[0]
    if layer.op in WINDOWS:
        channels = [first.shape[1], result.shape[1]]
        fills_lanes = all(count % LANES == 0 or count <= IMAGE_CHANNELS for count in channels)
        buckets = tuple(bisect_left(CHANNELS, count) for count in channels)
        return buckets, fills_lanes, bisect_left(EXTENTS, max(first.shape[2:]))
    if layer.op in ("Gemm", "MatMul"):
        depth = first.shape[0 if layer.attributes.get("transA") else -1]
        return bisect_left(LENGTHS, depth), bisect_left(LENGTHS, result.shape[-1])
    if layer.op in ALONG_AN_AXIS:
        length = first.shape[layer.attributes.get("axis", -1)]
        return bisect_left(LENGTHS, length), bisect_left(ELEMENTS, first.size)
    if layer.op in REDUCTIONS:
        return bisect_left(LENGTHS, first.size // result.size)
    if layer.op.startswith("Global") or layer.op == "InstanceNormalization":
        return bisect_left(LENGTHS, math.prod(first.shape[2:])), first.shape[1] > CHANNELS[-1]
    return bisect_left(ELEMENTS, result.size)
