"""From a run's failures to a few causes, in order of harm."""

import json
import shutil
from pathlib import Path

import pytest

import opsweep

FAULTY = f"python:{Path(__file__).parent}/devices/faulty.py:Faulty"
FAULTS = "sub_rank_5+sub_rounding+long_rows+exp_drifts+pool_strides+no_float64"


pytestmark = pytest.mark.long


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return opsweep.sweep(
        "onnx",
        ops="Sub,Relu,Abs,Neg,Exp,MaxPool,AveragePool",
        device=FAULTY,
        settings={"faults": FAULTS},
        out=tmp_path_factory.mktemp("faulty"),
    )


def titles(run):
    return [cause["title"] for cause in run.summary["causes"]]


def test_each_fault_is_one_cause_with_its_condition(run):
    assert titles(run) == [
        "Sub, rank 5: off by 100%",
        "Relu, Abs and Neg, float types, input's last axis >= 129: off by 50%",
        # The drift overflows there, which is a harm of another kind.
        "Exp, large_positive data, rank 3: wrong in NaN or infinity",
        "Exp, float32: off by 1%",
        "Sub, float32: off by 0.01%",
        "MaxPool and AveragePool, largest stride >= 3: crashes",
        "float64 is refused",
    ]
    assert sum(cause["failures"] for cause in run.summary["causes"]) == run.counts["fail"]


def test_every_report_has_the_summarys_order(run, cli, tmp_path):
    printed = cli("report", run.folder, "--out", tmp_path).stdout
    places = [printed.index(title) for title in titles(run)]
    assert places == sorted(places)


def test_a_run_without_sizes_and_shapes_is_grouped_too(run, cli, tmp_path):
    old = shutil.copytree(run.folder, tmp_path / "old")
    later = ("error", "deviation", "shapes", "tolerated")
    lines = [{key: each[key] for key in each if key not in later} for each in run.results]
    (old / "results.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    printed = cli("report", old).stdout
    assert printed.index("Sub, rank 5: off by 100%") < printed.index("float64 is refused")
