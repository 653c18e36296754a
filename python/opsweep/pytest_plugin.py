"""Makes each case of a sweep a test.

@pytest.mark.opsweep("x5", ops=["Conv"], device=MyBoard)
def test_conv(opsweep_result):
    assert opsweep_result["cycles"] < 10**6  # optional: a failing verdict fails the test anyway
"""

from __future__ import annotations

import json
import os
import warnings
from collections.abc import Iterator
from typing import Any

import pytest

from opsweep import _native
from opsweep._arguments import StrPath, as_selection
from opsweep._from_model import as_model_source
from opsweep._sweep import prepare

_FIXTURE = "opsweep_result"
_FAILURE = pytest.StashKey[str]()
_SELECTION = ("ops", "filter", "level", "seed", "grid", "failed_in")
_MODEL = ("from_model", "inputs", "input_shapes", "calibration", "method", "nodes", "hb_config")
_DEVICE = ("device", "reference", "settings", "fault", "timeout", "require", "repeat")


class _MarkedSweep:
    def __init__(self, target: StrPath, **options: Any) -> None:
        if unknown := set(options) - {*_SELECTION, *_MODEL, *_DEVICE}:
            raise TypeError(f"the opsweep mark takes no {', '.join(sorted(unknown))}")
        model = as_model_source(**{name: options.pop(name, None) for name in _MODEL})
        chosen = {name: options.pop(name, None) for name in _SELECTION}
        selection = as_selection(**chosen, model=model)
        self.plan = _native.Plan(os.fspath(target), selection)
        if not len(self.plan):
            raise _native.InputError("the opsweep mark selects no case")
        self.description = prepare(target, selection, **options).description()
        device = options.get("device")
        self.device_class = device if isinstance(device, type) else None
        self.uncompared: set[int] = set()


class _OpenDevice:
    """One at a time, since two tests may name the same board."""

    def __init__(self) -> None:
        self._sweep: _MarkedSweep | None = None
        self._runner: _native.Runner | None = None

    def run(self, sweep: _MarkedSweep, index: int) -> tuple[str, bool]:
        """The case's result, and whether it would fail a run."""
        if self._runner is None or self._sweep is not sweep:
            self.close()
            self._sweep = sweep
            self._runner = _native.Runner(sweep.description, sweep.device_class, "")
        line = self._runner.run(sweep.plan.task(index))
        return line, self._runner.fails(line)

    def close(self) -> None:
        runner, self._runner = self._runner, None
        for error in runner.close() if runner else []:
            warnings.warn(f"the device did not close cleanly: {error}", stacklevel=1)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "opsweep(target, ...): run the test on each selected case")


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if mark := metafunc.definition.get_closest_marker("opsweep"):
        sweep = _MarkedSweep(*mark.args, **mark.kwargs)
        indices = range(len(sweep.plan))
        metafunc.parametrize(
            _FIXTURE,
            [(sweep, index) for index in indices],
            ids=[json.loads(sweep.plan.describe(index))["id"] for index in indices],
            indirect=True,
        )


@pytest.fixture(scope="session")
def _opsweep_device() -> Iterator[_OpenDevice]:
    device = _OpenDevice()
    yield device
    device.close()


def _explain(result: dict[str, Any]) -> str:
    return f"{result['reason']}: {result['message'] or result['id']}"


@pytest.fixture
def opsweep_result(request: pytest.FixtureRequest, _opsweep_device: _OpenDevice) -> dict[str, Any]:
    """The case's line of results.jsonl."""
    sweep, index = request.param
    line, fails = _opsweep_device.run(sweep, index)
    result: dict[str, Any] = json.loads(line)
    if result["comparison"] is None:
        sweep.uncompared.add(index)
    if fails:
        request.node.stash[_FAILURE] = _explain(result)
    elif len(sweep.uncompared) == len(sweep.plan):
        request.node.stash[_FAILURE] = "the sweep compared nothing"
    return result


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_call(item: pytest.Item) -> None:
    if result := getattr(item, "funcargs", {}).get(_FIXTURE):
        if _FAILURE in item.stash:
            pytest.fail(item.stash[_FAILURE], pytrace=False)
        if result["verdict"] == "skipped":
            pytest.skip(_explain(result))
