"""A run's status: what fails it, what is refused, and that every output shows the same decision."""

import json
import os
import re
import runpy
import shutil
import subprocess
import sys
import xml.etree.ElementTree as ET
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import opsweep

HERE = Path(__file__).parent
TARGET = HERE.parents[1] / "examples/devices/board.toml"
Moody = runpy.run_path(str(HERE / "devices/moody.py"))["Moody"]
MOODY = f"python:{HERE}/devices/moody.py:Moody"
SELECTION = {"ops": "Tanh", "filter": "*/float32/*/random"}
SLIGHTLY_OFF = {"factor": 1.001}
SLOW = {"cycles": 1000}
ALL_NAN = {"factor": float("nan")}


@pytest.fixture
def night(tmp_path, monkeypatch):
    def run(mood=None, target=TARGET, **options):
        monkeypatch.setenv("MOOD", json.dumps(mood or {}))
        out = tmp_path / f"night{len(list(tmp_path.glob('night*')))}"
        return opsweep.sweep(target, **{"device": Moody, "out": out, **SELECTION, **options})

    return run


@pytest.fixture
def waiver(tmp_path):
    def write(*lines, pattern='"Tanh/*"'):
        path = tmp_path / "waivers.toml"
        path.write_text("\n".join(["[[waiver]]", f"pattern = {pattern}", 'reason = "r"', *lines]))
        return path

    return write


def shown(run):
    """The headline, once every file of the run is seen to agree with it."""
    headline = run.summary["headline"]
    assert headline.startswith("failed" if run.failed else "passed")
    assert (run.folder / "summary.md").read_text().splitlines()[0].endswith(headline)
    page = (run.folder / "report.html").read_text()
    assert f'"headline":"{headline}"' in page
    assert f'"failed":{json.dumps(not run.failed)}' not in page
    suite = ET.parse(run.folder / "junit.xml").find("testsuite")
    assert suite.find("properties/property[@name='headline']").get("value") == headline
    for attribute, tag in (("tests", "testcase"), ("failures", "failure"), ("skipped", "skipped")):
        assert int(suite.get(attribute)) == len(suite.findall(f".//{tag}"))
    assert (int(suite.get("failures")) > 0) == run.failed
    return headline


def files_of(*runs):
    return {path: path.read_bytes() for run in runs for path in Path(run).glob("*.*")}


def edit_results(run, edit):
    results = [edit(result) for result in run.results]
    lines = (json.dumps(result, separators=(",", ":")) + "\n" for result in results if result)
    (run.folder / "results.jsonl").write_text("".join(lines))


def interrupt(run):
    kept = {result["id"] for result in run.results[:2]}
    edit_results(run, lambda result: result if result["id"] in kept else None)
    (run.folder / "summary.json").unlink()
    return run.folder


@pytest.mark.parametrize(
    ("before", "after", "seed"),
    [
        (SLIGHTLY_OFF, ALL_NAN, 0),
        (SLIGHTLY_OFF, ALL_NAN, 1),
        (SLIGHTLY_OFF, {"factor": 1.01}, 0),
        ({**ALL_NAN, "every": 3}, ALL_NAN, 0),
    ],
)
def test_a_known_failure_that_grows_much_worse_fails(cli, night, before, after, seed):
    old = night(before)
    new = night(after, baseline=old, seed=seed)
    assert new.failed
    assert "worsened failures" in shown(new)
    changes = json.loads(cli("diff", old.folder, new.folder, "--json", status=1).stdout)
    assert len(changes["worsened"]) == new.summary["baseline"]["counts"]["worsened"] > 0


@pytest.mark.parametrize("factor", [1.001, 1.003, 1.0005])
def test_a_known_failure_of_about_the_same_size_stays_known(night, factor):
    run = night({"factor": factor}, baseline=night(SLIGHTLY_OFF))
    assert shown(run) == f"passed: {run.counts['fail']} known failures"


