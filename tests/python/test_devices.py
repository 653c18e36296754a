"""The protocol, and the devices that users write."""

import os
import runpy
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from conftest import PROGRAM

import opsweep

EXAMPLES = Path(__file__).parents[2] / "examples/devices"
SABOTEUR = Path(__file__).parent / "devices/saboteur.py"
TARGET = EXAMPLES / "board.toml"
PYTHON_BOARD = f"python:{EXAMPLES}/board.py:Board"
Board = runpy.run_path(str(EXAMPLES / "board.py"))["Board"]
VICTIM = "Relu/float32/rank=2/random"


@pytest.fixture
def sweep(tmp_path):
    def run(device, **options):
        out = tmp_path / f"run{len(list(tmp_path.glob('run*')))}"
        return opsweep.sweep(TARGET, device=device, out=out, **{"jobs": 1, **options})

    return run


def failures(run):
    return {result["id"]: result for result in run.results if result["verdict"] == "fail"}


def test_the_examples_pass_and_agree(runner, sweep):
    runs = [sweep(device) for device in (f"exec:{runner}", PYTHON_BOARD, Board)]
    for run in runs:
        assert not run.failed
        assert run.counts["pass"] >= 20
        assert run.counts["unsupported"] >= 2
        assert run.summary["device_description"].startswith("example board")
    verdicts = [[(r["id"], r["verdict"], r["placed"]) for r in run.results] for run in runs]
    assert verdicts[0] == verdicts[1] == verdicts[2]


@pytest.mark.parametrize(
    ("how", "reason", "cause"),
    [
        ("stray", "crash", "debug: launching kernel"),
        ("crash", "crash", "before it had answered"),
        ("hang", "timeout", "no answer in time"),
        ("half", "crash", "exited with status 3"),
        ("garbage", "crash", "malformed message"),
        ("huge", "crash", "above 2 GiB"),
        ("empty", "crash", "malformed reply"),
        ("other_case", "crash", "it answers the case"),
        ("wrong_size", "crash", "malformed tensor"),
        ("wrong_type", "crash", "unknown type 'float33'"),
    ],
)
def test_a_misbehaving_program_loses_one_case(runner, sweep, how, reason, cause):
    command = shlex.join([sys.executable, "-S", str(SABOTEUR), str(runner), how, VICTIM])
    run = sweep(f"exec:{command}", ops="Relu", timeout=3 if how == "hang" else None)
    assert list(failures(run)) == [VICTIM]
    failure = failures(run)[VICTIM]
    assert failure["reason"] == reason
    assert cause in failure["message"]
    assert "sensor 7 is too hot" in failure["message"]
    ids = [result["id"] for result in run.results]
    assert "pass" in {result["verdict"] for result in run.results[ids.index(VICTIM) :]}


@pytest.mark.parametrize(
    ("device", "status", "cause"),
    [
        ("exec:./no-such-runner", 3, "no-such-runner: not found"),
        ("exec:echo Welcome to the board; cat", 3, "Welcome to the board"),
        ("exec:echo no licence >&2; exit 4", 3, "no licence"),
        (r"exec:printf 'OPSW\4\0\0\0\n\2\10\2'; cat >/dev/null", 3, "speaks version 2"),
        ("exec:", 2, "names no command"),
        ("python:board", 2, "python:MODULE:CLASS"),
        ("python:no_such_module:Board", 2, "No module named 'no_such_module'"),
        (PYTHON_BOARD + "s", 2, "has no class Boards"),
        ("python:json:JSONDecoder", 2, "not a subclass of opsweep.Device"),
    ],
)
def test_a_device_that_cannot_start_stops_the_run(cli, tmp_path, device, status, cause):
    result = cli("run", "--target", TARGET, "--device", device, status=status, cwd=tmp_path)
    assert cause in result.stderr
    assert not any(path.stat().st_size for path in tmp_path.rglob("results.jsonl"))


