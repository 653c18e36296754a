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


def test_a_driver_that_leaks_is_not_taken_for_a_bad_link(board, tmp_path):
    run = opsweep.sweep(TARGET, device=board(leaks_out_at=12), out=tmp_path / "run")
    assert len(run.summary["interruptions"]) == 5
    assert set(failures(run).values()) == {"crash"}
    assert run.failed


def test_a_budget_that_ends_in_an_outage_is_not_green(board, unbroken, tmp_path):
    options = {"device": board(once_at=[FIRST], stays_down=True), "out": tmp_path / "run"}
    run = opsweep.sweep(TARGET, budget=0.1, **options)
    assert (run.failed, failures(run)) == (True, {})
    assert f"the device was lost at {FIRST}" in run.summary["headline"]
    assert f"the device was lost at {FIRST}" in (tmp_path / "run/junit.xml").read_text()
    (tmp_path / "needs-power").unlink()
    assert not opsweep.sweep(TARGET, resume=True, **options).failed
    assert (tmp_path / "run/results.jsonl").read_text() == unbroken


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


def test_a_budget_spreads_over_operators_and_types_and_says_what_it_left(tmp_path, in_own_folder):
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


def test_a_known_failure_stays_known_through_nights_that_left_it(tmp_path):
    def night(name, **options):
        device = f"python:{LINK.with_name('broken_runtime.py')}:BrokenRuntime"
        options |= {"device": device, "settings": {"garbles": "Tanh"}, "out": tmp_path / name}
        return opsweep.sweep("onnx", ops="Tanh", filter="*/float32/base/*", **options)

    first = night("1")
    night("2", baseline=tmp_path / "1", budget=1e-9)
    night("3", baseline=tmp_path / "2", budget=1e-9)
    last = night("4", baseline=tmp_path / "3")
    assert failures(last) == failures(first) != {}
    assert not last.failed

    night("alone", budget=1e-9)
    assert "new failure" in night("after", baseline=tmp_path / "alone").summary["headline"]


def test_a_budget_that_ran_nothing_is_not_green(tmp_path):
    run = opsweep.sweep("onnx", ops=OPS, device="reference", out=tmp_path, budget=1e-9)
    assert run.failed
    assert run.summary["left"]["operators"] == OPS
