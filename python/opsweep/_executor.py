"""Spreads a sweep's cases over a concurrent.futures.Executor, in batches."""

from __future__ import annotations

import time
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from opsweep import _native

_BATCHES_UNDER_WAY = 32
_SECONDS_FOR_A_BATCH = 5
_SECONDS_BETWEEN_LOOKS = 0.2
_FIRST_BATCH = 4
_LARGEST_BATCH = 1000


@dataclass(frozen=True)
class _Answer:
    lines: dict[int, str]
    files: dict[str, bytes]
    """The tensors of mismatches: a worker need not see the run's folder."""
    descriptions: list[str]
    """Of each copy of the device that the batch opened."""
    interruptions: dict[str, str]
    close_errors: list[str]
    max_copies: int | None
    seconds: float


def _run_batch(
    version: str, description: str, device_class: type | None, tasks: dict[int, str]
) -> _Answer:
    if version != _native.version:
        raise RuntimeError(f"a worker has opsweep {_native.version}, and the sweep {version}")
    start = time.monotonic()
    with (
        TemporaryDirectory() as folder,
        closing(_native.Runner(description, device_class, folder)) as runner,
    ):
        lines = {number: runner.run(task) for number, task in tasks.items()}
        paths = [path for path in Path(folder).rglob("*") if path.is_file()]
        return _Answer(
            lines,
            {str(path.relative_to(folder)): path.read_bytes() for path in paths},
            runner.device_descriptions(),
            runner.interruptions(),
            runner.close(),
            runner.max_copies(),
            time.monotonic() - start,
        )


def _take(sweep: _native.Sweep, count: int) -> dict[int, str]:
    tasks: dict[int, str] = {}
    while len(tasks) < count and (task := sweep.next()):
        number, text, huge = task
        tasks[number] = text
        if huge:
            break
    return tasks


def _keep(answer: _Answer, sweep: _native.Sweep, folder: Path) -> None:
    for description in answer.descriptions:
        sweep.describe_device(description)
    for name, content in answer.files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    sweep.add(answer.lines, answer.close_errors, answer.interruptions)


def run_on(
    executor: Executor, sweep: _native.Sweep, device_class: type | None, jobs: int | None
) -> Path:
    """The first batch runs alone, since the device must say how many copies may be open."""
    under_way: set[Future[_Answer]] = set()
    with closing(sweep):
        folder = sweep.open()
        arguments = (_native.version, sweep.description(), device_class)
        width, size = 1, _FIRST_BATCH
        try:
            while sweep.remaining() and not sweep.is_out_of_time():
                while len(under_way) < width and (tasks := _take(sweep, size)):
                    under_way.add(executor.submit(_run_batch, *arguments, tasks))
                if not under_way:
                    break
                done, under_way = wait(
                    under_way, _SECONDS_BETWEEN_LOOKS, return_when=FIRST_COMPLETED
                )
                for future in sorted(done, key=lambda each: each.exception() is not None):
                    answer = future.result()
                    _keep(answer, sweep, folder)
                    width = jobs or _BATCHES_UNDER_WAY
                    width = min(width, answer.max_copies or width)
                    pace = int(len(answer.lines) * _SECONDS_FOR_A_BATCH / answer.seconds)
                    share = max(sweep.remaining() // width, 8 * _FIRST_BATCH)
                    size = max(min(pace, share, _LARGEST_BATCH), 1)
        finally:
            for future in under_way:
                future.cancel()
        return sweep.finish()
