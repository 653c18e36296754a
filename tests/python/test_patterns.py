"""The built-in patterns, and the near misses that are made of any pattern."""

from pathlib import Path

import numpy as np
import onnx
import onnx.numpy_helper
import pytest
import tomllib

import opsweep

LIBRARY = Path(__file__).parents[2] / "conformance/cases/graphs/patterns/library"
FILES = sorted(LIBRARY.glob("*.toml"))
VENDORS = {"nnapi": "armnn-nnapi", "caffe": "x5-caffe"}

PROBE = '''
extends = "onnx"
[pattern.probe]
types = ["float32"]
graph = """
<opset_import: ["" : 13]>
g (float[1, 4, 5, 6] x, float[1, 6, 3, 4] z) => (y)
<float[6, 4, 3, 3] w, float[6] b, float[6, 1, 1] k, float two = {2}> {
  sums = Conv (x, w, b)
  scaled = Mul (sums, k)
  gap = Sub (scaled, z)
  twice = Mul (gap, two)
  square = Mul (twice, twice)
  turned = Transpose <perm = [0, 2, 3, 1]> (square)
  y = ReduceMax <axes = [1]> (turned)
}"""
'''


def names_in(path):
    return set(tomllib.loads(path.read_text())["pattern"])


def cases_of(target, pattern="*", **options):
    return opsweep.cases(target, ops="graphs", filter=f"graphs/pattern/{pattern}/*", **options)


@pytest.fixture(scope="module")
def smoke():
    return cases_of("onnx")


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_every_choice_of_the_library_gives_a_valid_graph(cli, target_file, path):
    # A target's own patterns are checked as it loads.
    cli("targets", target_file(f'extends = ["{VENDORS.get(path.stem, "onnx")}", "{path}"]'))


def test_no_two_patterns_share_a_name():
    names = [name for path in FILES for name in names_in(path)]
    assert len(names) == len(set(names)) > 200


def test_every_standard_pattern_runs_on_onnx_with_a_near_miss(smoke):
    wanted = {name for path in FILES if path.stem not in VENDORS for name in names_in(path)}
    assert {case.params["graph"] for case in smoke} == wanted
    assert {case.params["graph"] for case in smoke if "near_miss" in case.params} == wanted


@pytest.mark.parametrize("vendor", VENDORS)
def test_a_vendors_patterns_run_on_its_target(vendor):
    native = [case for case in cases_of(VENDORS[vendor]) if case.documented == "native"]
    assert {case.params["graph"] for case in native} >= names_in(LIBRARY / f"{vendor}.toml")


def test_onnx_accepts_the_models(smoke):
    for case in smoke:
        onnx.checker.check_model(case.model, full_check=True)


def test_a_level_keeps_the_cases_of_the_one_below():
    levels = ("smoke", "nightly", "full")
    ids = [{case.id for case in cases_of("x5", "conv_scale", level=level)} for level in levels]
    assert ids[0] < ids[1] & ids[2]
    assert 4 == len(ids[0]) < len(ids[1]) < len(ids[2])


def test_one_text_is_spelled_as_each_opset_has_it():
    spelled = {}
    for case in cases_of("onnx", "pad_conv", level="nightly"):
        model = onnx.load_from_string(case.model)
        onnx.checker.check_model(model, full_check=True)
        spelled[model.opset_import[0].version] = "pads" in attributes_of(model.graph.node[0])
    assert len(spelled) > 5
    assert spelled == {opset: opset < 11 for opset in spelled}


def test_no_change_leads_to_the_root_of_a_negative_number():
    cases = cases_of("onnx", "layer_norm", level="nightly")
    assert any("negated" in case.id for case in cases_of("onnx", "swish", level="nightly"))
    assert not any("near_miss=nudged:two" in case.id for case in cases)
    assert all(np.isfinite(output).all() for case in cases for output in case.expected)


