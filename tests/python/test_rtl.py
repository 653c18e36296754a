"""The Verilated blocks, in place of the SystemC ones."""

import json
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
    assert max(errors) <= 0.02


def test_stalls_follow_the_seed_and_the_case_and_resets_change_nothing(tmp_path):
    def cycles(name, seed=0, only="*", **settings):
        run = opsweep.sweep(
            "x5",
            ops="Tanh",
            grid={"d1": [150, 151, 152]},
            filter=only,
            seed=seed,
            device="bpu-rtl",
            settings={"back_pressure": 0.5, "resets": 0, **settings},
            out=tmp_path / name,
        )
        assert not run.failed
        return [result["cycles"] for result in run.results]

    usual = cycles("usual")
    assert cycles("other_seed", seed=1) != usual
    assert cycles("alone", only="*152*") == usual[2:]
    assert cycles("reset", back_pressure=0, resets=1) == cycles("free", back_pressure=0)


@pytest.mark.long
@pytest.mark.parametrize("model", USERS)
def test_a_sweep_covers_the_rtl(cli, model, tmp_path):
    target, ops = USERS[model]
    settings = {"coverage": "on", "back_pressure": 0.2, "most_cycles": 300}
    device = {"device": f"{model}-rtl", "settings": settings}
    run = opsweep.sweep(target, ops=ops, filter="*int*/*/*", out=tmp_path, **device)
    assert not run.failed
    coverage = json.loads(cli("coverage", run.folder, "--json").stdout)
    assert coverage["lines"]["hit"] >= 0.95 * coverage["lines"]["points"] > 20
    assert coverage["toggles"]["hit"] >= 0.9 * coverage["toggles"]["points"] > 1000
    assert f"{model}_requantiser.sv" in cli("coverage", run.folder).stdout


def test_a_case_carries_partial_sums_in_every_accumulator(cli, tmp_path):
    device = {"device": "bpu-rtl", "settings": {"coverage": "on"}}
    run = opsweep.sweep(
        "x5", ops="Conv", filter="Conv/*constant_weights=0*", out=tmp_path, **device
    )
    assert not run.failed
    files = json.loads(cli("coverage", run.folder, "--json").stdout)["files"]
    still = [hole["what"] for hole in files["bpu_mac_array.sv"]["toggles"]["missed"]]
    assert still
    assert not [bit for bit in still if bit.startswith("seeds")]


def test_a_run_without_counters_has_no_coverage(cli, tmp_path):
    assert "--set coverage=on" in cli("coverage", tmp_path, status=2).stderr


@pytest.mark.parametrize("model", USERS)
def test_the_rtl_is_lint_clean_at_other_sizes(model):
    files = [*(ROOT / "models" / model / "rtl").rglob("*.sv"), *ROOT.glob("sim/rtl/*.sv")]
    sources = sorted(files, key=lambda path: "pkg" not in path.name)
    sizes = ["-GROWS=3", "-GCOLUMNS=5", *(["-GDRAIN_CYCLES=4"] if model == "bpu" else [])]
    lint = [
        "verilator",
        "--lint-only",
        "-Wall",
        "--assert",
        "--top-module",
        f"{model}_blocks",
        *sizes,
    ]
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


FLAWED_PROJECT = """
cmake_minimum_required(VERSION 3.25)
project(flawed CXX)
find_package(opsweep REQUIRED)
find_package(verilator REQUIRED)
opsweep_rtl_blocks(flawed npu FILE_LISTS rtl/blocks.f PARAMETERS ROWS=3 COLUMNS=2
                   DEFINES OBJECTS=29 INCLUDE_DIRS more VERILATOR_ARGS -Wno-UNUSEDSIGNAL)
"""
# The target's accumulator_bits choose a flaw, so that one build serves for them all.
FLAWED_VALID = """
    out_valid <= !reset && (in_valid || !in_ready);
    if (accumulator_bits == `DROPS_VALID) out_valid <= !reset && in_valid && in_ready;
    if (accumulator_bits == `IGNORES_RESET) out_valid <= in_valid || !in_ready;
    if (accumulator_bits == `OBJECTS && in_valid && !reset) assert (0) else $error("our own words");
"""


@pytest.fixture(scope="module")
def flawed_blocks(example):
    """The NPU's blocks, with a requantiser that needs every option of the CMake function."""
    folder = example / "flawed"
    text = (ROOT / "models/npu/rtl/npu_requantiser.sv").read_text()
    sound = "    out_valid <= !reset && (in_valid || !in_ready);\n"
    assert sound in text
    for name, content in {
        "CMakeLists.txt": FLAWED_PROJECT,
        "rtl/blocks.f": "// Ours\n+incdir+include\n+define+DROPS_VALID=31\n-f nested.f\n",
        "rtl/nested.f": "npu_requantiser.sv  # replaces theirs\n",
        "rtl/npu_requantiser.sv": '`include "a.svh"\n' + text.replace(sound, FLAWED_VALID),
        "rtl/include/a.svh": '`include "b.svh"\n',
        "more/b.svh": "`define IGNORES_RESET 30\n",
    }.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content)
    prefix = f"-DCMAKE_PREFIX_PATH={example}/prefix"
    subprocess.run(["cmake", "-S", folder, "-B", folder, "-G", "Ninja", prefix], check=True)
    subprocess.run(["cmake", "--build", folder, "-j", "2"], check=True)
    return folder / "libflawed.so"


@pytest.mark.long
@pytest.mark.parametrize(
    ("bits", "words"),
    [
        (32, None),
        (31, "valid fell before ready rose"),
        (30, "after a reset"),
        (29, "our own words"),
    ],
)
def test_assertions_and_resets_catch_flaws_in_a_block(flawed_blocks, target_file, bits, words):
    target = target_file(f'extends = "armnn-nnapi"\narithmetic.accumulator_bits = {bits}')
    run = opsweep.sweep(
        target,
        ops="CONV_2D",
        grid={"type": "int8", "height": range(5, 17)},
        device="npu-rtl",
        settings={"blocks": flawed_blocks, "back_pressure": 0.3, "resets": 1},
        out=target.parent / "run",
    )
    messages = [result["message"] for result in run.results if result["verdict"] == "fail"]
    assert run.failed == (words is not None)
    assert all(words in message for message in messages)


@pytest.mark.long
def test_coverage_needs_blocks_that_count_it(flawed_blocks, tmp_path):
    settings = {"blocks": flawed_blocks, "coverage": "on"}
    with pytest.raises(opsweep.InputError, match="COVERAGE"):
        opsweep.sweep("armnn-nnapi", ops="ADD", device="npu-rtl", settings=settings, out=tmp_path)
