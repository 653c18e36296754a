"""Writes layers.jsonl, and the list of networks that goes with it."""

import csv
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from .defaults import without_defaults
from .meaning import FLOAT_MAX
from .network import Network
from .selection import LayerClass
from .trace import Tensor


def write_layers(path: Path, classes: Iterable[LayerClass]) -> None:
    path.write_text("".join(line(entry) + "\n" for entry in classes))


def write_networks(path: Path, networks: Iterable[Network]) -> None:
    with path.open("w", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["network", "family", "task", "origin", "credit"])
        for entry in sorted(networks, key=lambda entry: (entry.task, entry.name)):
            writer.writerow([entry.name, entry.family, entry.task, *entry.origin])


def line(entry: LayerClass) -> str:
    layer = entry.example
    fields: dict[str, Any] = {
        "op": layer.op,
        "opset": layer.opset,
        "attributes": {name: _plain(x) for name, x in without_defaults(layer).items()},
        "inputs": [_input(tensor) if tensor else None for tensor in layer.inputs],
    }
    if len(layer.outputs) != 1:
        fields["outputs"] = len(layer.outputs)
    fields |= {"networks": len(entry.networks), "from": entry.source}
    return json.dumps(fields, separators=(",", ":"), allow_nan=False)


def _input(tensor: Tensor) -> dict[str, Any]:
    fields: dict[str, Any] = {"shape": tensor.shape}
    if tensor.type != "float32":
        fields["type"] = tensor.type
    if tensor.constant:
        fields["constant"] = True
    if tensor.values is not None:
        fields["values"] = _plain(tensor.values)
    return fields


def _plain(value: Any) -> Any:
    if isinstance(value, Tensor):
        return {"type": value.type, "shape": value.shape, "values": _plain(value.values)}
    if isinstance(value, tuple):
        return [_plain(item) for item in value]
    if isinstance(value, bool):
        return int(value)
    if isinstance(value, float):
        # JSON has no infinity, and the largest float masks and bounds as well.
        finite = min(max(value, -FLOAT_MAX), FLOAT_MAX)
        # NumPy prints the fewest digits that give this float32.
        return float(str(np.float32(finite)))
    return value
