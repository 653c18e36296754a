"""The layers of a traced graph: the nodes that a device would be asked to run."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import onnx
from onnx import AttributeProto, helper, numpy_helper

from .trace import Tensor, Trace, from_array

REDUCTIONS = {s.name for s in onnx.defs.get_all_schemas() if s.name.startswith("Reduce")}

# The inputs that say what to do rather than what to do it to. Where an older opset had an
# attribute instead, the name is that attribute's.
PARAMETERS: dict[str, dict[int, str]] = {
    "Clip": {1: "min", 2: "max"},
    "ConstantOfShape": {0: "shape"},
    "CumSum": {1: "axis"},
    "Dropout": {1: "ratio", 2: "training_mode"},
    "Expand": {1: "shape"},
    "NonMaxSuppression": {2: "k", 3: "iou_threshold", 4: "score_threshold"},
    "OneHot": {1: "depth", 2: "values"},
    "Pad": {1: "pads", 2: "value", 3: "axes"},
    "Range": {0: "start", 1: "limit", 2: "delta"},
    "Reshape": {1: "shape"},
    "Resize": {1: "roi", 2: "scales", 3: "sizes"},
    "STFT": {1: "frame_step", 3: "frame_length"},
    "Slice": {1: "starts", 2: "ends", 3: "axes", 4: "steps"},
    "Split": {1: "split"},
    "Squeeze": {1: "axes"},
    "Tile": {1: "repeats"},
    "TopK": {1: "k"},
    "Trilu": {1: "diagonal"},
    "Unsqueeze": {1: "axes"},
    "Upsample": {1: "scales"},
} | {op: {1: "axes"} for op in REDUCTIONS}

# A single number among these operators' inputs is a weight that happens to be alone.
WEIGHTED = {"BatchNormalization", "Conv", "ConvTranspose", "Gemm", "MatMul", "PRelu"}
# No shape is longer, so larger integer tensors are data.
LONGEST_SHAPE = 8


@dataclass(frozen=True)
class Layer:
    op: str
    opset: int
    attributes: dict[str, Any]
    inputs: tuple[Tensor | None, ...]
    outputs: tuple[Tensor, ...]
    shape_arithmetic: bool = False

    def input(self, index: int) -> Tensor:
        """An input that the operator requires."""
        tensor = self.inputs[index]
        assert tensor is not None
        return tensor


def layers(trace: Trace) -> Iterator[Layer]:
    """Leaves out what a compiler folds away: nodes that read nothing but stored constants."""
    stored = set(trace.initializers)
    from_shapes: set[str] = set()
    for node in trace.nodes:
        reads = {name for name in node.input if name}
        if reads <= stored and not _has_subgraph(node) and not node.op_type.startswith("Random"):
            stored.update(node.output)
            continue
        sizes_only = node.op_type in ("Shape", "Size") or reads - stored <= from_shapes
        if sizes_only and not node.op_type.startswith("Random"):
            from_shapes.update(node.output)
        if not is_plain(node, trace):
            continue

        constants = reads & stored
        if not sizes_only:
            # Such as attention's scale, which exporters compute from the width of a head.
            constants |= {name for name in reads & from_shapes if trace.tensors[name].size == 1}
        layer = read_node(node, trace, constants)
        # With random weights, a detector may find nothing to work on.
        if all(tensor.size for tensor in (layer.input(0), *layer.outputs)):
            small = layer.outputs[0].size <= LONGEST_SHAPE
            yield replace(layer, shape_arithmetic=sizes_only and small)


def is_plain(node: onnx.NodeProto, trace: Trace) -> bool:
    """Whether it is a standard operator on tensors, without control flow."""
    known = all(name in trace.tensors for name in [*node.input, *node.output] if name)
    return node.domain in ("", "ai.onnx") and known and bool(node.input) and not _has_subgraph(node)


def read_node(node: onnx.NodeProto, trace: Trace, constants: set[str]) -> Layer:
    inputs: list[Tensor | None] = []
    for index, name in enumerate(node.input):
        if not name:
            inputs.append(None)
            continue
        tensor = trace.tensors[name]
        is_parameter = index in parameter_names(node.op_type, trace.opset)
        constant = is_parameter or name in constants
        is_scalar = constant and tensor.size == 1 and node.op_type not in WEIGHTED
        values = tensor.values if is_parameter or is_scalar else None
        inputs.append(replace(tensor, constant=constant, values=values))
    while inputs and inputs[-1] is None:
        inputs.pop()

    outputs = tuple(replace(trace.tensors[name], values=None) for name in node.output if name)
    attributes = {attribute.name: attribute_value(attribute) for attribute in node.attribute}
    return Layer(node.op_type, trace.opset, attributes, tuple(inputs), outputs)


def parameter_names(op: str, opset: int) -> dict[int, str]:
    if op == "Resize" and opset == 10:
        return PARAMETERS["Upsample"]
    return PARAMETERS.get(op, {})


def attribute_value(attribute: AttributeProto) -> Any:
    """As a hashable value."""
    value = helper.get_attribute_value(attribute)
    if attribute.type == AttributeProto.TENSOR:
        return from_array(numpy_helper.to_array(value))
    if attribute.type == AttributeProto.STRING:
        return value.decode()
    if attribute.type == AttributeProto.STRINGS:
        return tuple(text.decode() for text in value)
    return tuple(value) if isinstance(value, list) else value


def _has_subgraph(node: onnx.NodeProto) -> bool:
    return any(attribute.type == AttributeProto.GRAPH for attribute in node.attribute)
