import json

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

import opsweep
from models import model_of, node


def conv_model(kernel=3, batch=1, opset=11):
    graph = helper.make_graph(
        [
            helper.make_node("Conv", ["x", "w"], ["y"], name="conv1"),
            helper.make_node("Relu", ["y"], ["z"]),
        ],
        "model",
        [helper.make_tensor_value_info("x", TensorProto.FLOAT, [batch, 3, 64, 64])],
        [helper.make_tensor_value_info("z", TensorProto.FLOAT, None)],
        [numpy_helper.from_array(np.ones((8, 3, kernel, 3), np.float32), "w")],
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)])


def test_a_fallback_names_the_limit_and_the_value(cli, tmp_path):
    path = tmp_path / "model.onnx"
    onnx.save(conv_model(kernel=33), path)
    assert "kernel.h is 33, but needs kernel.h <= 31" in cli("check", path, "--target=x5").stdout
    output = cli("check", path, "--target=x5", "--fail-on=fallback", "--json", status=1).stdout
    conv, relu = json.loads(output)["nodes"]
    assert (conv["predicted"], relu["documented"]) == ("fallback", "native")
    violation = {"rule": "kernel_height", "limit": "kernel.h <= 31", "actual": 33}
    assert conv["violations"] == [violation]


@pytest.mark.parametrize(
    ("passes", "predicted"),
    [("", "fallback"), ("passes = ['passive_movement']", "fallback"), ("passes = []", "native")],
)
def test_a_target_names_its_passes(cli, tmp_path, target_file, passes, predicted):
    lone = model_of([node("Transpose", "x", "y", perm=[0, 2, 3, 1])], {"x": [1, 3, 8, 8]})
    onnx.save(lone, tmp_path / "model.onnx")
    target = target_file(f'extends = "x5"\n{passes}')
    report = json.loads(cli("check", tmp_path / "model.onnx", "--target", target, "--json").stdout)
    assert [each["predicted"] for each in report["nodes"]] == [predicted]


def test_reads_a_current_file_with_external_data_and_symbolic_dimensions(cli, tmp_path):
    path = tmp_path / "model.onnx"
    model = conv_model(batch="N", opset=22)
    assert model.ir_version >= 10
    onnx.save(model, path, save_as_external_data=True, location="weights", size_threshold=0)
    assert "--input-shape x=<N>x3x64x64" in cli("check", path, "--target=x5", status=2).stderr
    result = opsweep.check(path, "x5", input_shapes={"x": [4097, 3, 64, 64]})
    assert result["nodes"][0]["violations"][0]["actual"] == 4097
    assert "opset 22" in result["notes"][0]
    (tmp_path / "weights").unlink()
    error = cli("check", path, "--target=x5", "--input-shape=x=1x3x64x64", status=2).stderr
    assert "weights: No such file" in error


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "No such file"),
        (b"", "empty"),
        (conv_model().SerializeToString()[:200], "truncated"),
        (conv_model(kernel=65).SerializeToString(), "conv1 (Conv): the kernel spans 65"),
    ],
    ids=["missing", "empty", "truncated", "invalid"],
)
def test_an_unusable_model_is_bad_input(cli, tmp_path, content, cause):
    path = tmp_path / "model.onnx"
    if content is not None:
        path.write_bytes(content)
    assert cause in cli("check", path, "--target=x5", status=2).stderr


def test_places_the_networks_with_published_timings(data_folder):
    paths = sorted((data_folder("OPSWEEP_X5_DATA") / "networks").glob("*.onnx"))
    assert len(paths) == 12
    for path in paths:
        nodes = opsweep.check(path, "x5")["nodes"]
        assert len(nodes) == len(onnx.load(path).graph.node)
        assert {node["predicted"] for node in nodes} == {"native", "folded"}, path.name
