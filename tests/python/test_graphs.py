"""Graph cases: their selection, what they are made of, and that they behave as other cases."""

import functools
import json
from collections import Counter

import numpy as np
import onnx
import pytest

import opsweep
import opsweep.backend

SMALL_LIST = """
format = 1
name = "small"
title = "A small list"
source = "This test"
version = "1"
device = "reference"
columns = ["npu", "cpu"]
backend = "npu"
fallback = "cpu"
opsets = [13]

[op]
Add = { npu.types = ["float32"] }
Conv = { npu.types = ["float32"] }
Flatten = { npu.types = ["float32"] }
Gemm = { npu.types = ["float32"] }
Log = { npu.types = ["float32"] }
Relu = { npu.types = ["float32"] }
Reshape = { npu.types = ["float32"] }
Tanh = { cpu = {} }
Sin = {}
"""


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    path = tmp_path_factory.mktemp("small") / "small.toml"
    path.write_text(SMALL_LIST)
    return path


@functools.cache
def graphs_of(target, source, level="smoke", seed=0):
    return opsweep.cases(target, ops="graphs", filter=f"graphs/{source}/*", level=level, seed=seed)


def named(cases, name):
    return next(case for case in cases if case.params["graph"] == name)


def graph_of(case):
    return onnx.load_from_string(case.model).graph


class TwoConvsGiveZeros(opsweep.Device):
    def run(self, case):
        model = onnx.load_from_string(case.model)
        outputs = [np.array(y) for y in opsweep.backend.prepare(model).run(case.inputs)]
        wrong = sum(node.op_type == "Conv" for node in model.graph.node) > 1
        return opsweep.Outcome([np.zeros_like(y) for y in outputs] if wrong else outputs)


class TakesGraphs(TwoConvsGiveZeros):
    takes = ("graphs",)


@pytest.mark.parametrize(
    ("ops", "selected"),
    [("graphs", {"graphs"}), ("Relu", {"Relu"}), ("graphs,Relu", {"graphs", "Relu"})],
)
def test_ops_names_graphs_as_it_names_a_row(small, ops, selected):
    assert {case.op for case in opsweep.cases(small, ops=ops)} == selected


def test_a_grid_has_no_graphs(small):
    with pytest.raises(opsweep.InputError, match="a grid sweeps the parameters of operators"):
        opsweep.cases(small, ops="graphs", grid={"rank": [1]})


def test_a_device_gets_graphs_only_if_it_or_the_user_asks(small, tmp_path):
    def reasons(name, **options):
        run = opsweep.sweep(small, filter="graphs/pair/Conv+Conv/*", out=tmp_path / name, **options)
        return {result["reason"] for result in run.results}

    assert reasons("unasked", device=TwoConvsGiveZeros) == {"withheld"}
    assert reasons("named", device=TwoConvsGiveZeros, ops="graphs") == {"mismatch"}
    assert reasons("declared", device=TakesGraphs) == {"mismatch"}


@pytest.mark.parametrize("target", ["onnx", "x5"])
def test_smoke_has_a_conv_into_a_conv(target):
    nodes = graph_of(named(graphs_of(target, "pair"), "Conv+Conv")).node
    assert sum(node.op_type == "Conv" for node in nodes) == 2


def test_a_failed_graph_replays_and_is_selected_again(small, cli, tmp_path):
    run = opsweep.sweep(small, filter="graphs/pair/*", device=TakesGraphs, out=tmp_path / "run")
    failed = [result["id"] for result in run.results if result["verdict"] == "fail"]
    assert failed == ["graphs/pair/Conv+Conv/float32/base/random"]
    assert [case.id for case in opsweep.cases(small, failed_in=run)] == failed
    replayed = cli("replay", tmp_path / "run", failed[0], "--device", "reference", "--json")
    assert json.loads(replayed.stdout)["same_bytes"]


def test_every_family_goes_into_every_family(small):
    family = {"Log": "unary", "Relu": "unary"}
    pairs = {
        tuple(family.get(row, row) for row in case.params["graph"].split("+"))
        for case in graphs_of(small, "pair", "nightly")
    }
    families = ["Add", "Conv", "Gemm", "Reshape", "unary"]
    assert {(first, second) for first in families for second in families} <= pairs


