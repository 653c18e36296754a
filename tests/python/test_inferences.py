"""Several inferences of one model, repeated runs, and what one case leaves behind for the next."""

import json
from pathlib import Path

import numpy as np
import onnx
import pytest
from devices.stateful import Flaky, Loading, Poisoned, Released, Stateful
from onnx import numpy_helper

import opsweep

DEVICES = Path(__file__).parent / "devices/stateful.py"
PLAIN = "Neg/float32/base/random"


def repeated(target, op):
    return next(
        case
        for case in opsweep.cases(target, ops=op)
        if case.inferences > 1 and case.dtype in ("float32", "int8")
    )


def run_one(tmp_path, case_id, device, target="onnx", repeat=1, **settings):
    op = case_id.split("/")[0]
    options = {"device": device, "settings": settings, "repeat": repeat, "jobs": 1}
    return opsweep.sweep(target, ops=op, filter=case_id, out=tmp_path / "run", **options)


def logged(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


@pytest.mark.parametrize(
    ("target", "ops"), [("onnx", "Conv,Add,Gather,Constant"), ("x5", "Conv,LSTM,Softmax")]
)
def test_each_operator_and_type_has_a_case_with_several_inferences(target, ops):
    cases = [case for case in opsweep.cases(target, ops=ops) if case.documented != "unsupported"]
    fixed = [case for case in cases if "open_sizes" not in case.params]
    assert {(case.op, case.dtype) for case in fixed if case.inferences >= 3} == {
        (case.op, case.dtype) for case in cases
    }


@pytest.mark.parametrize(("target", "op"), [("onnx", "Log"), ("x5", "Conv")])
def test_later_inferences_have_one_model_and_other_valid_inputs(target, op):
    *others, last = repeated(target, op).each_inference()
    assert len({each.model for each in [*others, last]}) == 1
    assert len({each.inputs["x"].tobytes() for each in others}) == len(others) > 1
    assert len({each.expected[0].tobytes() for each in others}) == len(others)
    assert all(np.isfinite(each.expected[0]).all() for each in others)
    np.testing.assert_array_equal(last.inputs["x"], others[0].inputs["x"])


def test_a_device_with_only_run_gets_a_call_for_each_inference(tmp_path):
    case = repeated("onnx", "Conv")
    assert not run_one(tmp_path, case.id, Released, log=tmp_path / "log").failed
    calls = logged(tmp_path / "log")
    assert [(call["id"], call["model"]) for call in calls] == [(case.id, case.model.hex())] * 4
    assert calls[0]["inputs"] == calls[3]["inputs"] != calls[1]["inputs"]


@pytest.mark.parametrize("device", [Loading, f"python:{DEVICES}:Loading"])
def test_a_model_is_loaded_once_for_its_inferences(tmp_path, device):
    run_one(tmp_path, repeated("onnx", "Neg").id, device, repeat=2, log=tmp_path / "log")
    steps = [call["step"] for call in logged(tmp_path / "log")]
    assert steps == ["load", "run", "run", "run", "run", "unload"] * 2


def test_a_stale_output_names_its_inference_and_keeps_those_before(tmp_path):
    case = repeated("onnx", "Conv")
    run = run_one(tmp_path, case.id, Stateful, bug="stale")
    (result,) = run.results
    assert (result["reason"], result["inference"], result["inferences"]) == ("mismatch", 2, 4)
    assert result["message"].startswith("inference 2 of 4, on other inputs: ")
    assert "those of the inference before" in result["message"]
    kept = run.folder / result["tensors"]
    assert len(list(kept.glob("test_data_set_*"))) == 2
    for number, inference in enumerate(case.each_inference()[:2]):
        tensor = onnx.load_tensor(kept / f"test_data_set_{number}/input_0.pb")
        np.testing.assert_array_equal(numpy_helper.to_array(tensor), inference.inputs["x"])


def test_a_crash_names_its_inference(tmp_path):
    run = run_one(tmp_path, repeated("onnx", "Neg").id, Stateful, bug="third_crashes")
    assert [(each["reason"], each["inference"]) for each in run.results] == [("crash", 3)]


@pytest.mark.parametrize("bug", ["stale", "second_run"])
def test_shrinking_keeps_the_inferences_that_show_the_failure(cli, tmp_path, bug):
    case = repeated("onnx", "Neg")
    run = run_one(tmp_path, case.id, f"python:{DEVICES}:Stateful", bug=bug)
    shrunk = json.loads(cli("replay", run.folder, case.id, "--shrink", "--json", status=1).stdout)
    shrunk = shrunk["shrunk"]
    assert (shrunk["inference"], shrunk["inferences"]) == (2, 2)
    assert shrunk["cost"] < case.cost / 100
    assert len(json.loads((Path(shrunk["folder"]) / "manifest.json").read_text())["cases"]) == 2


@pytest.mark.parametrize("device", [Stateful, f"python:{DEVICES}:Stateful"])
def test_a_write_to_an_input_is_reported_and_spoils_no_expected_value(tmp_path, device):
    (result,) = run_one(tmp_path, repeated("onnx", "Neg").id, device, bug="scratch").results
    assert (result["verdict"], result["reason"]) == ("fail", "wrote_inputs")
    assert result["message"] == "the device wrote to its input x"


@pytest.mark.parametrize(
    ("script", "reason", "words"),
    [
        ("rrrr", "placement_unknown", ""),
        ("wwww", "mismatch", ""),
        ("rwrw", "flaky", "failed in 2 of 4 runs, first in run 2 (mismatch)"),
        ("rrcr", "flaky", "failed in 1 of 4 runs, first in run 3 (crash)"),
        ("cwrr", "flaky", "failed in 2 of 4 runs, first in run 1 (crash)"),
        ("cccc", "crash", ""),
    ],
)
def test_repeat_tells_flaky_results_from_steady_ones(tmp_path, script, reason, words):
    run = run_one(tmp_path, PLAIN, Flaky, repeat=4, script=script, counter=tmp_path / "calls")
    (result,) = run.results
    assert result["reason"] == reason
    assert (result["message"] or "").startswith(words)
    assert (tmp_path / "calls").stat().st_size == 4
    assert run.failed == (script != "rrrr")
    assert ("flaky" in run.summary["headline"]) == (reason == "flaky")
    assert ('"flaky' in (run.folder / "junit.xml").read_text()) == (reason == "flaky")


def test_a_case_that_always_crashes_does_not_stop_a_repeated_run(tmp_path):
    run = run_one(tmp_path, PLAIN, Flaky, repeat=30, script="c", counter=tmp_path / "calls")
    assert [each["reason"] for each in run.results] == ["crash"]


def test_replay_repeats(cli, tmp_path):
    device = f"python:{DEVICES}:Flaky"
    run = run_one(tmp_path, PLAIN, device, script="wrr", counter=tmp_path / "calls")
    assert "failed in the run (mismatch) and passes" in cli("replay", run.folder, PLAIN).stdout
    assert "flaky" in cli("replay", run.folder, PLAIN, "--repeat", 3, status=1).stdout
    assert "--repeat" in cli("replay", run.folder, PLAIN, "--repeat", 0, status=2).stderr


@pytest.mark.parametrize(
    ("places", "after", "found"), [([2], 0, [2]), ([0, 4], 0, [0, 4]), ([], 6, range(1, 7))]
)
@pytest.mark.long
def test_replay_bisects_the_cases_that_ran_before(cli, tmp_path, places, after, found):
    grid = {"d0": range(1, 9)}
    *ids, victim = [case.id for case in opsweep.cases("onnx", ops="Neg", grid=grid)]
    settings = {"victim": victim, "culprits": " ".join(ids[i] for i in places), "after": after}
    device = f"python:{DEVICES}:Poisoned"
    options = {"ops": "Neg", "grid": grid, "settings": settings, "jobs": 1}
    run = opsweep.sweep("onnx", device=device, out=tmp_path / "run", **options)
    assert run.counts["fail"] == 1
    answer = json.loads(cli("replay", run.folder, victim, "--bisect", "--json", status=1).stdout)
    assert (answer["verdict"], answer["failed_in_run"]) == ("pass", True)
    assert answer["bisection"]["culprits"] == [ids[i] for i in found]
    assert answer["bisection"]["minimal"] == (after == 0)


def test_the_order_of_the_workers_leaves_the_results_alone(tmp_path):
    options = {"ops": "Neg", "device": Poisoned, "settings": {"victim": ""}}
    runs = [opsweep.sweep("onnx", jobs=n, out=tmp_path / str(n), **options) for n in (1, 2)]
    assert len({(run.folder / "results.jsonl").read_bytes() for run in runs}) == 1
    sent = [each["id"] for each in runs[0].results if each["reason"] != "withheld"]
    assert [path.read_text().split() for path in (runs[0].folder / "workers").iterdir()] == [sent]


@pytest.mark.parametrize(
    ("declined", "repeat", "words"),
    [(2, 1, "the device skipped inference 2 of 4"), (7, 3, "the device skipped 1 of 3 runs")],
)
def test_a_case_that_is_skipped_in_part_is_no_pass(tmp_path, declined, repeat, words):
    class Tired(opsweep.Device):
        asked = 0

        def can_run(self, case):
            self.asked += 1
            return self.asked != declined

        def run(self, case):
            return opsweep.Outcome([-x for x in case.inputs.values()])

    plain = opsweep.sweep("onnx", ops="Neg", filter="Neg/float32/*", device="reference")
    repeated = next(each["id"] for each in plain.results if each.get("inferences") == 4)
    (result,) = run_one(tmp_path, repeated, Tired, repeat=repeat).results
    assert (result["verdict"], result["reason"]) == ("skipped", "cannot_run")
    assert result["message"].startswith(words)
