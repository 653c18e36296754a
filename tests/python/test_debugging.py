"""Planted faults, replay and shrinking."""

import json

import numpy as np
import pytest

import opsweep


@pytest.mark.parametrize(("target", "least"), [("x5", 28), ("armnn-nnapi", 14)])
@pytest.mark.long
def test_the_smoke_sweep_catches_nine_faults_in_ten(cli, target, least):
    arguments = ["faults", "--target", target, "--level=smoke", "--json"]
    faults = json.loads(cli(*arguments, status=(0, 1)).stdout)["faults"]
    escaped = [fault["name"] for fault in faults if fault["caught_by"] is None]
    assert len(faults) >= least
    assert len(escaped) <= len(faults) / 10, escaped


def test_a_fault_that_no_selected_case_reaches_escapes(cli):
    output = cli("faults", "--target=x5", "--ops=Relu", "--fault=mac_lane_is_dead", status=1).stdout
    assert "ESCAPED" in output


@pytest.fixture
def shrunk(cli, tmp_path):
    """Shrinks the failure that has the most parameters."""

    def shrink(target, op, fault):
        run = opsweep.sweep(target, ops=op, fault=fault, out=tmp_path)
        failures = [r["id"] for r in run.results if r["verdict"] == "fail" and "16/" not in r["id"]]
        case = max(failures or [r["id"] for r in run.results if r["verdict"] == "fail"], key=len)
        result = json.loads(cli("replay", tmp_path, case, "--shrink", "--json", status=1).stdout)
        assert result["same_bytes"]
        assert (result["shrunk"]["verdict"], result["shrunk"]["reason"]) == (
            "fail",
            result["reason"],
        )
        return result["shrunk"]

    return shrink


@pytest.mark.parametrize(
    ("target", "op", "fault", "needed"),
    [
        ("x5", "Gemm", "mac_lane_is_dead", {"m": 1, "k": 1, "n": 14}),
        ("x5", "Conv", "fourth_lane_leaks", {"channels": 3, "batch": 1, "filters": 1}),
        ("x5", "MaxPool", "pool_fails_over_12_rows", {"kernel_h": 13, "kernel_w": 1}),
        ("x5", "Conv", "kernel_limit_is_off_by_one", {"kernel_h": 31, "kernel_w": 1}),
        ("x5", "Resize", "resize_reads_first_image", {"d0": 2, "d1": 1}),
        ("armnn-nnapi", "CONV_2D", "scales_wrap_at_array_width", {"filters": 33, "batch": 1}),
    ],
)
def test_a_shrunk_case_is_as_small_as_its_fault_allows(shrunk, target, op, fault, needed):
    params = shrunk(target, op, fault)["params"]
    if fault == "kernel_limit_is_off_by_one":
        params["kernel_w"], params["kernel_h"] = sorted([params["kernel_h"], params["kernel_w"]])
    assert {name: params[name] for name in needed} == needed


def test_shrinking_blanks_the_data_and_exports_the_case(shrunk, tmp_path):
    result = shrunk("x5", "Add", "requantiser_rounds_half_up")
    inputs = [np.load(path) for path in tmp_path.glob("shrunk/*/*/**/input_*.npy")]
    assert result["folder"].startswith(str(tmp_path))
    assert result["mismatch"]["elements"] == 1
    assert inputs
    assert all(np.count_nonzero(array) <= 1 for array in inputs)


def test_replay_can_switch_the_fault_off_and_record(cli, tmp_path):
    run = opsweep.sweep("x5", ops="Gemm", fault="bias_is_16_bits", out=tmp_path)
    case = next(result["id"] for result in run.results if result["verdict"] == "fail")
    assert "fail: mismatch" in cli("replay", tmp_path, case, status=1).stdout
    trace, vcd = tmp_path / "trace.json", tmp_path / "waves.vcd"
    cli("replay", tmp_path, case, "--fault", "", "--trace", trace, "--vcd", vcd)
    events = json.loads(trace.read_text())["traceEvents"]
    tracks = {e["tid"]: e["args"]["name"] for e in events if e["name"] == "thread_name"}
    assert {tracks[e["tid"]] for e in events if e["ph"] == "X"} >= {"load", "conv", "store"}
    assert "$scope module conv" in vcd.read_text()
    assert "\n1i\n" in vcd.read_text()
    cli("replay", tmp_path, case, "--device=bpu-rtl", "--vcd", vcd)
    assert "conv_in_valid" in vcd.read_text()
    assert "no result for the case" in cli("replay", tmp_path, "Gemm/nope", status=2).stderr
