"""Running a sweep."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import Executor
from typing import Any, Protocol

from opsweep import _native
from opsweep._arguments import Grid, Level, StrPath, as_names, as_selection
from opsweep._check import Model
from opsweep._device import Device
from opsweep._executor import run_on
from opsweep._from_model import Calibration, Inputs, as_model_source
from opsweep._run import Run

_MOST_REPEATS = 1_000_000


class _DaskClient(Protocol):
    def get_executor(self, *, pure: bool) -> Executor: ...


def as_texts(values: Mapping[str, object] | None) -> dict[str, str]:
    return {key: str(value) for key, value in (values or {}).items()}


def native_options(
    *,
    device: str | type[Device] | None = None,
    reference: str | None = None,
    settings: Mapping[str, object] | None = None,
    fault: str | None = None,
    timeout: float | None = None,
    require: str | Iterable[str] | None = None,
    repeat: int = 1,
    **run_options: object,
) -> dict[str, object]:
    """`run_options` are as the native module takes them."""
    if timeout is not None and not timeout > 0:
        raise _native.InputError(f"timeout is {timeout}, not a positive number")
    if not (isinstance(repeat, int) and 1 <= repeat <= _MOST_REPEATS):
        raise _native.InputError(f"repeat is {repeat!r}, not an integer from 1 to {_MOST_REPEATS}")
    usual: dict[str, object] = {
        **dict.fromkeys(("out", "baseline", "waivers", "power_cycle"), ""),
        **dict.fromkeys(("resume", "allow_mixed", "progress", "in_place"), False),
        **dict.fromkeys(("jobs", "cycle_threshold", "reconnect", "budget"), None),
        **{"labels": {}, "shard": "1/1"},
    }
    return {
        **usual,
        **run_options,
        "device": device,
        "reference": reference or "",
        "settings": as_texts(settings),
        "fault": fault or "",
        "timeout": timeout,
        "require": as_names(require),
        "repeat": repeat,
    }


def prepare(target: StrPath, selection: _native.Selection, **options: Any) -> _native.Sweep:
    return _native.Sweep(os.fspath(target), selection, **native_options(**options))


def sweep(
    target: StrPath,
    *,
    ops: str | Iterable[str] | None = None,
    filter: str | None = None,
    level: Level | None = None,
    seed: int | None = None,
    grid: Grid | None = None,
    failed_in: StrPath | None = None,
    from_model: Model | None = None,
    inputs: Inputs | None = None,
    input_shapes: Mapping[str, Sequence[int]] | None = None,
    calibration: Calibration | None = None,
    method: str | None = None,
    nodes: Mapping[str, str | Sequence[str]] | None = None,
    hb_config: StrPath | None = None,
    device: str | type[Device] | None = None,
    reference: str | None = None,
    settings: Mapping[str, object] | None = None,
    fault: str | None = None,
    timeout: float | None = None,
    require: str | Iterable[str] | None = None,
    repeat: int = 1,
    labels: Mapping[str, object] | None = None,
    out: StrPath | None = None,
    resume: bool = False,
    allow_mixed: bool = False,
    shard: str = "1/1",
    baseline: StrPath | None = None,
    waivers: StrPath | None = None,
    cycle_threshold: float | None = None,
    budget: float | None = None,
    reconnect: float | None = None,
    power_cycle: str | None = None,
    jobs: int | None = None,
    executor: Executor | _DaskClient | None = None,
    progress: bool | None = None,
) -> Run:
    """Sweep a target on a device, as `opsweep run` does.

    `grid` maps parameters to the values to combine, as {"kernel_h": range(1, 33)}. With an
    `executor` or a Dask client, `jobs` is how many batches may be under way. The progress bar shows
    by default on a terminal and in a notebook. `from_model` cuts the cases from a model; the six
    keywords after it are those of `simulate`.
    """
    if jobs is not None and not jobs > 0:
        raise _native.InputError(f"jobs is {jobs}, not a positive number")
    interactive = sys.stderr.isatty() or "ipykernel" in sys.modules
    model = as_model_source(from_model, inputs, input_shapes, calibration, method, nodes, hb_config)
    prepared = prepare(
        target,
        as_selection(ops, filter, level, seed, grid, failed_in, model),
        device=device,
        reference=reference,
        settings=settings,
        fault=fault,
        timeout=timeout,
        require=require,
        repeat=repeat,
        labels=as_texts(labels),
        out=os.fspath(out or ""),
        resume=resume,
        allow_mixed=allow_mixed,
        shard=shard,
        baseline=os.fspath(baseline or ""),
        waivers=os.fspath(waivers or ""),
        cycle_threshold=cycle_threshold,
        budget=budget,
        reconnect=reconnect,
        power_cycle=power_cycle or "",
        jobs=jobs,
        progress=interactive if progress is None else progress,
        in_place=interactive,
    )
    if executor is None:
        return Run(prepared.run())
    pool = executor if isinstance(executor, Executor) else executor.get_executor(pure=False)
    return Run(run_on(pool, prepared, device if isinstance(device, type) else None, jobs))