@pytest.mark.parametrize("pattern", ["reversed_channels_conv", "slice_conv"])
def test_no_change_leads_past_an_axis_or_to_an_empty_result(pattern):
    cases = cases_of("onnx", pattern, level="nightly")
    assert any("near_miss" in case.id for case in cases)
    assert all(output.size > 0 for case in cases for output in case.expected)


def attributes_of(node):
    return {each.name: onnx.helper.get_attribute_value(each) for each in node.attribute}


class Variant:
    def __init__(self, case):
        onnx.checker.check_model(case.model, full_check=True)
        graph = onnx.load_from_string(case.model).graph
        self.inputs = [each.name for each in graph.input]
        self.outputs = [each.name for each in graph.output]
        self.constants = {each.name: onnx.numpy_helper.to_array(each) for each in graph.initializer}
        self.reads = {node.output[0]: list(node.input) for node in graph.node}
        self.attributes = {node.output[0]: attributes_of(node) for node in graph.node}


@pytest.fixture(scope="module")
def variants(tmp_path_factory):
    path = tmp_path_factory.mktemp("probe") / "chip.toml"
    path.write_text(PROBE)
    return {case.params.get("near_miss"): Variant(case) for case in cases_of(path, "probe")}


@pytest.mark.parametrize(
    ("near_miss", "observe", "value"),
    [
        ("second_reader:sums", lambda v: v.reads[v.outputs[1]], ["sums", "sums"]),
        ("also_output:gap", lambda v: v.outputs, ["y", "gap"]),
        ("from_input:w", lambda v: v.inputs, ["x", "z", "w"]),
        ("constant:z", lambda v: v.inputs, ["x"]),
        ("elsewhere:twice", lambda v: v.reads["square"], ["twice", "other_twice"]),
        ("shared:w", lambda v: v.reads[v.outputs[1]], ["other_x", "w", "b"]),
        ("swapped:gap", lambda v: v.reads["gap"], ["z", "scaled"]),
        ("nudged:two", lambda v: v.constants["two"].tolist(), 2.125),
        ("negated:two", lambda v: v.constants["two"].tolist(), -2),
        ("uneven:two", lambda v: v.constants["two"].tolist(), [2, 3, 3, 3]),
        ("other_broadcast:k", lambda v: v.constants["k"].shape, (4,)),
        ("next_axis:y", lambda v: v.attributes["y"]["axes"], [2]),
        ("previous_axis:y", lambda v: v.attributes["y"]["axes"], [0]),
        ("other_perm:turned", lambda v: v.attributes["turned"]["perm"], [0, 2, 1, 3]),
        ("inverse_perm:turned", lambda v: v.attributes["turned"]["perm"], [0, 3, 1, 2]),
        ("groups:sums", lambda v: v.constants["w"].shape, (6, 2, 3, 3)),
        ("no_bias:sums", lambda v: v.reads["sums"], ["x", "w"]),
    ],
)
def test_a_near_miss_is_what_its_id_says(variants, near_miss, observe, value):
    assert observe(variants[near_miss]) == value


def test_a_change_that_later_nodes_cannot_take_is_left_out(variants):
    assert not {"strides:sums", "pads:sums", "higher_rank:k", "also_output:y"} & set(variants)


def test_windows_and_ranks_change_where_they_can():
    found = {
        case.params["near_miss"]: Variant(case)
        for case in cases_of("onnx", "conv_scale", level="nightly")
        if set(case.id.split("/")[4].split(","))
        == {f"near_miss={case.params.get('near_miss')}", "opset=14"}
    }
    assert found["pads:sums"].attributes["sums"] == {"pads": [1, 0, 0, 1]}
    assert found["same_padding:sums"].attributes["sums"] == {"auto_pad": b"SAME_UPPER"}
    assert found["strides:sums"].attributes["sums"] == {"strides": [2, 2]}
    assert found["dilations:sums"].attributes["sums"] == {"dilations": [2, 2]}
    assert found["higher_rank:factor"].constants["factor"].shape == (1, 1, 8, 1, 1)
    assert (found["negated:factor"].constants["factor"] < 0).all()
