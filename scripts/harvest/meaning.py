"""A layer's operator and attributes, the same however an exporter or an opset spells them."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import onnx

from .defaults import WINDOWS, defaults
from .layer import REDUCTIONS, Layer, parameter_names
from .trace import Tensor

Attributes = dict[str, Any]

# These follow from the sizes of tensors, or say which part of one is wanted.
SIZES = {"depth", "ends", "hidden_size", "k", "limit", "num_outputs", "output_shape", "repeats"}
SIZES |= {"shape", "sizes", "split", "start", "starts"}
TRAINING_ONLY = {"is_test", "momentum", "ratio", "seed", "spatial"}
FLOAT_MAX = float(np.finfo(np.float32).max)


class Meaning(NamedTuple):
    op: str
    attributes: tuple[tuple[str, Any], ...]

    def __str__(self) -> str:
        return " ".join([self.op, *(f"{name}={_show(x)}" for name, x in self.attributes)])


def meaning(layer: Layer) -> Meaning:
    found = defaults(layer, layer.opset) | layer.attributes | _parameters(layer)
    if layer.op in RULES:
        RULES[layer.op](layer, found)
    # An attribute that an opset lacks behaves as the default of the opset that added it.
    newest = defaults(layer, onnx.defs.onnx_opset_version())
    if "axis" in found:
        newest.pop("axis", None)
        rank = layer.outputs[0].rank if layer.op == "OneHot" else layer.input(0).rank
        found["axis"] += rank if found["axis"] < 0 else 0
    ignored = SIZES | TRAINING_ONLY
    kept = {name: x for name, x in found.items() if name not in ignored and newest.get(name) != x}
    return Meaning(layer.op, tuple(sorted(kept.items())))


def _show(value: Any) -> str:
    if isinstance(value, Tensor):
        return f"{value.type}({_show(value.values)})"
    if isinstance(value, tuple):
        return ",".join(map(_show, value))
    return str(np.float32(value)).removesuffix(".0") if isinstance(value, float) else str(value)


def _parameters(layer: Layer) -> Attributes:
    found = {}
    lists = ("axes", "pads", "roi", "scales", "starts", "steps", "shape")
    for index, name in parameter_names(layer.op, layer.opset).items():
        tensor = layer.inputs[index] if index < len(layer.inputs) else None
        if tensor and tensor.values:
            is_list = name in lists or tensor.size > 1
            found[name] = tensor.values if is_list else tensor.values[0]
    return found


def _axes(axes: Any, rank: int) -> tuple[int, ...]:
    return tuple(sorted(axis % max(rank, 1) for axis in axes))


def _window(layer: Layer, found: Attributes) -> None:
    if "Conv" in layer.op:
        found["kernel_shape"] = layer.input(1).shape[2:]
        if found["group"] > 1:
            is_depthwise = found["group"] == layer.input(0).shape[1]
            found["group"] = "depthwise" if is_depthwise else "grouped"
    auto_pad = found.pop("auto_pad")
    if auto_pad.startswith("SAME") or "output_shape" in found:
        totals = _total_pads(layer, found)
        small = tuple(total // 2 for total in totals)
        large = tuple(total - total // 2 for total in totals)
        found["pads"] = small + large if auto_pad == "SAME_UPPER" else large + small
    if not any(found["pads"]):
        found.pop("count_include_pad", None)


def _total_pads(layer: Layer, found: Attributes) -> list[int]:
    wide, narrow = layer.input(0).shape[2:], layer.outputs[0].shape[2:]
    if layer.op == "ConvTranspose":
        # ONNX infers too few axes where output_shape is smaller than the input.
        wide, narrow = found.get("output_shape", narrow), wide
    totals = []
    for axis, kernel in enumerate(found["kernel_shape"]):
        reach = (kernel - 1) * found["dilations"][axis] + 1
        covered = (narrow[axis] - 1) * found["strides"][axis] + reach
        totals.append(max(0, covered + found["output_padding"][axis] - wide[axis]))
    return totals


def _resize(layer: Layer, found: Attributes) -> None:
    pairs = zip(layer.input(0).shape, layer.outputs[0].shape, strict=True)
    found["scales"] = tuple(_factor(before, after) for before, after in pairs)
    found.pop("axes", None)
    if layer.opset == 10:
        found |= {"coordinate_transformation_mode": "asymmetric", "nearest_mode": "floor"}
    if found["mode"] != "nearest":
        found.pop("nearest_mode", None)
    if found["mode"] != "cubic":
        found.pop("cubic_coeff_a", None)
    if found.get("coordinate_transformation_mode") != "tf_crop_and_resize":
        found.pop("roi", None)
        found.pop("extrapolation_value", None)


def _factor(before: int, after: int) -> str:
    """Any factor but a whole one or its inverse is an accident of two sizes."""
    if before == after:
        return "1"
    if before == 1:
        return "spread"
    if min(before, after) > 0 and after % before == 0:
        return str(after // before)
    if min(before, after) > 0 and before % after == 0:
        return f"1/{before // after}"
    return "up" if after > before else "down"


def _reduce(layer: Layer, found: Attributes) -> None:
    rank = layer.input(0).rank
    if found.get("axes") or not found.get("noop_with_empty_axes"):
        found["axes"] = _axes(found.get("axes") or range(rank), rank)
        found.pop("noop_with_empty_axes", None)


def _softmax(layer: Layer, found: Attributes) -> None:
    rank = layer.input(0).rank
    axis = found.pop("axis") % rank
    found["axes"] = (axis,) if layer.opset >= 13 else tuple(range(axis, rank))


def _slice(layer: Layer, found: Attributes) -> None:
    count = len(found.get("starts", ()))
    axes = [axis % layer.input(0).rank for axis in found.get("axes", range(count))]
    steps = dict(zip(axes, found.get("steps", (1,) * count), strict=True))
    found["axes"] = tuple(sorted(axes))
    found["steps"] = tuple(steps[axis] for axis in sorted(axes))


def _pad(layer: Layer, found: Attributes) -> None:
    rank = layer.input(0).rank
    axes = found.pop("axes", range(rank))
    pads = [0] * 2 * rank
    for index, axis in enumerate(axes):
        pads[axis % rank] = found["pads"][index]
        pads[axis % rank + rank] = found["pads"][index + len(axes)]
    found["pads"] = tuple(pads)
    if found["mode"] != "constant" or not found.get("value"):
        found.pop("value", None)


def _clip(layer: Layer, found: Attributes) -> None:
    for bound in ("min", "max"):
        if abs(found.get(bound, 0)) >= FLOAT_MAX:
            del found[bound]


def _squeeze(layer: Layer, found: Attributes) -> None:
    shape = layer.input(0).shape
    ones = [axis for axis, size in enumerate(shape) if size == 1]
    found["axes"] = _axes(found.get("axes", ones), len(shape))


def _unsqueeze(layer: Layer, found: Attributes) -> None:
    found["axes"] = _axes(found.get("axes", ()), layer.outputs[0].rank)


def _transpose(layer: Layer, found: Attributes) -> None:
    found.setdefault("perm", tuple(reversed(range(layer.input(0).rank))))


def _reshape(layer: Layer, found: Attributes) -> None:
    if 0 not in found.get("shape", ()):
        found.pop("allowzero", None)


def _shape(layer: Layer, found: Attributes) -> None:
    found.pop("end", None)


def _fill(layer: Layer, found: Attributes) -> None:
    value = found.get("value", Tensor((1,), "float32", (0.0,)))
    found["value"] = Tensor((1,), value.type, value.values)


def _power(layer: Layer, found: Attributes) -> None:
    if exponent := layer.input(1).values:
        found["exponent"] = float(exponent[0])


def _trilu(layer: Layer, found: Attributes) -> None:
    found.setdefault("diagonal", 0)


def _roi_align(layer: Layer, found: Attributes) -> None:
    found.setdefault("coordinate_transformation_mode", "output_half_pixel")


def _grid_sample(layer: Layer, found: Attributes) -> None:
    found["mode"] = found["mode"].removeprefix("bi")


RULES: dict[str, Callable[[Layer, Attributes], None]] = {
    "Clip": _clip,
    "ConstantOfShape": _fill,
    "GridSample": _grid_sample,
    "Pad": _pad,
    "Pow": _power,
    "Reshape": _reshape,
    "Resize": _resize,
    "RoiAlign": _roi_align,
    "Shape": _shape,
    "Slice": _slice,
    "Squeeze": _squeeze,
    "Transpose": _transpose,
    "Trilu": _trilu,
    "Unsqueeze": _unsqueeze,
    "Upsample": _resize,
    **dict.fromkeys(WINDOWS, _window),
    **dict.fromkeys(REDUCTIONS, _reduce),
    **dict.fromkeys(("Hardmax", "LogSoftmax", "Softmax"), _softmax),
}
