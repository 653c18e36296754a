"""The Verilated blocks, in place of the SystemC ones."""

import statistics
import subprocess
from pathlib import Path

import pytest

import opsweep

ROOT = Path(__file__).parents[2]
USERS = {
    "bpu": ("x5", ["Conv", "ConvTranspose", "Gemm", "MatMul", "Tanh", "Exp", "Softmax", "Div"]),
    "npu": (
        "armnn-nnapi",
        ["CONV_2D", "DEPTHWISE_CONV_2D", "FULLY_CONNECTED", "TRANSPOSE_CONV_2D", "BATCH_MATMUL"],
    ),
}


@pytest.fixture(scope="module", params=USERS)
def passes(request, tmp_path_factory):
    """The quantised cases that pass on the model, on its RTL, and on that under back-pressure."""
    target, ops = USERS[request.param]
    rtl = {"device": f"{request.param}-rtl"}
    runs = [
        opsweep.sweep(
            target, ops=ops, filter="*int*/*/*", out=tmp_path_factory.mktemp("rtl"), **how
        )
        for how in ({}, rtl, {**rtl, "settings": {"back_pressure": 0.3, "most_cycles": 4000}})
    ]
    assert [run.counts["fail"] for run in runs] == [0, 0, 0]
    skipped = {r["message"].split(":")[0] for r in runs[1].results if r["reason"] == "cannot_run"}
    assert skipped <= {"too slow for RTL", "the RTL array multiplies only bytes"}
    return [
        {r["id"]: r for r in run.results if r["verdict"] == "pass" and r["placed"] == "native"}
        for run in runs
    ]


@pytest.mark.long
def test_the_blocks_are_bit_exact_also_under_back_pressure(passes):
    _, free, held_up = passes
    for results in (free, held_up):
        assert sum(r["op"] in ("Conv", "CONV_2D") for r in results.values()) >= 20
        assert {result["comparison"] for result in results.values()} == {"exact"}
    slower = [held_up[key]["cycles"] > free[key]["cycles"] for key in held_up]
    assert sum(slower) > 0.8 * len(slower)


@pytest.mark.long
def test_the_systemc_units_take_the_blocks_cycles(passes):
    model, rtl, _ = passes
    errors = [abs(model[key]["cycles"] / result["cycles"] - 1) for key, result in rtl.items()]
    print(f"{len(errors)} cases: mean {statistics.mean(errors):.2%}, worst {max(errors):.2%}")
    assert len({key.split("/")[2] for key in rtl}) >= 100
    assert statistics.mean(errors) <= 0.02
    assert max(errors) <= 0.05


@pytest.mark.parametrize("model", USERS)
def test_the_rtl_is_lint_clean_at_other_sizes(model):
    sources = sorted(
        (ROOT / "models" / model / "rtl").glob("*.sv"), key=lambda p: "pkg" not in p.name
    )
    sizes = ["-GROWS=3", "-GCOLUMNS=5", *(["-GDRAIN_CYCLES=4"] if model == "bpu" else [])]
    lint = ["verilator", "--lint-only", "-Wall", "--top-module", f"{model}_blocks", *sizes]
    result = subprocess.run([*lint, *sources], capture_output=True, text=True, check=False)
    assert (result.returncode, result.stderr) == (0, "")


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    """examples/own_platform, against the installed package, with a bug in its requantiser."""
    folder = tmp_path_factory.mktemp("example")
    text = (ROOT / "models/bpu/rtl/bpu_pkg.sv").read_text()
    assert "(value[shift] ? 0 : 1)" in text
    (folder / "bpu_pkg.sv").write_text(text.replace("(value[shift] ? 0 : 1)", "0"))
    definitions = [f"-DCMAKE_PREFIX_PATH={folder}/prefix", f"-DBLOCKS={folder}/bpu_pkg.sv"]
    for arguments in (
        ["--install", ROOT / "build", "--prefix", folder / "prefix"],
        ["-S", ROOT / "examples/own_platform", "-B", folder, "-G", "Ninja", *definitions],
        ["--build", folder, "-j", "2"],
    ):
        subprocess.run(["cmake", *arguments], check=True)
    return folder


@pytest.mark.long
def test_the_model_runs_in_another_platform(example):
    output = subprocess.check_output([example / "soc"], text=True, stderr=subprocess.DEVNULL)
    assert "0 5 0 127 in " in output


@pytest.mark.long
def test_a_bug_edited_into_the_rtl_is_caught(example, tmp_path):
    settings = {"blocks": example / "libmy_blocks.so", "most_cycles": 2000}
    run = opsweep.sweep("x5", ops="Conv", device="bpu-rtl", settings=settings, out=tmp_path)
    failures = [result for result in run.results if result["verdict"] == "fail"]
    assert failures
    assert all(result["reason"] == "mismatch" for result in failures)
    assert any("only ties" in result["pattern"] for result in failures)