def test_settings_reach_the_class(sweep):
    run = sweep(PYTHON_BOARD, ops="Relu", settings={"firmware": "2.5"})
    assert run.summary["device_description"] == "example board, firmware 2.5"
    with pytest.raises(opsweep.InputError, match="unexpected keyword argument 'firmwear'"):
        sweep(Board, settings={"firmwear": "2.5"})


@pytest.mark.parametrize(("copies", "opened"), [(1, 1), (2, 2), (None, 3)])
def test_a_device_limits_its_copies(sweep, tmp_path, copies, opened):
    class Counted(Board):
        max_copies = copies

        def __init__(self):
            (tmp_path / f"open-{os.getpid()}").touch()

        def run(self, case):
            while len(list(tmp_path.glob("open-*"))) < opened:
                time.sleep(0.01)
            return super().run(case)

    assert not sweep(Counted, jobs=3).failed
    assert len(list(tmp_path.glob("open-*"))) == opened


def test_an_exception_fails_its_case_and_the_next_copy_is_reset(sweep, tmp_path):
    log = tmp_path / "log"

    class Flaky(Board):
        def note(self, event):
            with log.open("a") as file:
                print(event, file=file)

        def run(self, case):
            print("printing is harmless")
            if case.id == VICTIM:
                raise OSError("the cable fell out")
            return super().run(case)

        def reset(self):
            self.note("reset")

        def close(self):
            self.note("close")

    (failure,) = failures(sweep(Flaky, ops="Relu")).values()
    assert (failure["id"], failure["reason"]) == (VICTIM, "crash")
    assert "OSError: the cable fell out" in failure["message"]
    assert "test_devices.py" in failure["message"]
    assert log.read_text().split() == ["close", "reset", "close"]


def test_a_flood_of_output_is_not_kept(sweep):
    class Loud(Board):
        def run(self, case):
            for _ in range(64):
                os.write(2, b"x" * (1 << 20))
            raise OSError(f"{os.fstat(2).st_size >> 20} MiB are held")

    (failure,) = failures(sweep(Loud, ops="Relu", filter=VICTIM)).values()
    assert failure["message"].startswith("OSError: 0 MiB are held")
    assert len(failure["message"]) < 5000


def is_running(process):
    try:
        return Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def test_a_hung_device_ends_with_a_killed_runner(tmp_path):
    device = "exec:sleep 60 & echo $$ $! > started; mv started processes; wait"
    command = [PROGRAM, "run", "--target", TARGET, "--device", device]
    with subprocess.Popen(command, cwd=tmp_path) as process:
        while not (tmp_path / "processes").exists():
            assert process.poll() is None
            time.sleep(0.01)
        process.send_signal(signal.SIGKILL)
    deadline = time.monotonic() + 10
    while any(map(is_running, (tmp_path / "processes").read_text().split())):
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_skips_cycles_and_unknown_placement_are_recorded(sweep):
    class Vague(Board):
        def can_run(self, case):
            return case.id != VICTIM

        def run(self, case):
            return opsweep.Outcome(super().run(case).outputs, cycles=42)

    results = {result["id"]: result for result in sweep(Vague, ops="Relu").results}
    assert results.pop(VICTIM)["reason"] == "cannot_run"
    ran = {(r["reason"], r["cycles"]) for r in results.values() if r["verdict"] == "pass"}
    assert ran == {("placement_unknown", 42)}


class Leaky(Board):
    def run(self, case):
        (output,) = super().run(case).outputs
        return opsweep.Outcome([np.where(output == 0, np.float32(-0.5), output)], "native")


def test_a_reference_device_supplies_the_expected_values(runner, sweep, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parent))
    leaky = "python:test_devices:Leaky"
    options = {"ops": "Relu", "filter": VICTIM}
    assert sweep(Leaky, **options).failed
    assert not sweep(Leaky, reference=leaky, **options).failed
    (failure,) = failures(sweep(f"exec:{runner}", reference=leaky, **options)).values()
    assert failure["reason"] == "mismatch"
    assert "-0.5" in failure["message"]
