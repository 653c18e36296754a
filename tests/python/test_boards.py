"""Boards that go away and come back, and boards that are slow."""

import json
import shlex
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import onnx
import pytest

import opsweep
import opsweep.backend

TARGET = Path(__file__).parents[2] / "examples/devices/board.toml"
LINK = Path(__file__).parent / "devices/rebooting_board.py"
FIRST, SECOND = "Relu/float32/rank=2/random", "Tanh/float32/rank=2/random"


@pytest.fixture
def board(runner, tmp_path):
    def device(**behaviour):
        (tmp_path / "board.json").write_text(json.dumps(behaviour))
        return "exec:" + shlex.join([sys.executable, "-S", str(LINK), str(runner), str(tmp_path)])

    return device


@pytest.fixture(scope="module")
def unbroken(runner, tmp_path_factory):
    out = tmp_path_factory.mktemp("unbroken")
    opsweep.sweep(TARGET, device=f"exec:{runner}", out=out)
    return (out / "results.jsonl").read_text()


def failures(run):
    return {each["id"]: each["reason"] for each in run.results if each["verdict"] == "fail"}


@pytest.mark.parametrize(
    ("behaviour", "options"),
    [
        ({"downtime": 1}, {}),
        ({"downtime": 0}, {}),
        ({"silently": True}, {"timeout": 3}),
        ({"downtime": 1, "any_copies": True, "seconds": 0.02}, {"jobs": 3}),
        ({"downtime": 1}, {"executor": ThreadPoolExecutor(1), "reconnect": 60}),
    ],
)
def test_two_reboots_give_the_results_of_an_unbroken_run(
    board, unbroken, tmp_path, behaviour, options
):
    device = board(once_at=[FIRST, SECOND], **behaviour)
    run = opsweep.sweep(TARGET, device=device, out=tmp_path / "run", **options)
    assert (tmp_path / "run/results.jsonl").read_text() == unbroken
    assert not run.failed
    interrupted = {each["case"]: each["message"] for each in run.summary["interruptions"]}
    assert "closed by remote host" in interrupted[FIRST]
    assert SECOND in interrupted
    assert "run again after the link to the device dropped" in run.summary["headline"]


def test_only_the_case_that_takes_the_board_down_is_blamed(board, tmp_path):
    device = board(always_at=[FIRST], any_copies=True, seconds=0.02, downtime=0.5)
    run = opsweep.sweep(TARGET, device=device, out=tmp_path / "run", jobs=3)
    assert failures(run) == {FIRST: "crash"}


@pytest.mark.parametrize(("behaviour", "options"), [({"aborts": True}, {}), ({}, {"reconnect": 0})])
def test_a_case_gets_no_second_run(board, tmp_path, behaviour, options):
    device = board(once_at=[FIRST], **behaviour)
    run = opsweep.sweep(TARGET, device=device, out=tmp_path / "run", **options)
    assert failures(run) == {FIRST: "crash"}


def test_the_power_is_cycled_once_for_each_outage(board, unbroken, cli, tmp_path):
    device = board(once_at=[FIRST, SECOND], stays_down=True, downtime=1)
    cycle = ["--power-cycle", "rm needs-power; echo cycled >> log"]
    cli("run", "--target", TARGET, "--device", device, "--out", "run", *cycle, cwd=tmp_path)
    assert (tmp_path / "log").read_text().split() == ["cycled"] * 2
    assert (tmp_path / "run/results.jsonl").read_text() == unbroken


def test_a_board_that_stays_away_stops_the_run_with_nobody_blamed(board, unbroken, cli, tmp_path):
    device = board(once_at=[FIRST], stays_down=True)
    command = ["run", "--target", TARGET, "--device", device, "--out", tmp_path / "run"]
    stopped = cli(*command, "--reconnect", 1, "--power-cycle", "false", status=3)
    assert "in 1 seconds of trying, and `false` failed" in stopped.stderr
    assert "no route to host" in stopped.stderr
    (tmp_path / "needs-power").unlink()
    cli(*command, "--resume")
    assert (tmp_path / "run/results.jsonl").read_text() == unbroken


@pytest.mark.parametrize(
    "arguments",
    [["--budget", "0"], ["--budget", "inf"], ["--reconnect", "-1"], ["--reconnect", "soon"]],
)
def test_a_time_that_is_none_is_refused(cli, tmp_path, arguments):
    refused = cli("run", "--target", TARGET, *arguments, status=2, cwd=tmp_path)
    assert arguments[0] in refused.stderr


OPS = ["Abs", "Add", "Relu", "Transpose"]


class Tiring(opsweep.Device):
    """Answers so many cases, and then takes longer than any budget here."""

    max_copies = 1

    def __init__(self, cases="inf"):
        self.cases, self.seen = float(cases), set()

    def run(self, case):
        self.seen.add(case.id)
        if len(self.seen) > self.cases and Path("tired").exists():
            time.sleep(3600)
        return opsweep.Outcome(
            opsweep.backend.prepare(onnx.load_from_string(case.model)).run(case.inputs)
        )


def test_a_budget_spreads_over_operators_and_types_and_says_what_it_left(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    options = {"ops": OPS, "device": Tiring, "settings": {"cases": 24}}
    whole = opsweep.sweep("onnx", out="whole", **options)
    Path("tired").touch()
    run = opsweep.sweep("onnx", out="part", budget=0.1, baseline="whole", **options)
    ran = [each for each in run.results if each["comparison"]]
    assert {each["op"] for each in ran} == set(OPS)
    assert len({(each["op"], each["dtype"]) for each in ran}) >= 16
    left = [each for each in run.results if each["reason"] == "out_of_time"]
    assert run.summary["left"] == {"cases": len(left), "operators": []}
    assert f"{len(left)} of {len(whole.results)} cases left" in run.summary["headline"]
    assert run.summary["skipped_by_device"] == 0
    assert not run.failed

    Path("tired").unlink()
    resumed = opsweep.sweep("onnx", out="part", resume=True, **options)
    assert resumed.results == whole.results
    assert "left" not in resumed.summary


def test_a_budget_that_ran_nothing_is_not_green(tmp_path):
    run = opsweep.sweep("onnx", ops=OPS, device="reference", out=tmp_path, budget=1e-9)
    assert run.failed
    assert run.summary["left"]["operators"] == OPS
