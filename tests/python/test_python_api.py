"""Grids, data frames, executors, Ctrl-C and the pytest plugin."""

import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import pytest
from distributed import Client, LocalCluster

import opsweep

ENVIRONMENT = {**os.environ, "PYTHONPATH": str(Path(opsweep.__file__).parents[1])}
SWEEP = {"ops": ["Add", "Gemm", "MaxPool", "Relu"], "fault": "max_pool_pads_with_zero"}


def contents(run):
    files = sorted(path for path in (run.folder / "failures").rglob("*") if path.is_file())
    return run.results, {path.relative_to(run.folder): path.read_bytes() for path in files}


@pytest.fixture(scope="module")
def local(tmp_path_factory):
    run = opsweep.sweep("x5", **SWEEP, out=tmp_path_factory.mktemp("local"))
    assert run.failed
    return run


def test_a_grid_becomes_a_data_frame(tmp_path, capsys):
    grid = {"kernel_h": range(30, 33), "height": 40, "bias": [True, False]}
    run = opsweep.sweep("x5", ops="Conv", grid=grid, filter="Conv/*", out=tmp_path, progress=True)
    frame = run.to_pandas()
    verdicts = frame.groupby("params.kernel_h")["verdict"].agg(list).to_dict()
    assert verdicts == {30: ["pass"] * 2, 31: ["pass"] * 2, 32: ["fallback"] * 2}
    assert "6/6 cases" in capsys.readouterr().err
    assert "&lt;!doctype html" in run._repr_html_()
    with pytest.raises(opsweep.InputError, match="did you mean 'kernel_h'"):
        opsweep.cases("x5", ops="Conv", grid={"kernal_h": 1})


@pytest.mark.parametrize(
    "make", [ThreadPoolExecutor, lambda count: ProcessPoolExecutor(count, get_context("spawn"))]
)
def test_an_executor_gives_the_same_run(local, tmp_path, make):
    with make(2) as executor:
        run = opsweep.sweep("x5", **SWEEP, executor=executor, out=tmp_path)
    assert contents(run) == contents(local)


def test_dask_survives_the_death_of_a_worker(local, tmp_path):
    cluster = LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    )
    results = tmp_path / "results.jsonl"
    killed_at = []

    def kill_midway(process):
        while not (results.exists() and results.stat().st_size > 20_000):
            time.sleep(0.005)
        os.kill(process, signal.SIGKILL)
        killed_at.append(results.read_bytes().count(b"\n"))

    with cluster, Client(cluster) as client:
        victim = next(iter(client.run(os.getpid).values()))
        threading.Thread(target=kill_midway, args=[victim], daemon=True).start()
        run = opsweep.sweep("x5", **SWEEP, executor=client, out=tmp_path)
    assert 0 < killed_at[0] < len(local.results)
    assert contents(run) == contents(local)


def test_ctrl_c_stops_a_sweep_that_can_be_resumed(local, tmp_path):
    # A shell starts background jobs, such as this suite may be, with Ctrl-C ignored.
    script = "import opsweep, signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
    script += f"opsweep.sweep('x5', **{SWEEP}, jobs=1, out={str(tmp_path)!r})"
    results = tmp_path / "results.jsonl"
    command = [sys.executable, "-c", script]
    with subprocess.Popen(command, env=ENVIRONMENT, stderr=subprocess.PIPE, text=True) as process:
        while not (results.exists() and results.stat().st_size):
            assert process.poll() is None
            time.sleep(0.002)
        process.send_signal(signal.SIGINT)
        assert "KeyboardInterrupt" in process.stderr.read()
    assert contents(opsweep.sweep("x5", **SWEEP, out=tmp_path, resume=True)) == contents(local)


def test_the_plugin_makes_each_case_a_test(local, tmp_path):
    (tmp_path / "test_chip.py").write_text(
        "import pytest\n"
        f"@pytest.mark.opsweep('x5', ops='MaxPool', fault={SWEEP['fault']!r})\n"
        "def test_pool(opsweep_result):\n"
        "    assert opsweep_result['op'] == 'MaxPool'\n"
    )
    command = [sys.executable, "-m", "pytest", "-q", "-p", "opsweep.pytest_plugin", "--tb=line"]
    output = subprocess.run(
        command, cwd=tmp_path, env=ENVIRONMENT, capture_output=True, text=True, check=False
    ).stdout
    verdicts = [result["verdict"] for result in local.results if result["op"] == "MaxPool"]
    failed, skipped = verdicts.count("fail"), verdicts.count("skipped")
    assert f"{failed} failed, {len(verdicts) - failed - skipped} passed" in output
