"""Arguments that several functions take, as the native module wants them."""

import os
from collections.abc import Iterable
from typing import Literal

from opsweep import _native

StrPath = str | os.PathLike[str]
Level = Literal["smoke", "nightly", "full"]


def as_names(names: str | Iterable[str] | None) -> list[str]:
    return names.split(",") if isinstance(names, str) else list(names or [])


def as_selection(
    ops: str | Iterable[str] | None, filter: str | None, level: Level, seed: int
) -> _native.Selection:
    if not 0 <= seed < 2**63:
        raise _native.InputError(f"seed is {seed}, not an integer from 0 to 2^63 - 1")
    return _native.Selection(as_names(ops), filter or "", level, seed)
