"""A whole model on one of the hardware models."""

import json
import os
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from opsweep import _native
from opsweep._arguments import StrPath, as_settings
from opsweep._check import Inputs, Model, as_inputs, as_model, model_options


def simulate(
    model: Model,
    target: StrPath,
    *,
    inputs: Inputs = None,
    calibration: StrPath | Mapping[str, StrPath] | None = None,
    method: str | None = None,
    seed: int = 0,
    timing_only: bool = False,
    input_shapes: Mapping[str, Sequence[int]] | None = None,
    nodes: Mapping[str, str | Sequence[str]] | None = None,
    hb_config: StrPath | None = None,
    device: str | None = None,
    settings: Mapping[str, object] | None = None,
    fault: str | None = None,
    trace: StrPath | None = None,
    html: StrPath | None = None,
    mean: float | Sequence[float] = (),
    scale: float | Sequence[float] = (),
    min_cosine: float | None = None,
    find_overrides: float | None = None,
    energy: Mapping[str, float] | None = None,
) -> dict[str, Any]:
    """Run a model (a path, ONNX bytes or a ModelProto), and return what `simulate --json` prints.

    `inputs` is a file or an array for a model with one input, a .npz file, or files or arrays by
    name. Each entry of the result's "outputs" also has its "values" as an array, unless the run is
    `timing_only`. Its "failed" is what the command's exit status says. `energy` gives the
    picojoules of a "mac", an "sram_byte" and a "dram_byte".
    """
    if isinstance(calibration, Mapping):
        folders = [f"{name}={os.fspath(folder)}" for name, folder in calibration.items()]
    else:
        folders = [] if calibration is None else [os.fspath(calibration)]
    text, values = _native.simulate(
        as_model(model),
        os.fspath(target),
        model_options(input_shapes, nodes, hb_config),
        calibration=folders,
        method=method or "",
        seed=seed,
        timing_only=timing_only,
        device=device or "",
        settings=as_settings(settings),
        energy=as_settings(energy),
        fault=fault or "",
        trace=os.fspath(trace or ""),
        html=os.fspath(html or ""),
        mean=np.ravel(mean).tolist(),
        scale=np.ravel(scale).tolist(),
        min_cosine=min_cosine,
        find_overrides=find_overrides,
        **as_inputs(inputs),
    )
    result: dict[str, Any] = json.loads(text)
    for output, array in zip(result["outputs"], values, strict=True):
        if array is not None:
            output["values"] = array
    return result
