"""The target ethos-u55, and Arm's compiler and reference model as devices."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import tomllib

import opsweep

ROOT = Path(__file__).parents[2]
WAIVERS = ROOT / "examples/waivers/vela.toml"


def outcomes(run):
    return {result["id"]: (result["verdict"], result["reason"]) for result in run.results}


def test_resizes_stand_on_each_factor_and_between_them():
    grid = {"type": ["int8"], "factor": ["2", "3", "4", "8", "16"], "align_corners": [0, 1]}
    cases = opsweep.cases("ethos-u55", ops="RESIZE_BILINEAR", grid=grid)
    assert len(cases) == 10
    for case in cases:
        assert (case.documented == "native") == (case.params["factor"] in ("2", "4", "8"))


@pytest.mark.long
def test_a_graph_has_no_node_that_its_row_does_not_match():
    pairs = "graphs/pair/*AVERAGE_POOL_2D*"
    ids = [
        case.id for case in opsweep.cases("ethos-u55", ops="graphs", level="nightly", filter=pairs)
    ]
    assert ids
    assert not [each for each in ids if "layout=NCHW" in each]


@pytest.fixture(scope="module")
def installed(cli):
    for device in ("tosa", "vela"):
        cli("setup", device, env={**os.environ, "OPSWEEP_PYTHON": sys.executable})


@pytest.fixture
def sweep(installed, tmp_path):
    def run(target, device, ops, **options):
        return opsweep.sweep(target, device=device, ops=ops, jobs=1, out=tmp_path, **options)

    return run


@pytest.mark.long
@pytest.mark.usefixtures("installed")
def test_the_target_has_a_row_for_each_operator_that_vela_lists(tmp_path):
    vela = Path(sys.executable).with_name("vela")
    subprocess.run([vela, "--supported-ops-report"], cwd=tmp_path, check=True)
    report = (tmp_path / "SUPPORTED_OPS.md").read_text()
    listed = set(re.findall(r"(?m)^\| (\w+) \| .*#ethos-u55-and-ethos-u65-tflite", report))
    rows = tomllib.loads((ROOT / "conformance/targets/ethos-u55.toml").read_text())["op"]
    native = {name for name, row in rows.items() if "ethos" in row}
    assert native == listed - {"REVERSE_V2", "UNIDIRECTIONAL_SEQUENCE_LSTM"}


@pytest.mark.long
def test_vela_gives_placement_its_reason_and_cycles(sweep):
    run = sweep("ethos-u55", "vela", "ARG_MAX", grid={"d0": [1], "d3": [127, 128]})
    inside, outside = run.results
    assert (inside["verdict"], inside["comparison"]) == ("pass", "placement")
    assert inside["cycles"] > 0
    assert outside["verdict"] == "fallback"
    assert "127" in outside["message"]


@pytest.mark.long
def test_a_model_that_vela_gives_up_on_is_refused(sweep):
    run = sweep("ethos-u55", "vela", "LESS", filter="*/int8/base/random")
    assert outcomes(run) == {"LESS/int8/base/random": ("fail", "refused")}


@pytest.mark.long
@pytest.mark.parametrize(
    ("graph", "outcome"),
    [
        # Vela renames the result of the REVERSE_V2 that it leaves to the CPU.
        (
            "pair/REVERSE_V2+BATCH_MATMUL/int8/first.axis=2,*slot=1",
            ("fallback", None),
        ),
        # It drops the operator that writes an output.
        ("pattern/nnapi_dilated_by_batches/int8/*near_miss=also_output:batches", ("fail", "crash")),
    ],
)
def test_a_rewritten_graph_is_not_taken_for_native(sweep, graph, outcome):
    run = sweep("ethos-u55", "vela", "graphs", level="nightly", filter=f"graphs/{graph}/random")
    assert set(outcomes(run).values()) == {outcome}


@pytest.mark.long
def test_velas_waivers_explain_its_failures(sweep):
    ops = ["ARG_MAX", "SPLIT"]
    run = sweep("ethos-u55", "vela", ops, waivers=WAIVERS)
    assert run.counts["fail"] > 0
    assert not run.failed


@pytest.mark.long
def test_tosa_equals_the_profile_and_tells_a_refusal_from_a_missing_operator(sweep):
    ops = ["ADD", "ARGMIN", "CONV_2D", "EQUAL", "SOFTMAX"]
    run = sweep("armnn-nnapi", "tosa", ops, filter="*/int8/base/random", require="exact")
    assert {
        result["op"]: (result["verdict"], result.get("comparison")) for result in run.results
    } == {
        "ADD": ("pass", "exact"),
        "ARGMIN": ("fail", None),
        "CONV_2D": ("pass", "exact"),
        "EQUAL": ("skipped", None),
        "SOFTMAX": ("pass", "exact"),
    }


@pytest.mark.long
def test_a_scalar_result_converts_to_tosa(sweep):
    run = sweep("armnn-nnapi", "tosa", "REDUCE_MAX", filter="*/int8/axes=15/random")
    assert [result["comparison"] for result in run.results] == ["exact"]
