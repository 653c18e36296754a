"""Arguments that several functions take, as the native module wants them."""

import os
from collections.abc import Iterable, Mapping
from typing import Literal

from opsweep import _native

StrPath = str | os.PathLike[str]
Grid = Mapping[str, object]
Level = Literal["smoke", "nightly", "full"]


def as_names(names: str | Iterable[str] | None) -> list[str]:
    return names.split(",") if isinstance(names, str) else list(names or [])


def _as_values(values: object) -> list[str]:
    items = values if isinstance(values, Iterable) and not isinstance(values, str) else [values]
    return [str(int(item) if isinstance(item, bool) else item) for item in items]


def as_grid(grid: Grid | None) -> dict[str, list[str]]:
    return {name: _as_values(each) for name, each in (grid or {}).items()}


def as_settings(settings: Mapping[str, object] | None) -> dict[str, str]:
    return {key: str(value) for key, value in (settings or {}).items()}


def as_selection(
    ops: str | Iterable[str] | None,
    filter: str | None,
    level: Level | None,
    seed: int | None,
    grid: Grid | None,
    failed_in: StrPath | None,
    model: _native.ModelSource,
) -> _native.Selection:
    if seed is not None and not 0 <= seed < 2**63:
        raise _native.InputError(f"seed is {seed}, not an integer from 0 to 2^63 - 1")
    return _native.Selection(
        as_names(ops), filter or "", level, seed, as_grid(grid), os.fspath(failed_in or ""), model
    )
