"""The folder that `replay --shrink` writes for a stack's owner, and the reports' replay command."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest

import opsweep

DEVICE = Path(__file__).parent / "devices/stale_runtime.py"
BASE = "Neg/float32/base/random"


@pytest.fixture
def lab(tmp_path):
    folder = tmp_path / "the lab's folder"
    folder.mkdir()
    shutil.copy(DEVICE, folder / "board.py")
    (folder / "my chip.toml").write_text('extends = "onnx"\n')
    return folder


def run_in(cli, lab, bug, *options, device="python:board.py:Stale"):
    (lab / "bug.txt").write_text(bug)
    command = ["run", "--target=my chip.toml", "--ops=Neg", "--out=night 1", "--jobs=1", *options]
    return cli(*command, f"--device={device}", "--set=bug_file=bug.txt", status=1, cwd=lab)


def shrink(cli, run, case, *options, **where):
    answer = cli("replay", run, case, "--shrink", "--json", *options, status=1, **where).stdout
    folder = Path(json.loads(answer)["shrunk"]["folder"])
    return folder, json.loads((folder / "failure.json").read_text())


@pytest.mark.parametrize("device", ["python:board.py:Stale", "exec:./serve"])
def test_the_replay_command_works_from_any_folder(cli, lab, tmp_path, device):
    package = Path(opsweep.__file__).parents[1]
    serve = (
        f"import sys; sys.path.append({str(package)!r}); from opsweep._serve import main; main()"
    )
    command = shlex.join([sys.executable, "-c", serve, "board.py:Stale"])
    (lab / "serve").write_text(f"#!/bin/sh\nexec {command}\n")
    (lab / "serve").chmod(0o755)
    printed = run_in(cli, lab, "always", f"--filter={BASE}", device=device).stdout
    arguments = shlex.split(re.search("opsweep (replay .*)", printed)[1])
    assert "fail: mismatch" in cli(*arguments, status=1, cwd=tmp_path).stdout


def test_the_folder_has_the_model_and_both_outputs(cli, lab, tmp_path):
    run_in(cli, lab, "always", f"--filter={BASE}")
    folder, _ = shrink(cli, f"{lab.name}/night 1", BASE, "--out=to send", cwd=tmp_path)
    assert folder == tmp_path / "to send"
    assert [node.op_type for node in onnx.load(folder / "model.onnx").graph.node] == ["Neg"]
    given, expected, actual = (
        np.load(folder / f"inference_1/{role}_0.npy") for role in ("input", "expected", "actual")
    )
    assert np.array_equal(expected, -given)
    assert np.array_equal(actual, expected + 100)
    assert (folder / "README.md").read_text().startswith("# A wrong output")


def test_the_folder_has_each_inference_up_to_the_wrong_one(cli, lab):
    run_in(cli, lab, "second", "--filter=Neg/float32/*")
    run = lab / "night 1"
    results = map(json.loads, (run / "results.jsonl").read_text().splitlines())
    case = next(result["id"] for result in results if result["verdict"] == "fail")
    folder, failure = shrink(cli, run, case)
    assert [len(inference["actual"]) for inference in failure["inferences"]] == [0, 1]
    for inference in ("inference_1", "inference_2"):
        given = np.load(folder / inference / "input_0.npy")
        assert np.array_equal(np.load(folder / inference / "expected_0.npy"), -given)


@pytest.mark.long
def test_a_crash_has_a_folder_too(cli, lab):
    run_in(cli, lab, "crash", f"--filter={BASE}")
    folder, failure = shrink(cli, lab / "night 1", BASE)
    assert "the firmware fell over" in (folder / "README.md").read_text()
    assert [len(failure["inferences"][0][role]) for role in ("expected", "actual")] == [1, 0]


def reproduce(folder):
    command = [sys.executable, "-I", folder / "reproduce.py"]
    return subprocess.run(command, capture_output=True, text=True, check=False, cwd="/")


@pytest.mark.long
def test_the_script_shows_a_wrong_value_until_it_is_mended(cli, tmp_path):
    grid = {"type": "float64", "rank": 0, "data": "random"}
    run = opsweep.sweep("onnx", ops="Shrink", grid=grid, device="onnxruntime", out=tmp_path)
    folder, _ = shrink(cli, tmp_path, run.results[0]["id"])
    assert "WRONG: output 0" in reproduce(folder).stdout
    script = (folder / "reproduce.py").read_text()
    assert "import opsweep" not in script
    mended = "Stack.infer = lambda *_: [np.load(HERE / 'inference_1/expected_0.npy')]\nif __name__"
    (folder / "reproduce.py").write_text(script.replace("if __name__", mended))
    assert reproduce(folder).returncode == 0


@pytest.mark.long
def test_a_device_of_tflite_models_gets_one_in_its_folder(cli, tmp_path):
    # It clamps an infinite quotient to the finite floats.
    run = opsweep.sweep(
        "armnn-nnapi", ops="DIV", filter="*/float32/*", device="litert", out=tmp_path
    )
    case = next(result["id"] for result in run.results if result["verdict"] == "fail")
    folder, _ = shrink(cli, tmp_path, case)
    assert (folder / "model.tflite").read_bytes()[4:8] == b"TFL3"
    assert "output 0" in reproduce(folder).stdout


@pytest.mark.long
def test_the_script_for_onnx_js_is_javascript(cli, tmp_path):
    cli("setup", "onnxjs")
    case = "Softmax/float32/d1=5,d2=7,d3=8/large_negative"
    opsweep.sweep("onnxjs-cpu", ops="Softmax", filter=case, out=tmp_path)
    folder, _ = shrink(cli, tmp_path, case)
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    packages = os.pathsep.join(map(str, cache.glob("opsweep/onnxjs-*/node_modules")))
    done = subprocess.run(
        ["node", folder / "reproduce.js"],
        capture_output=True,
        text=True,
        check=False,
        env={**os.environ, "NODE_PATH": packages},
    )
    assert "WRONG: output 0" in done.stdout, done.stderr
