"""Shrinking graphs, and the reports' view of which ran."""

import json

import numpy as np
import onnx
import pytest
from test_from_model import BETWEEN

import opsweep
from models import model_of, node


def branching():
    rng = np.random.default_rng(0)
    shapes = {"w": (12, 4, 3, 3), "b": (12,), "d": (12, 1, 3, 3), "m": (12 * 36, 5)}
    constants = {
        name: rng.uniform(-1, 1, shape).astype(np.float32) for name, shape in shapes.items()
    }
    nodes = [
        node("Tanh", "x", "before"),
        node("Conv", "before w b", "conv"),
        node("Relu", "conv", "relu"),
        node("Conv", "relu d", "depthwise", group=12, pads=[1] * 4),
        node("Neg", "conv", "second"),
        node("Add", "depthwise second", "sum"),
        node("Reshape", "sum flat", "row"),
        node("MatMul", "row m", "last"),
    ]
    return model_of(nodes, {"x": [1, 4, 8, 8]}, constants | {"flat": np.array([1, 12 * 36])})


@pytest.fixture
def shrunk(cli, tmp_path):
    """Shrinks a run's last failure, and checks that the result replays."""

    def shrink(bug, **cases):
        options = {"device": BETWEEN, "settings": {"bug": bug}, "jobs": 1, "out": tmp_path / "run"}
        run = opsweep.sweep("onnx", **cases, **options)
        failure = [each for each in run.results if each["verdict"] == "fail"][-1]
        answer = cli("replay", run.folder, failure["id"], "--shrink", "--json", status=1)
        result = json.loads(answer.stdout)["shrunk"]
        again = json.loads(cli("replay", run.folder, result["id"], "--json", status=1).stdout)
        assert (again["digest"], again["reason"]) == (result["digest"], failure["reason"])
        return result

    return shrink


@pytest.mark.parametrize(
    ("bug", "nodes", "left"),
    [
        ("second_reader", ["conv", "relu", "second"], "shape(before)=1x1x1x1,shape(w)=1x1x1x1"),
        ("extra_output", ["conv", "relu"], "outputs=conv,"),
        ("wide", ["conv"], "shape(b)=6,"),
    ],
)
def test_what_causes_the_failure_stays(shrunk, tmp_path, bug, nodes, left):
    model = branching()
    if bug == "extra_output":
        model.graph.output.append(onnx.helper.make_tensor_value_info("conv", 1, None))
    onnx.save(model, tmp_path / "net.onnx")
    result = shrunk(bug, from_model=tmp_path / "net.onnx", filter="model/whole")
    assert [each["name"] for each in result["nodes"]] == nodes
    assert left in result["id"]


def test_sizes_in_attributes_and_parameters_follow(shrunk, tmp_path):
    model = branching()
    model.graph.node[3].name = "first"
    onnx.save(model, tmp_path / "net.onnx")
    result = shrunk("far_apart", from_model=tmp_path / "net.onnx", filter="model/whole")
    assert [each["name"] for each in result["nodes"]] == ["first", "last"]
    assert "@group(first)=1" in result["id"]
    assert "shape(m)=1x1" in result["id"]


def test_a_generated_graph_keeps_its_later_inferences(shrunk):
    result = shrunk("later", ops="graphs", filter="graphs/pair/Conv+[A-G]*/float32/*")
    assert [each["op"] for each in result["nodes"]] == ["Conv"]
    assert result["inference"] > 1


@pytest.mark.long
def test_the_reports_show_patterns_pairs_and_shapes(x5_run):
    graphs = x5_run.summary["graphs"]
    counted = [graphs["random"], *(each["counts"] for each in graphs["pairs"] + graphs["shapes"])]
    for pattern in graphs["patterns"]:
        counted += [each["counts"] for each in (pattern, *pattern["near_misses"])]
    results = [each for each in x5_run.results if each["op"] == "graphs"]
    assert sum(sum(counts.values()) for counts in counted) == len(results)
    assert any(pattern["near_misses"] for pattern in graphs["patterns"])
    assert ("Conv", "Conv") in {(pair["producer"], pair["consumer"]) for pair in graphs["pairs"]}
    text = (x5_run.folder / "summary.md").read_text()
    assert all(title in text for title in ("Near misses:", "| producer |", "| shape of graph |"))
