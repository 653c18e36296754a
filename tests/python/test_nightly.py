"""Baselines, waivers, shards, and runs that are cut short."""

import json
import resource
import shutil
import signal
import subprocess
import time
import xml.etree.ElementTree as ET
from pathlib import Path

import pytest
from conftest import PROGRAM

import opsweep

FIXTURES = Path(__file__).parents[1] / "fixtures"
SWEEP = ["run", "--target=x5", "--ops=Add,Gemm,MaxPool"]
FAULT = "max_pool_pads_with_zero"


def lines_of(folder):
    return (folder / "results.jsonl").read_text().splitlines()


@pytest.fixture(scope="module")
def good(cli, tmp_path_factory):
    folder = tmp_path_factory.mktemp("good")
    cli(*SWEEP, "--out", folder, "--jobs=1")
    return folder


@pytest.fixture(scope="module")
def bad(cli, tmp_path_factory):
    folder = tmp_path_factory.mktemp("bad")
    cli(*SWEEP, "--out", folder, "--fault", FAULT, status=1)
    return folder


def ids_of(changes):
    return {kind: [each["id"] for each in found] for kind, found in changes.items() if found}


def test_diff_lists_new_failures_and_fixes(cli, good, bad):
    failed = [r["id"] for r in opsweep.Run(bad).results if r["verdict"] == "fail"]
    assert ids_of(json.loads(cli("diff", good, bad, "--json", status=1).stdout)) == {
        "new_failures": failed
    }
    assert ids_of(json.loads(cli("diff", bad, good, "--json").stdout)) == {"fixes": failed}


def test_diff_tells_slower_changed_and_vanished_cases_apart(cli, good, tmp_path):
    def kinds(*arguments, status):
        out = tmp_path / str(len(list(tmp_path.iterdir())))
        cli("run", "--target=x5", *arguments, "--out", out)
        return set(ids_of(json.loads(cli("diff", good, out, "--json", status=status).stdout)))

    assert kinds(SWEEP[2], "--set=dram_latency=500", status=1) == {"cycle_regressions"}
    assert kinds("--ops=Add", status=(0, 1)) == {"vanished"}
    assert "cycle_regressions" not in kinds(SWEEP[2], "--seed=1", status=(0, 1))


def test_with_a_baseline_only_what_is_new_fails(cli, good, bad, tmp_path):
    cli(*SWEEP, "--fault", FAULT, "--baseline", bad, "--out", tmp_path / "known")
    cli(*SWEEP, "--fault", FAULT, "--baseline", good, "--out", tmp_path / "new", status=1)
    assert opsweep.Run(tmp_path / "known").counts["fail"] > 0


def test_a_report_over_many_runs_names_the_first_failing_night(cli, good, bad, tmp_path):
    cli("report", good, bad, "--out", tmp_path)
    page = (tmp_path / "report.html").read_text()
    assert '"since":1' in page
    assert '"since":0' not in page


def test_waived_failures_stay_visible_and_stale_waivers_are_reported(cli, tmp_path):
    waivers = tmp_path / "waivers.toml"
    text = '[[waiver]]\npattern = "MaxPool/*"\nreason = "ticket 7"\nexpires = {}\n'
    text += '[[waiver]]\npattern = "Add/*"\nreason = "long fixed"\n'
    waivers.write_text("\ufeff" + text.format("2999-01-01"), newline="\r\n")
    cli(*SWEEP, "--fault", FAULT, "--waivers", waivers, "--out", tmp_path / "waived")
    run = opsweep.Run(tmp_path / "waived")
    assert run.summary["waivers"]["waived"] == run.counts["fail"] > 0
    assert [each["stale"] for each in run.summary["waivers"]["list"]] == [None, "no_failure"]
    waivers.write_text(text.format("2001-01-01"))
    cli(*SWEEP, "--fault", FAULT, "--waivers", waivers, "--out", tmp_path / "expired", status=1)
    waivers.write_text(text.format("2999-01-01").replace("pattern", "patern", 1))
    error = cli(*SWEEP, "--waivers", waivers, "--out", tmp_path / "none", status=2).stderr
    assert "waivers.toml:2" in error
    assert "did you mean 'pattern'" in error