def test_failures_of_a_baseline_that_has_no_errors_stay_known(night):
    old = night(SLIGHTLY_OFF)
    edit_results(old, lambda one: {k: v for k, v in one.items() if k not in ("error", "everyday")})
    assert shown(night(ALL_NAN, baseline=old)) == f"passed: {old.counts['fail']} known failures"


@pytest.mark.parametrize("seed", [0, 1])
def test_a_device_that_drops_out_is_named_and_fails_against_a_baseline(cli, night, seed):
    good = night()
    alone = night({"runs": 1}, seed=seed)
    cases = len(alone.results)
    assert shown(alone) == f"passed: {cases - 1} of {cases} cases skipped by the device"
    assert "newly skipped" in cli("diff", good.folder, alone.folder, status=1).stdout
    held = night({"runs": 1}, seed=seed, baseline=good)
    assert held.failed
    assert "newly skipped cases" in shown(held)
    assert not night({"runs": 1}, seed=seed, baseline=alone).failed


def test_require_all_fails_on_any_skip_by_the_device(cli, night):
    whole = night(require="all")
    assert shown(whole) == "passed"
    mood = {"runs": len(whole.results) - 1}
    run = night(mood, require="all", baseline=night(mood))
    assert shown(run).startswith("failed: 1 skipped case under --require all")


def test_a_case_that_is_no_longer_planned_is_named_and_does_not_fail(night):
    wide = night(ops="Relu,Tanh")
    narrow = night(baseline=wide)
    gone, cases = len(wide.results) - len(narrow.results), len(wide.results)
    assert shown(narrow) == f"passed: {gone} of {cases} cases of the baseline vanished"


def test_many_cases_beyond_the_limits_are_named(night, target_file):
    strict = TARGET.read_text().replace("[op.Tanh.board]", '[op.Tanh.board]\nr = "input.rank <= 1"')
    assert "cases beyond the documented limits" in shown(night(target=target_file(strict)))


def test_weak_cases_and_everyday_layers_are_counted_and_fail_nothing(cli, night):
    good, run = night(), night(require="all")
    first, second = (result["id"] for result in run.results[:2])
    weak = {"verdict": "skipped", "reason": "weak", "comparison": None}
    edit_results(
        run,
        lambda one: {
            **one,
            **(weak if one["id"] == first else {}),
            "everyday": one["id"] in (first, second),
        },
    )
    assert " passed" in cli("diff", good.folder, run.folder).stdout
    text = cli("report", run.folder).stdout
    assert "1 of 2 everyday layers ran" in text
    assert "Cases skipped by the device: 0. Weak cases, which are no evidence: 1." in text


def test_resuming_a_finished_run_keeps_its_baseline_and_waivers(night, waiver):
    good = night()
    slow = night(SLOW, baseline=good)
    assert shown(night(SLOW, out=slow.folder, resume=True)) == shown(slow) != "passed"
    waived = night(SLIGHTLY_OFF, waivers=waiver())
    assert not night(SLIGHTLY_OFF, out=waived.folder, resume=True).failed


@pytest.mark.parametrize("damage", ["{", '{"weak": null}', None])
def test_losing_the_summary_does_not_lose_the_baseline(night, damage):
    good = night()
    slow = night(SLOW, baseline=good)
    summary = slow.folder / "summary.json"
    summary.write_text(damage) if damage else summary.unlink()
    with pytest.raises(opsweep.InputError, match="give --baseline"):
        night(SLOW, out=slow.folder, resume=True)
    assert night(SLOW, out=slow.folder, resume=True, baseline=good).failed


@pytest.mark.parametrize("file", ["summary.json", "results.jsonl", "changes.jsonl"])
@pytest.mark.parametrize(
    ("old", "new"),
    [("{", '{"z":' + "[" * 200_000 + "]" * 200_000 + ","), (r'("cycles|"exact)": ?', r'\1":-1')],
    ids=["deep", "negative"],
)
def test_an_absurd_field_is_damage(cli, night, file, old, new):
    path = night(SLOW, baseline=night()).folder / file
    path.write_text(re.sub(old, new, path.read_text(), count=1))
    assert file in cli("report", path.parent, status=2).stderr


