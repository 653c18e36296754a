"""A network to harvest, and where it comes from."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

Task = Literal[
    "audio",
    "classification",
    "detection",
    "generation",
    "geometry",
    "language",
    "segmentation",
    "super-resolution",
    "vision transformer",
]
# Writes an ONNX model whose inputs have fixed sizes.
Export = Callable[[Path], None]


class Origin(NamedTuple):
    source: str
    credit: str


@dataclass(frozen=True)
class Network:
    name: str
    family: str
    task: Task
    origin: Origin
    export: Export
