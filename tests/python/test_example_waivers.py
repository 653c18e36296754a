"""The waivers in examples/ excuse what each runtime gets wrong today, and hide no new fault."""

import json
import re
import shutil
from pathlib import Path

import pytest

import opsweep

pytestmark = pytest.mark.long

WAIVERS = Path(__file__).parents[2] / "examples/waivers"
BROKEN = f"python:{Path(__file__).parent / 'devices/broken_runtime.py'}:BrokenRuntime"


@pytest.mark.parametrize(
    ("op", "fault", "reason"), [("Conv", "lacks", "refused"), ("LRN", "garbles", "mismatch")]
)
def test_onnx_runtime_fails_once_an_operator_breaks(tmp_path, op, fault, reason):
    options = {"ops": op, "device": BROKEN, "waivers": WAIVERS / "onnxruntime.toml", "jobs": 1}
    sound = opsweep.sweep("onnx", out=tmp_path / "sound", **options)
    assert sound.counts["fail"] > 0
    assert not sound.failed
    broken = opsweep.sweep("onnx", settings={fault: op}, out=tmp_path / "broken", **options)
    assert broken.failed
    assert (broken.results[0]["id"], broken.results[0]["reason"]) == (
        f"{op}/float32/base/random",
        reason,
    )


@pytest.mark.parametrize("target", ["onnxjs-cpu", "onnxjs-wasm"])
def test_onnx_jss_wrong_lrn_does_not_excuse_one_that_is_wrong_throughout(tmp_path, target):
    run = opsweep.sweep(
        target,
        ops="LRN",
        filter="*/float32/base/random",
        device=BROKEN,
        settings={"garbles": "LRN"},
        waivers=WAIVERS / f"{target}.toml",
        out=tmp_path,
    )
    assert [result["reason"] for result in run.results] == ["mismatch"]
    assert run.failed


@pytest.fixture(
    scope="module",
    ids=lambda param: f"{param[0]}:{param[1]}",
    params=[
        ("onnxruntime", "*/base/random"),
        ("onnxruntime", "*/float32/*/random"),
        *((f"onnxjs-{backend}", "[A-Z]*/base/random") for backend in ("cpu", "wasm", "webgl")),
    ],
)
def real_run(request, cli, tmp_path_factory):
    """A run of a real runtime, and its waivers."""
    name, cases = request.param
    target, device = ("onnx", name) if name == "onnxruntime" else (name, "onnxjs")
    if device == "onnxjs":
        cli("setup", "onnxjs")
    waivers, out = WAIVERS / f"{name}.toml", tmp_path_factory.mktemp("real")
    return opsweep.sweep(target, filter=cases, device=device, waivers=waivers, out=out), waivers


def test_the_waivers_excuse_todays_failures(real_run):
    run, _ = real_run
    assert run.counts["fail"] > 0
    assert not run.failed, run.summary["headline"]


def is_plain_and_works(result):
    """An operator's base case in any type and opset, or a layer of a real network."""
    is_base = re.search(r"/(base|opset=\d+)/", result["id"])
    works = result["verdict"] in ("pass", "fallback")
    return works and result["op"] != "graphs" and (is_base or result["everyday"])


def failure_of(kind, waivers):
    if kind in ("refused", "crash"):
        # The worst case: it says all that any waiver listens for.
        texts = re.findall(r'^message = "(.*)"$', waivers.read_text(), re.MULTILINE)
        return {"reason": kind, "message": " ".join(texts)}
    value, size, share = {
        "all wrong": ("42", 41, 1),
        "all NaN": ("nan", "inf", 1),
        "one element off by 1%": ("1.01", 0.01, 0.001),
    }[kind]
    return {
        "reason": "mismatch",
        "message": f"some elements are wrong; the worst, at [0], is {value} for 1 (bound 1e-07)",
        "error": {"size": size, "share": share},
    }


@pytest.mark.parametrize(
    "kind", ["refused", "crash", "all wrong", "all NaN", "one element off by 1%"]
)
def test_no_waiver_excuses_a_plain_case_that_works_today(cli, tmp_path, real_run, kind):
    run, waivers = real_run
    failure = {"verdict": "fail", **failure_of(kind, waivers)}
    results = [each | failure if is_plain_and_works(each) else each for each in run.results]
    broken = {each["op"] for each in run.results if is_plain_and_works(each)}
    assert len(broken) > 50
    shutil.copytree(run.folder, tmp_path / "spoiled", ignore=shutil.ignore_patterns("failures"))
    lines = "".join(json.dumps(each) + "\n" for each in results)
    (tmp_path / "spoiled/results.jsonl").write_text(lines)
    cli("merge", tmp_path / "spoiled", "--waivers", waivers, "--out", tmp_path / "judged", status=1)
    judged = opsweep.Run(tmp_path / "judged")
    assert judged.counts["fail"] > run.counts["fail"] + 50
    assert judged.summary["waivers"]["waived"] == run.counts["fail"]