def test_a_given_threshold_outranks_the_one_that_comes_with_a_kept_baseline(night):
    slow = night(SLOW, baseline=night())
    assert slow.failed
    assert not night(SLOW, out=slow.folder, resume=True, cycle_threshold=1e9).failed


def test_merging_keeps_the_shards_baseline(cli, night, tmp_path):
    good = night()
    shards = [night(SLOW, shard=f"{number}/2", baseline=good).folder for number in (1, 2)]
    assert "slower cases" in cli("merge", *shards, "--out", tmp_path / "whole", status=1).stdout
    shutil.rmtree(good.folder)
    assert "give --baseline" in cli("merge", *shards, "--out", tmp_path / "no", status=2).stderr


def test_a_weak_case_confirms_the_fix_of_its_own_failure(night):
    weak = {"target": "onnx", "ops": "Relu", "filter": "Relu/float32/*/negative"}
    broken = night(ALL_NAN, **weak)
    fixed = night(**weak, failed_in=broken.folder, baseline=broken)
    assert fixed.summary["weak"] == fixed.summary["baseline"]["counts"]["fixes"] > 0
    assert not fixed.failed
    assert night(**weak).failed


def test_a_failure_whose_waiver_has_expired_fails_with_a_baseline_too(night, waiver):
    waived = night(SLIGHTLY_OFF, waivers=waiver("expires = 2999-01-01"))
    failures = waived.counts["fail"]
    assert shown(waived) == f"passed: {failures} waived failures"
    expired = night(SLIGHTLY_OFF, waivers=waiver("expires = 2001-01-01"), baseline=waived)
    assert shown(expired) == f"failed: {failures} failures whose waiver has expired"
    assert shown(night(waivers=waiver("expires = 2001-01-01"))) == "passed"


@pytest.mark.parametrize(
    ("cap", "within", "above"),
    [
        ("max_error = 0.002", SLIGHTLY_OFF, {"factor": 1.003}),
        ("max_error = 1", {"factor": 0.5}, ALL_NAN),
        ("max_share = 0.9", {**ALL_NAN, "every": 1000}, ALL_NAN),
    ],
)
def test_a_waiver_excuses_no_more_than_its_cap(night, waiver, cap, within, above):
    options = {"waivers": waiver(cap), "filter": "*/float32/base/random"}
    assert shown(night(within, **options)) == "passed: 1 waived failure"
    first = night(above, **options)
    for run in (first, night(above, **options, baseline=first)):
        assert shown(run) == "failed: 1 failure whose waiver is exceeded"


def test_only_a_waiver_with_a_cap_excuses_a_worsened_failure(night, waiver):
    old = night(SLIGHTLY_OFF)
    assert "worsened" in shown(night(ALL_NAN, baseline=old, waivers=waiver()))
    assert not night(ALL_NAN, baseline=old, waivers=waiver("max_error = inf")).failed


def test_a_waiver_counts_its_cases_over_all_its_patterns(night, waiver):
    old = night(SLIGHTLY_OFF)
    failures = old.counts["fail"]

    def expecting(cases):
        waivers = waiver(f"cases = {cases}", pattern='["Tanh/*/base/*", "Tanh/*"]')
        run = night(SLIGHTLY_OFF, waivers=waivers, baseline=old)
        return shown(run), run.summary["waivers"]["list"][0]["stale"]

    assert expecting(failures) == (f"passed: {failures} waived failures", None)
    assert expecting(failures + 1) == (f"passed: {failures} waived failures", "fewer_cases")
    assert expecting(failures - 1)[0] == f"failed: {failures} failures whose waiver is exceeded"


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (['max_error = "1%"'], "'max_error' must be a number"),
        (["max_error = nan"], "'max_error' must be a number"),
        (["max_share = 5"], "'max_share' must be a number from 0 to 1"),
        (["max_share = 0.5", 'failure = "crash"'], "'max_share' caps a mismatch"),
        (["cases = 0"], "'cases' is 0"),
    ],
)
def test_a_bad_limit_in_a_waiver_is_refused(night, waiver, lines, cause):
    with pytest.raises(opsweep.InputError, match=f"waivers.toml:4: {cause}"):
        night(waivers=waiver(*lines))


