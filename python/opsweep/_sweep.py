"""Running a sweep, and reading its folder."""

import json
import os
import sys
from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from opsweep import _native
from opsweep._arguments import Level, StrPath, as_names, as_selection
from opsweep._device import Device


class Run:
    """A finished run, read from its folder."""

    def __init__(self, folder: StrPath) -> None:
        self.folder = Path(folder).absolute()
        self.summary: dict[str, Any] = json.loads((self.folder / "summary.json").read_bytes())
        self.counts: dict[str, int] = self.summary["counts"]
        self.failed: bool = self.summary["failed"]

    def __repr__(self) -> str:
        return f"<Run {self.summary['target']} on {self.summary['device']}: {self.counts}>"

    @cached_property
    def results(self) -> list[dict[str, Any]]:
        """One dictionary for each line of results.jsonl."""
        with (self.folder / "results.jsonl").open("rb") as lines:
            return [json.loads(line) for line in lines]


def _as_texts(values: Mapping[str, object] | None) -> dict[str, str]:
    return {key: str(value) for key, value in (values or {}).items()}


def sweep(
    target: StrPath,
    *,
    ops: str | Iterable[str] | None = None,
    filter: str | None = None,
    level: Level = "smoke",
    seed: int = 0,
    device: str | type[Device] | None = None,
    reference: str | None = None,
    settings: Mapping[str, object] | None = None,
    fault: str | None = None,
    timeout: float | None = None,
    require: str | Iterable[str] | None = None,
    labels: Mapping[str, object] | None = None,
    out: StrPath | None = None,
    jobs: int | None = None,
    progress: bool | None = None,
) -> Run:
    """Sweep a target on a device, as `opsweep run` does.

    The progress bar shows by default when standard error is a terminal.
    """
    for name, value in (("jobs", jobs), ("timeout", timeout)):
        if value is not None and not value > 0:
            raise _native.InputError(f"{name} is {value}, not a positive number")
    folder = _native.sweep(
        os.fspath(target),
        as_selection(ops, filter, level, seed),
        device=device,
        reference=reference or "",
        settings=_as_texts(settings),
        fault=fault or "",
        timeout=timeout,
        require=as_names(require),
        labels=_as_texts(labels),
        out=os.fspath(out or ""),
        jobs=jobs,
        progress=sys.stderr.isatty() if progress is None else progress,
    )
    return Run(folder)
