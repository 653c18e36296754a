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


def as_overrides(nodes: Mapping[str, str | Sequence[str]] | None) -> list[str]:
    return [
        f"{name}={wish}"
        for name, wishes in (nodes or {}).items()
        for wish in ([wishes] if isinstance(wishes, str) else wishes)
    ]


def model_options(
    input_shapes: Mapping[str, Sequence[int]] | None,
    nodes: Mapping[str, str | Sequence[str]] | None,
    hb_config: StrPath | None,
) -> _native.ModelOptions:
    shapes = {name: list(shape) for name, shape in (input_shapes or {}).items()}
    return _native.ModelOptions(os.fspath(hb_config or ""), shapes, as_overrides(nodes))


def check(
    model: Model,
    target: StrPath,
    *,
    input_shapes: Mapping[str, Sequence[int]] | None = None,
    nodes: Mapping[str, str | Sequence[str]] | None = None,
    hb_config: StrPath | None = None,
) -> dict[str, Any]:
    """Judge each node of a model (a path, ONNX bytes or a ModelProto), as `check --json` does.

    `nodes` maps a node's name to "cpu", "accelerator" or "int16", or to several of these.
    """
    options = model_options(input_shapes, nodes, hb_config)
    result: dict[str, Any] = json.loads(_native.check(as_model(model), os.fspath(target), options))
    return result