def test_a_waiver_may_name_several_patterns_and_a_message(cli, tmp_path):
    waivers = tmp_path / "waivers.toml"
    text = '[[waiver]]\npattern = ["MaxPool/*", "Add/*"]\nreason = "ticket 7"\nmessage = "{}"\n'
    for message, status, stale in (("are wrong", 0, None), ("not implemented", 1, "no_failure")):
        waivers.write_text(text.format(message))
        out = tmp_path / message
        cli(*SWEEP, "--fault", FAULT, "--waivers", waivers, "--out", out, status=status)
        listed = opsweep.Run(out).summary["waivers"]["list"]
        assert [each["stale"] for each in listed] == [stale, "no_failure"]


def test_shards_merge_into_the_whole_run(cli, good, tmp_path):
    shards = [tmp_path / f"shard{number}" for number in (1, 2, 3)]
    for number, folder in enumerate(shards, 1):
        cli(*SWEEP, "--shard", f"{number}/3", "--out", folder)
    cli("merge", *reversed(shards), "--out", tmp_path / "whole")
    assert lines_of(tmp_path / "whole") == lines_of(good)
    assert opsweep.Run(tmp_path / "whole").summary["rules"] == opsweep.Run(good).summary["rules"]
    assert "2" in cli("merge", shards[0], shards[2], "--out", tmp_path / "gap", status=2).stderr
    cli(*SWEEP, "--shard=2/3", "--seed=1", "--out", tmp_path / "other")
    mixed = [shards[0], tmp_path / "other", shards[2]]
    assert "seed" in cli("merge", *mixed, "--out", tmp_path / "mixed", status=2).stderr


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_stopped_run_resumes_to_the_same_results(cli, good, tmp_path, stop):
    results = tmp_path / "results.jsonl"
    with subprocess.Popen([PROGRAM, *SWEEP, "--jobs=1", "--out", tmp_path]) as process:
        while not (results.exists() and results.stat().st_size > 10_000):
            assert process.poll() is None
            time.sleep(0.002)
        process.send_signal(stop)
    assert not (tmp_path / "summary.json").exists()
    results.write_bytes(results.read_bytes()[:-20])
    assert "seed" in cli(*SWEEP, "--seed=1", "--resume", "--out", tmp_path, status=2).stderr
    cli(*SWEEP, "--resume", "--out", tmp_path)
    assert lines_of(tmp_path) == lines_of(good)


def test_a_full_disk_loses_nothing(cli, good, tmp_path):
    room = (good / "results.jsonl").stat().st_size * 2 // 3

    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    assert "--resume" in cli(*SWEEP, "--out", tmp_path, status=3, preexec_fn=limit_files).stderr
    cli(*SWEEP, "--resume", "--out", tmp_path)
    assert lines_of(tmp_path) == lines_of(good)


def test_failed_in_runs_only_the_failures(bad, tmp_path):
    run = opsweep.sweep("x5", failed_in=bad, out=tmp_path)
    failed = [r for r in opsweep.Run(bad).results if r["verdict"] == "fail"]
    assert [r["digest"] for r in run.results] == [r["digest"] for r in failed]
    assert not run.failed


def test_a_run_and_a_target_of_format_1_still_open(cli, tmp_path):
    folder = shutil.copytree(FIXTURES / "run-1", tmp_path / "run")
    cli("report", folder)
    run = opsweep.Run(folder)
    assert len(ET.parse(folder / "junit.xml").findall(".//failure")) == run.counts["fail"] > 0
    assert ids_of(json.loads(cli("diff", FIXTURES / "run-1", folder, "--json").stdout)) == {}
    for result in run.results:
        status = int(result["verdict"] == "fail")
        replayed = json.loads(cli("replay", folder, result["id"], "--json", status=status).stdout)
        assert replayed["same_bytes"]
    rows = json.loads(cli("targets", FIXTURES / "target-1.toml", "--json").stdout)["operators"]
    assert [row["documented"] for row in rows] == ["native", "fallback"]


def test_a_later_format_is_refused(cli, tmp_path):
    folder = shutil.copytree(FIXTURES / "run-1", tmp_path / "run")
    summary = folder / "summary.json"
    summary.write_text(summary.read_text().replace('"format": 1', '"format": 2'))
    assert "newer" in cli("report", folder, status=2).stderr
