"""A user's model as the source of cases. A run records files, so what is in memory becomes one."""

from __future__ import annotations

import hashlib
import io
import os
import uuid
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from opsweep import _native
from opsweep._arguments import StrPath
from opsweep._check import Model, as_model, as_overrides

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

Inputs: TypeAlias = "StrPath | ArrayLike | Mapping[str, StrPath | ArrayLike]"
Calibration: TypeAlias = StrPath | Mapping[str, StrPath]


def _kept_in_cache(content: bytes, suffix: str) -> str:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    path = cache / "opsweep" / "from-model" / f"{hashlib.sha256(content).hexdigest()[:16]}{suffix}"
    path.parent.mkdir(parents=True, exist_ok=True)
    # Another process may be reading the same file.
    draft = path.with_suffix(f".{uuid.uuid4().hex}")
    draft.write_bytes(content)
    return str(draft.replace(path))


def _as_path(value: StrPath | ArrayLike) -> str:
    if isinstance(value, str | os.PathLike):
        return os.fspath(value)
    import numpy as np

    content = io.BytesIO()
    np.save(content, np.asarray(value, order="C"), allow_pickle=False)
    return _kept_in_cache(content.getvalue(), ".npy")


def _as_entries(values: Inputs | None) -> list[str]:
    if isinstance(values, Mapping):
        return [f"{name}={_as_path(value)}" for name, value in values.items()]
    return [] if values is None else [_as_path(values)]


def as_model_source(
    from_model: Model | None,
    inputs: Inputs | None,
    input_shapes: Mapping[str, Sequence[int]] | None,
    calibration: Calibration | None,
    method: str | None,
    nodes: Mapping[str, str | Sequence[str]] | None,
    hb_config: StrPath | None,
) -> _native.ModelSource:
    model = "" if from_model is None else as_model(from_model)
    if from_model is not None and not model:
        raise _native.InputError("from_model is empty")
    return _native.ModelSource(
        _kept_in_cache(model, ".onnx") if isinstance(model, bytes) else model,
        [f"{name}={'x'.join(map(str, shape))}" for name, shape in (input_shapes or {}).items()],
        _as_entries(inputs),
        _as_entries(calibration),
        method or "",
        as_overrides(nodes),
        os.fspath(hb_config or ""),
    )
