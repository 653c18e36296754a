"""Where the nodes of a model would run."""

import json
import os
from collections.abc import Mapping, Sequence
from typing import Any, Protocol

from opsweep import _native
from opsweep._arguments import StrPath


class _ModelProto(Protocol):
    def SerializeToString(self) -> bytes: ...


Model = StrPath | bytes | _ModelProto


def as_model(model: Model) -> bytes | str:
    if isinstance(model, str | os.PathLike):
        return os.fspath(model)
    return model if isinstance(model, bytes) else model.SerializeToString()


def check(
    model: Model, target: StrPath, *, input_shapes: Mapping[str, Sequence[int]] | None = None
) -> dict[str, Any]:
    """Judge each node of a model (a path, ONNX bytes or a ModelProto), as `check --json` does."""
    shapes = {name: list(shape) for name, shape in (input_shapes or {}).items()}
    result: dict[str, Any] = json.loads(_native.check(as_model(model), os.fspath(target), shapes))
    return result
