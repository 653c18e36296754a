"""A finished run's folder."""

from __future__ import annotations

import json
from functools import cached_property
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any

from opsweep import _native
from opsweep._arguments import StrPath

if TYPE_CHECKING:
    import pandas

_LARGEST_EMBEDDED_REPORT = 4 << 20


class Run:
    """A finished run, read from its folder. One that has lost results raises InputError."""

    def __init__(self, folder: StrPath) -> None:
        self.folder = Path(folder).absolute()
        _native.check_run(self.folder)
        self.summary: dict[str, Any] = json.loads((self.folder / "summary.json").read_bytes())
        self.counts: dict[str, int] = self.summary["counts"]
        self.failed: bool = self.summary["failed"]

    def __repr__(self) -> str:
        return f"<Run {self.summary['target']} on {self.summary['device']}: {self.counts}>"

    def __fspath__(self) -> str:
        return str(self.folder)

    def _repr_html_(self) -> str:
        """For a notebook: the report itself, unless it would bloat the notebook's file."""
        report = self.folder / "report.html"
        if report.stat().st_size > _LARGEST_EMBEDDED_REPORT:
            summary = (self.folder / "summary.md").read_text(encoding="utf-8")
            return f"<pre>{escape(summary)}\nReport: {escape(str(report))}</pre>"
        page = escape(report.read_text(encoding="utf-8"))
        return (
            f'<iframe sandbox="allow-scripts" width="100%" height="640" srcdoc="{page}"></iframe>'
        )

    @cached_property
    def results(self) -> list[dict[str, Any]]:
        """One dictionary for each line of results.jsonl."""
        with (self.folder / "results.jsonl").open("rb") as lines:
            return [json.loads(line) for line in lines]

    def to_pandas(self) -> pandas.DataFrame:
        """A row for each result, with a column such as `params.kernel_h` for each parameter."""
        import pandas

        return pandas.json_normalize(self.results, max_level=1).astype({"cycles": "Int64"})