def test_a_baseline_of_another_seed_or_device_is_named_and_its_cycles_compared(night):
    good = night()
    assert shown(night(seed=1, baseline=good)).endswith("the baseline has another seed")
    slow = night({"cycles": 100_000}, seed=1, baseline=good)
    assert slow.failed
    assert "slower cases" in shown(slow)
    other = night(device="reference", baseline=good)
    assert shown(other) == "passed: the baseline has another device and device description"


def test_a_baseline_of_another_target_is_refused_before_any_case(cli, night, tmp_path):
    board = night()
    out = tmp_path / "refused"
    sweep = ["run", "--target=x5", "--ops=Relu", "--filter=*/base/random", "--out", out]
    assert "target 'board'" in cli(*sweep, "--baseline", board.folder, status=2).stderr
    assert not out.exists()
    cli(*sweep)
    cli("diff", board.folder, out, status=2)
    cli("report", board.folder, out, "--out", tmp_path / "trend", status=2)
    cli("merge", out, "--baseline", board.folder, "--out", tmp_path / "merged", status=2)
    assert not (tmp_path / "merged").exists()


def test_a_run_is_not_its_own_baseline(night):
    run = night(ALL_NAN)
    with pytest.raises(opsweep.InputError, match="its own baseline"):
        night(ALL_NAN, out=run, resume=True, baseline=run)


@pytest.mark.parametrize("on_executor", [False, True])
def test_resuming_on_another_device_needs_allow_mixed(night, on_executor):
    folder = interrupt(night())
    before = files_of(folder)
    with ThreadPoolExecutor(1) as pool:
        options = {"out": folder, "resume": True, "executor": pool if on_executor else None}
        with pytest.raises(opsweep.InputError, match="is 'firmware 2', not 'firmware 1'"):
            night({"firmware": 2}, **options)
        assert files_of(folder) == before
        mixed = night({"firmware": 2}, **options, allow_mixed=True)
    assert mixed.summary["device_description"] == "firmware 1; firmware 2"
    assert shown(mixed) == "passed: results of mixed devices or labels"


@pytest.mark.parametrize(
    ("mood", "label", "field", "both"),
    [
        ({"firmware": 2}, "a", "device_description", "firmware 1; firmware 2"),
        ({}, "b", "labels", {"board": "a, b"}),
    ],
)
def test_merging_unlike_shards_needs_allow_mixed(cli, night, tmp_path, mood, label, field, both):
    first = night(shard="1/2", labels={"board": "a"})
    second = night(mood, shard="2/2", labels={"board": label})
    merge = ["merge", second.folder, first.folder, "--out", tmp_path / "whole"]
    assert "--allow-mixed" in cli(*merge, status=2).stderr
    assert not (tmp_path / "whole").exists()
    cli(*merge, "--allow-mixed")
    assert opsweep.Run(tmp_path / "whole").summary[field] == both


@pytest.mark.parametrize(("first", "both"), [([], "(none), 2"), (["--label=firmware=1"], "1, 2")])
def test_resuming_does_not_relabel_results(cli, tmp_path, first, both):
    sweep = ["run", "--target", TARGET, "--device=reference", "--ops=Relu", "--out", tmp_path]
    cli(*sweep, *first)
    before = files_of(tmp_path)
    assert "label firmware" in cli(*sweep, "--resume", "--label=firmware=2", status=2).stderr
    assert "no case ran" in cli(*sweep, "--resume").stderr
    assert files_of(tmp_path) == before
    cli(*sweep, "--resume", "--label=firmware=2", "--allow-mixed")
    assert opsweep.Run(tmp_path).summary["labels"] == {"firmware": both}


