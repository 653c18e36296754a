"""A whole model over a grid of hardware settings."""

import json
import os
from collections.abc import Mapping, Sequence
from typing import Any

from opsweep import _native
from opsweep._arguments import Grid, StrPath, as_grid, as_settings
from opsweep._check import Inputs, Model, as_inputs, as_model, model_options


def explore(
    model: Model,
    target: StrPath,
    *,
    grid: Grid,
    settings: Mapping[str, object] | None = None,
    energy: Mapping[str, float] | None = None,
    inputs: Inputs = None,
    input_shapes: Mapping[str, Sequence[int]] | None = None,
    nodes: Mapping[str, str | Sequence[str]] | None = None,
    hb_config: StrPath | None = None,
    device: str | None = None,
    jobs: int | None = None,
    csv: StrPath | None = None,
    html: StrPath | None = None,
) -> dict[str, Any]:
    """Time a model at each point of a grid, and return what `explore --json` prints.

    `grid` gives the values to try for each setting, as in {"sram_kib": [1024, 2048]}. `settings`
    hold at every point. The other arguments are as for `simulate`.
    """
    text = _native.explore(
        as_model(model),
        os.fspath(target),
        model_options(input_shapes, nodes, hb_config),
        grid=list(as_grid(grid).items()),
        settings=as_settings(settings),
        energy=as_settings(energy),
        device=device or "",
        jobs=jobs,
        csv=os.fspath(csv or ""),
        html=os.fspath(html or ""),
        **as_inputs(inputs),
    )
    result: dict[str, Any] = json.loads(text)
    return result
