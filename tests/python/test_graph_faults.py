"""The planted faults that lie between nodes, or between inferences."""

import json

import pytest

import opsweep
from models import BETWEEN_TILES

BETWEEN_NODES = {
    "x5": [
        "buffer_is_reused_too_early",
        "clamp_in_place_spoils_its_input",
        "concat_outlet_assumes_equal_parts",
        "concat_outlet_skips_rescaling",
        "fusion_ignores_graph_output",
        "fusion_ignores_second_reader",
        "partition_follows_first_input",
        "reshape_view_ignores_layout",
        "residual_scale_is_second_operands",
        "shared_weights_are_packed_once",
    ],
    "miniprogram-ios-npu": [
        "folding_ignores_second_reader",
        "folding_leaves_bias_unscaled",
        "hand_over_is_not_flushed",
        "result_stays_in_sram",
    ],
}
BETWEEN_INFERENCES = {
    "x5": {"cell_state_survives_the_job": "LSTM"},
    "miniprogram-ios-npu": {
        "constants_are_assumed_resident": "Conv2D",
        "second_input_is_cached": "Binary",
    },
}
# With the ids among which to look, to save time.
NIGHTLY_ONLY = {"concat_outlet_assumes_equal_parts": "graphs/pattern/*concat*"}

pytestmark = pytest.mark.long


@pytest.mark.parametrize(
    ("target", "fault", "ops"),
    [(target, fault, "graphs") for target, faults in BETWEEN_NODES.items() for fault in faults]
    + [(target, *each) for target, faults in BETWEEN_INFERENCES.items() for each in faults.items()],
)
def test_it_is_caught_and_shrinks_to_four_nodes(cli, tmp_path, target, fault, ops):
    level, ids = ("nightly", NIGHTLY_ONLY[fault]) if fault in NIGHTLY_ONLY else ("smoke", "*")
    selection = ["--target", target, "--level", level, "--ops", ops, "--fault", fault]
    (found,) = json.loads(cli("faults", *selection, "--filter", ids, "--json").stdout)["faults"]
    cli("run", *selection, "--filter", found["caught_by"], "--out", tmp_path, status=1)
    answer = cli("replay", tmp_path, found["caught_by"], "--shrink", "--json", status=1)
    shrunk = json.loads(answer.stdout)["shrunk"]
    assert shrunk["verdict"] == "fail"
    assert 2 <= len(shrunk["nodes"]) <= 4 if ops == "graphs" else shrunk["inference"] > 1


@pytest.mark.parametrize("fault", BETWEEN_TILES)
def test_the_nightlys_large_graphs_catch_a_fault_of_the_cascades(cli, fault):
    selection = ["--target=x5", "--level=nightly", "--ops=graphs", "--filter=*/large_*"]
    (found,) = json.loads(cli("faults", *selection, "--fault", fault, "--json").stdout)["faults"]
    assert found["caught_by"].startswith("graphs/shape/large_")


@pytest.mark.parametrize("target", BETWEEN_NODES)
def test_one_run_of_one_operator_meets_none(tmp_path, target):
    faults = ",".join([*BETWEEN_NODES[target], *BETWEEN_INFERENCES[target]])
    run = opsweep.sweep(target, fault=faults, filter="[A-Z]*", out=tmp_path)
    assert len(run.results) > 5000
    # A case with a `next` has two nodes, and so a hand-over between them.
    alone = [each for each in run.results if "next=" not in each["id"]]
    failures = [each for each in alone if each["verdict"] == "fail"]
    assert [each["id"] for each in failures if each.get("inference", 1) == 1] == []
