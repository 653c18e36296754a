"""The sweep holds the layers that networks are made of, and not only the corners of the limits."""

import functools
import itertools
import json
from pathlib import Path

import onnx
import pytest

import opsweep

LAYERS = Path(__file__).parents[2] / "conformance/cases/everyday/layers.jsonl"
BLIND_SPOT = f"python:{Path(__file__).parent}/devices/blind_spot.py:BlindSpot"


@functools.cache
def nightly(target, op):
    return opsweep.cases(target, ops=op, level="nightly")


def having(cases, **params):
    return [case for case in cases if params.items() <= case.params.items()]


def square(**settings):
    return {f"{name}_{axis}": value for name, value in settings.items() for axis in "hw"}


@pytest.mark.parametrize("target", ["x5", "onnx"])
def test_smoke_fails_a_device_that_loses_the_commonest_strided_window(target, tmp_path):
    run = opsweep.sweep(
        target, ops="Conv,MaxPool", filter="*stride_h=2*/random", device=BLIND_SPOT, out=tmp_path
    )
    failed = [result for result in run.results if result["verdict"] == "fail"]
    assert run.failed
    assert {result["op"] for result in failed if result["everyday"]} == {"Conv", "MaxPool"}
    assert all(square(kernel=3, stride=2).items() <= r["params"].items() for r in failed)


@pytest.mark.parametrize(
    ("target", "op", "types"),
    [
        ("onnx", "Conv", {"float32", "float16", "bfloat16", "float64"}),
        ("x5", "Conv", {"int8", "int16"}),
        ("x5-caffe", "Convolution", {"int8", "int16"}),
        ("armnn-nnapi", "CONV_2D", {"int8", "uint8", "float32"}),
    ],
)
def test_the_stem_of_a_resnet_runs_in_each_type_and_at_its_real_size(target, op, types):
    stems = having(nightly(target, op), channels=3, filters=64, **square(kernel=7, stride=2))
    assert {case.dtype for case in stems} >= types
    assert any(case.params["width"] >= 224 and not case.placement_only for case in stems)


@pytest.mark.parametrize(
    ("target", "op", "params"),
    [
        ("onnx", "Transpose", {"perm": "0:2:1:3"}),
        ("onnx", "LeakyRelu", {"alpha": "0.1"}),
        ("onnx", "LayerNormalization", {"epsilon": "1e-12"}),
        ("onnx", "Softmax", {"rank": 2, "d1": 1000}),
        ("onnx", "Conv", {"depthwise": 1, **square(kernel=5, stride=2, pad=2, skew="end")}),
        ("onnx", "Conv", square(kernel=11, stride=4, pad=2)),
        ("onnx", "Conv", square(kernel=3, dilation=18, pad=18)),
        ("onnx", "Conv", {"kernel_h": 1, "kernel_w": 7, "pad_h": 0, "pad_w": 3}),
        ("x5", "Resize", {"coordinates": "align_corners", **square(scale="0.5")}),
        ("x5-caffe", "Permute", {"order": "0:2:1:3"}),
        ("armnn-nnapi", "DEPTHWISE_CONV_2D", {"padding": "same", **square(kernel=3, stride=2)}),
        ("snpe-dsp", "ChannelShuffle", {"group": 2, "d1": 232}),
    ],
    ids=str,
)
def test_the_nightly_has(target, op, params):
    assert having(nightly(target, op), **params)


def test_every_harvested_convolution_keeps_its_attributes():
    def meaning(attributes, weights):
        axes = len(weights) - 2
        lists = {"strides": [1] * axes, "dilations": [1] * axes, "pads": [0] * 2 * axes}
        values = [tuple(attributes.get(name, usual)) for name, usual in lists.items()]
        return tuple(weights[2:]), *values, attributes.get("group", 1) > 1

    swept = set()
    for case in nightly("onnx", "Conv"):
        if case.everyday and case.dtype == "float16":
            graph = onnx.load_from_string(case.model).graph
            found = {a.name: onnx.helper.get_attribute_value(a) for a in graph.node[0].attribute}
            swept.add(meaning(found, graph.initializer[0].dims))
    layers = [json.loads(line) for line in LAYERS.read_text().splitlines()]
    harvested = {
        meaning(layer["attributes"], layer["inputs"][1]["shape"])
        for layer in layers
        if layer["op"] == "Conv"
    }
    assert len(harvested) > 50
    assert harvested <= swept


def test_every_harvested_operator_has_layers_at_smoke():
    harvested = {json.loads(line)["op"] for line in LAYERS.read_text().splitlines()}
    cases = opsweep.cases("onnx")
    listed = {case.op for case in cases}
    assert harvested & listed <= {case.op for case in cases if case.everyday}


def test_the_nightly_has_every_triple_of_modes():
    modes = {
        "mode": ["nearest", "linear", "cubic"],
        "coordinates": ["half_pixel", "asymmetric", "align_corners", "pytorch_half_pixel"],
        "scale_h": ["2", "1", "4", "3", "1.5", "0.5", "0.75"],
        "scale_w": ["2", "1", "4", "3", "1.5", "0.5", "0.75"],
    }
    for names in itertools.combinations(modes, 3):
        seen = {
            tuple(case.params.get(name) for name in names) for case in nightly("onnx", "Resize")
        }
        assert set(itertools.product(*map(modes.get, names))) <= seen


def test_a_value_of_a_networks_own_runs_and_replays(cli, tmp_path):
    grid = ["--grid=rank=4", "--grid=perm=0:2:1:03"]
    cli("run", "--target=x5", "--ops=Transpose", *grid, "--out", tmp_path)
    (result,) = opsweep.Run(tmp_path).results
    assert (result["id"], result["verdict"]) == ("Transpose/int8/perm=0:2:1:3/random", "pass")
    assert "pass" in cli("replay", tmp_path, result["id"]).stdout


def test_a_small_factor_of_a_users_own_leaves_a_pixel():
    (case,) = opsweep.cases("x5", ops="Resize", grid={"scale_h": "0.2"})
    assert case.expected[0].shape[2] == 1


def test_a_listed_value_has_one_id_however_it_is_spelled():
    cases = opsweep.cases("onnx", ops="LayerNormalization", grid={"epsilon": ["0.010", "1e-2"]})
    assert [case.id for case in cases] == ["LayerNormalization/float32/epsilon=0.01/random"]


@pytest.mark.parametrize(
    ("op", "setting", "wanted"),
    [
        ("LeakyRelu", "alpha=steep", "a number"),
        ("LeakyRelu", "alpha=nan", "a number"),
        ("LayerNormalization", "epsilon=1e-40", "normal range"),
        ("Transpose", "perm=0:x", "a list such as 0:2:1"),
        ("Reshape", "change=1:99999999999999999999", "a list such as 0:2:1"),
    ],
)
def test_a_bad_value_is_named_with_what_it_may_be(cli, op, setting, wanted):
    error = cli("cases", "--target=onnx", "--ops", op, "--grid", setting, status=2).stderr
    assert setting.split("=")[1] in error
    assert wanted in error