@pytest.mark.parametrize(
    "damage", [lambda lines: lines[:1], lambda lines: [], lambda lines: [lines[0], *lines[:-1]]]
)
def test_a_run_that_has_lost_results_is_refused_until_it_is_resumed(cli, night, tmp_path, damage):
    whole, run = night(), night(ALL_NAN)
    path = run.folder / "results.jsonl"
    lines = path.read_text().splitlines(keepends=True)
    path.write_text("".join(damage(lines)))
    before = files_of(run)
    for command in (["report"], ["diff", whole.folder], ["merge", "--out", tmp_path / "merged"]):
        assert f"of the run's {len(lines)} results" in cli(*command, run.folder, status=2).stderr
    for use in (lambda: opsweep.Run(run), lambda: night(baseline=run)):
        with pytest.raises(opsweep.InputError, match="has only"):
            use()
    assert files_of(run) == before
    assert night(ALL_NAN, out=run, resume=True).failed
    assert path.read_text() == "".join(lines)


def test_a_run_that_has_lost_its_changes_is_refused(cli, night):
    run = night(ALL_NAN, baseline=night())
    (run.folder / "changes.jsonl").write_text("")
    assert "changes.jsonl is damaged" in cli("report", run.folder, status=2).stderr


def test_a_trend_keeps_each_nights_files_and_status(cli, night, tmp_path):
    good = night()
    runs = [good, night(ALL_NAN, baseline=good), night(ALL_NAN, baseline=good)]
    folders = [run.folder for run in runs]
    before = files_of(*runs)
    assert shown(runs[-1]) in cli("report", *folders, cwd=tmp_path).stdout
    assert f'"headline":"{shown(runs[-1])}"' in (tmp_path / "trend.html").read_text()
    cli("report", *folders, "--out", folders[-1], status=2)
    cli("report", folders[-1])
    assert files_of(*runs) == before


def test_a_run_of_the_first_release_is_a_baseline(cli, tmp_path):
    old = shutil.copytree(HERE.parent / "fixtures/run-1", tmp_path / "old")
    options = {"ops": "Add", "grid": opsweep.Run(old).summary["selection"]["grid"]}
    options |= {"fault": "requantiser_rounds_half_up", "baseline": old, "out": tmp_path / "new"}
    new = opsweep.sweep(HERE.parent / "fixtures/target-1.toml", **options)
    assert shown(new) == (
        "passed: 2 known failures, "
        "the baseline has another timing version (cycles were not compared)"
    )
    cli("merge", old, "--baseline", new.folder, "--out", tmp_path / "merged")


@pytest.mark.parametrize("device", [Moody, MOODY])
def test_an_exception_in_close_is_reported(night, device):
    run = night({"close": "the log has 3 ECC errors"}, device=device)
    assert shown(run) == "passed: the device did not close cleanly"
    (error,) = run.summary["close_errors"]
    assert "OSError: the log has 3 ECC errors" in error
    assert "3 ECC errors" in (run.folder / "summary.md").read_text()


def test_replay_and_the_plugin_decide_as_a_run_does(cli, night, tmp_path):
    run = night({"runs": 0}, device=MOODY, require="all")
    cli("replay", run.folder, run.results[0]["id"], status=1)
    mark = f"@pytest.mark.opsweep({str(TARGET)!r}, device={MOODY!r}, **{SELECTION}"
    (tmp_path / "test_board.py").write_text(
        f"import pytest\n{mark}, require='all')\ndef test_all(opsweep_result): pass\n"
        f"{mark})\ndef test_any(opsweep_result): pass\n"
    )
    command = [sys.executable, "-m", "pytest", "-q", "-p", "opsweep.pytest_plugin", "--tb=line"]
    environment = {**os.environ, "PYTHONPATH": str(Path(opsweep.__file__).parents[1])}
    output = subprocess.run(
        command, cwd=tmp_path, env=environment, capture_output=True, text=True, check=False
    ).stdout
    assert f"{len(run.results) + 1} failed, {len(run.results) - 1} skipped" in output
    assert "the sweep compared nothing" in output
