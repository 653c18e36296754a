"""Where the nodes of a model would run."""

import json
import os
from collections.abc import Mapping, Sequence
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike

from opsweep import _native
from opsweep._arguments import StrPath


class _ModelProto(Protocol):
    def SerializeToString(self) -> bytes: ...


Model = StrPath | bytes | _ModelProto
Inputs = StrPath | ArrayLike | Mapping[str, ArrayLike | StrPath] | None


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


def as_inputs(inputs: Inputs) -> dict[str, object]:
    """The keywords that the native module takes. An empty name is the first input's."""
    named = inputs if isinstance(inputs, Mapping) else {} if inputs is None else {"": inputs}
    files = {name: each for name, each in named.items() if isinstance(each, str | os.PathLike)}
    return {
        "input_files": [
            f"{name}={os.fspath(path)}" if name else os.fspath(path) for name, path in files.items()
        ],
        "arrays": {name: np.asarray(each) for name, each in named.items() if name not in files},
    }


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
    inputs: Inputs = None,
    device: str | None = None,
) -> dict[str, Any]:
    """Judge each node of a model (a path, ONNX bytes or a ModelProto), as `check --json` does.

    `nodes` maps a node's name, an operator or a glob to "cpu", "accelerator", "int16" or "int8",
    or to several of these. `inputs`, as for `simulate`, gives the sizes that the model leaves open.
    """
    options = model_options(input_shapes, nodes, hb_config)
    text = _native.check(
        as_model(model), os.fspath(target), options, device=device or "", **as_inputs(inputs)
    )
    result: dict[str, Any] = json.loads(text)
    return result