def test_glue_is_added_only_where_no_shape_suits_both(small):
    pairs = graphs_of(small, "pair", "nightly")
    assert named(pairs, "Relu+Conv").params["operators"] == "Relu,Conv"
    assert named(pairs, "Add+Gemm").params["operators"] == "Add,Gemm"
    assert named(pairs, "Gemm+Conv").params["operators"].startswith("Gemm,Reshape,")


@pytest.mark.parametrize("seed", [0, 1])
def test_values_stay_in_their_readers_domains(small, seed):
    cases = [
        case
        for source in ("pair", "random")
        for case in graphs_of(small, source, "nightly", seed)
        if "Log" in case.params["operators"]
    ]
    assert any(case.params["graph"] == "Conv+Log" for case in cases)
    for case in cases:
        assert all(np.isfinite(output).all() for output in case.expected), case.id


def test_no_graph_has_a_node_that_the_list_does_not_support(small):
    for case in opsweep.cases(small, ops="graphs"):
        operators = case.params["operators"].split(",")
        assert "Sin" not in operators
        assert (case.documented == "fallback") == ("Tanh" in operators), case.id


def test_shapes_are_wired_as_they_are_named(small):
    shapes = graphs_of(small, "shape")
    twice = graph_of(named(shapes, "twice")).node[-1]
    assert twice.input[0] == twice.input[1]
    graph = graph_of(named(shapes, "shared_weights"))
    reads = Counter(name for node in graph.node for name in node.input)
    assert any(reads[weights.name] == 2 for weights in graph.initializer)
    graph = graph_of(named(shapes, "input_as_output"))
    assert graph.input[0].name in [output.name for output in graph.output]
    assert len(graph_of(named(shapes, "many_outputs")).output) >= 6
    assert len(graph_of(named(shapes, "long_chain")).node) == 12
    first, middle, last = named(shapes, "native_between_fallbacks").params["operators"].split(",")
    assert first == last == "Tanh" != middle


def test_tensors_larger_than_sram_come_above_smoke(small):
    assert not any("large" in case.id for case in graphs_of(small, "shape"))
    graph = graph_of(named(graphs_of(small, "shape", "nightly"), "large_skip"))
    sizes = [size.dim_value for size in graph.input[0].type.tensor_type.shape.dim]
    assert 4 * np.prod(sizes) > 4 * 2**20


def test_random_graphs_have_up_to_thirty_nodes_and_follow_the_seed(small):
    def operators(seed):
        return [case.params["operators"] for case in graphs_of(small, "random", "nightly", seed)]

    sizes = [len(each.split(",")) for each in operators(0)]
    assert (min(sizes), max(sizes)) == (3, 30)
    assert operators(0) != operators(1)


@pytest.mark.parametrize("source", ["pair", "shape", "random"])
def test_an_id_gives_the_same_bytes_whatever_else_is_planned(small, source):
    nightly = {case.id: case for case in graphs_of(small, source, "nightly")}
    for case in graphs_of(small, source):
        assert case.model == nightly[case.id].model
        np.testing.assert_equal(case.inputs, nightly[case.id].inputs)


@pytest.mark.parametrize("target", ["x5", "x5-caffe", "armnn-nnapi", "snpe-dsp", "onnxjs-wasm"])
@pytest.mark.long
def test_each_kind_of_list_has_valid_graphs_from_every_source(target):
    for source, fewest in (("pair", 20), ("shape", 10), ("random", 3)):
        cases = graphs_of(target, source)
        assert len(cases) >= fewest
        for case in cases[::4]:
            onnx.checker.check_model(onnx.load_from_string(case.model))


def test_vectors_have_graphs_only_on_request(small, cli, tmp_path):
    export = ("vectors", "export", "--target", small, "--filter", "graphs/pair/Conv+Conv/*")
    assert "--ops graphs" in cli(*export, "--out", tmp_path / "unasked", status=2).stderr
    cli(*export, "--ops", "graphs", "--out", tmp_path / "asked")
    assert len(list((tmp_path / "asked").glob("*/model.onnx"))) == 1
