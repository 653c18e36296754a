"""`probe` against a device whose limits are not its target's."""

import json
from pathlib import Path

import pytest

import opsweep

CHIP = f"python:{Path(__file__).parent}/devices/odd_chip.py:OddChip"
FAULTY = f"python:{Path(__file__).parent}/devices/faulty.py:Faulty"
LISTED = dict(kernel_h=11, kernel_w=11, stride_h=4, stride_w=4, channels=64, filters=32)
TARGET = """
columns = ["npu"]
backend = "npu"
opsets = [13]

[op.Conv.npu]
types = ["float32"]
plain = "input.rank == 4 and attribute.group == 1"
kernel_h = "1 <= kernel.h <= 11"
kernel_w = "kernel.w < 12"
strides = "stride.h <= 4 and 4 >= stride.w"
channels = "input.c <= 64"
filters = "output.c <= 32"
"""


@pytest.fixture
def probe(cli):
    def run(target, limits, *arguments):
        settings = [word for key in limits for word in ("--set", f"{key}={limits[key]}")]
        return cli("probe", "--target", target, "--device", CHIP, *settings, *arguments).stdout

    return run


def found(report):
    limits = json.loads(report)["limits"]
    assert all(limit["exact"] and limit["failing_case"] for limit in limits)
    return {(each["rule"], each["subject"]): (each["limit"], each["found"]) for each in limits}


def test_it_recovers_limits_above_and_below_and_writes_them(probe, target_file, tmp_path):
    real = dict(kernel_h=7, kernel_w=19, stride_h=9, stride_w=2, channels=48, filters=32)
    corrected = tmp_path / "corrected.toml"
    assert found(probe(target_file(TARGET), real, "--json", "--write", corrected)) == {
        ("kernel_h", "kernel.h"): (11, 7),
        ("kernel_w", "kernel.w"): (11, 19),
        ("strides", "stride.h"): (4, 9),
        ("strides", "stride.w"): (4, 2),
        ("channels", "input.c"): (64, 48),
    }
    assert "0 bounds differ" in probe(corrected, real)


def test_it_recovers_limits_that_the_plainest_case_breaks(probe, target_file):
    real = LISTED | dict(kernel_h=2, channels=333)
    assert found(probe(target_file(TARGET), real, "--json")) == {
        ("kernel_h", "kernel.h"): (11, 2),
        ("channels", "input.c"): (64, 333),
    }


def test_a_limit_with_no_end_is_not_called_exact(probe, target_file):
    table = probe(target_file(TARGET), LISTED | dict(stride_h=10**6))
    (row,) = (line.split() for line in table.splitlines() if "stride.h" in line)
    assert row[:5] == ["Conv", "strides", "stride.h", "<=", "4"]
    assert row[-2:] == ["or", "more"]


def test_it_overwrites_no_file(cli, target_file):
    target = target_file(TARGET)
    assert "not a new file" in cli("probe", "--target", target, "--write", target, status=2).stderr
    assert target.read_text() == TARGET


@pytest.mark.long
def test_a_device_with_no_list_gets_one_and_then_shows_only_news(cli, tmp_path):
    ops = "Add,Cast,Exp,Neg,Tanh"
    lacks = "no_float64+no_opset_6+no_exp+no_old_int32_add"
    faults = {"faults": lacks + "+no_rank_4+tanh_crashes+tanh_is_zero"}
    device = ["--ops", ops, "--device", FAULTY, "--set", f"faults={faults['faults']}", "--json"]
    mine = tmp_path / "mine.toml"
    report = json.loads(cli("probe", "--target", "onnx", *device, "--write", mine).stdout)
    gaps = {
        op: [gap["lacks"] for gap in report["gaps"] if gap["op"] == op] for op in ops.split(",")
    }
    assert gaps == {
        "Add": ["float64", "opset 6", "int32 with opset 7"],
        "Cast": ["float64", "opset 6", "output.type float64"],
        "Exp": ["the operator"],
        # Its plainest case is refused in every type, for its rank.
        "Neg": ["float64", "opset 6"],
        "Tanh": ["float64", "opset 6"],
    }
    assert [each["op"] for each in report["failing"]] == ["Tanh"]

    run = opsweep.sweep(mine, ops=ops, device=FAULTY, settings=faults, out=tmp_path / "run")
    news = {(each["op"], each["reason"]) for each in run.results if each["verdict"] == "fail"}
    assert news == {("Neg", "refused"), ("Tanh", "mismatch"), ("Tanh", "crash")}
    assert json.loads(cli("probe", "--target", mine, *device).stdout)["gaps"] == []


def test_a_limit_on_the_rank_of_one_type_is_not_taken_for_a_missing_type(cli):
    device = ["--device", FAULTY, "--set", "faults=no_halves_of_rank_4+no_float64"]
    report = cli("probe", "--target", "onnx", "--ops", "Tanh,Add", *device, "--json").stdout
    assert [gap["lacks"] for gap in json.loads(report)["gaps"]] == ["float64"] * 2
