"""Caffe models, and our layers against OpenCV's."""

import json
import re

import cv2
import numpy as np
import pytest

import opsweep

MODERN = """
name: "tiny"
layer { name: "data" type: "Input" top: "data" input_param { shape { dim: [1, 3, 15, 15] } } }
layer {
  name: "conv" type: "Convolution" bottom: "data" top: "conv"
  convolution_param { num_output: 8 kernel_size: 2 }  # 14 by 14
}
layer { name: "relu" type: "ReLU" bottom: "conv" top: "conv" }
layer {
  name: "pool" type: "Pooling" bottom: "conv" top: "pool"
  pooling_param { pool: MAX kernel_size: 3 stride: 2 }
}
"""
OLD = """
input: "data"
input_dim: 1 input_dim: 3 input_dim: 15 input_dim: 15
layers {
  name: "conv" type: CONVOLUTION bottom: "data" top: "conv"
  convolution_param { num_output: 8 kernel_size: 2 }
}
layers { name: "relu" type: RELU bottom: "conv" top: "conv" }
layers {
  name: "pool" type: POOLING bottom: "conv" top: "pool"
  pooling_param { pool: MAX kernel_size: 3 stride: 2 }
}
"""


@pytest.mark.parametrize(
    "text", [MODERN, OLD, "\ufeff" + MODERN.replace("\n", "\r\n")], ids=["modern", "old", "windows"]
)
def test_each_spelling_reads_the_same_and_pooling_rounds_up(tmp_path, text):
    path = tmp_path / "net.prototxt"
    path.write_bytes(text.encode())
    nodes = opsweep.check(path, "x5-caffe")["nodes"]
    placed = [(each["name"], each["predicted"]) for each in nodes]
    assert placed == [("conv", "native"), ("relu", "native"), ("pool", "native")]
    (output,) = opsweep.simulate(path, "x5-caffe")["outputs"]
    assert output["values"].shape == (1, 8, 7, 7)
    assert output["matches_reference"]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('bottom: "data"', 'bottom: "date"', "date"),
        ("stride: 2 }", "stride: 2", "line"),
        ("num_output: 8", "", "num_output"),
    ],
)
def test_a_wrong_prototxt_gets_its_cause(cli, tmp_path, old, new, cause):
    (tmp_path / "net.prototxt").write_text(MODERN.replace(old, new))
    assert cause in cli("check", tmp_path / "net.prototxt", "--target=x5-caffe", status=2).stderr


def on_opencv(folder):
    """None where it lacks the layer, or that use of it."""
    inputs = [np.load(path) for path in sorted(folder.glob("**/input_*.npy"))]
    prototxt = folder / "model.prototxt"
    text = prototxt.read_text()
    if "lrn_param" not in text:
        # OpenCV's default is 0.0001, where caffe.proto's is 1.
        text = text.replace('type: "LRN"', 'type: "LRN" lrn_param { alpha: 1 }')
    if "convolution_param" in text and inputs[0].ndim == 5:
        # It takes one value to stand for two axes, and reads the third from beyond them.
        for field in ("kernel_size", "stride", "pad", "dilation"):
            if len(lines := re.findall(rf" {field}: \d+\n", text)) == 1:
                text = text.replace(lines[0], lines[0] * 3)
    prototxt.write_text(text)
    try:
        net = cv2.dnn.readNetFromCaffe(prototxt, folder / "model.caffemodel")
        net.enableWinograd(False)
        names = json.loads((folder / "case.json").read_text())["inputs"]
        for each, array in zip(names, inputs, strict=True):
            net.setInput(array, each["name"])
        return net.forward()
    except cv2.error:
        return None


def test_the_layers_agree_with_opencv(cli, tmp_path):
    cli("vectors", "export", "--target=x5-caffe", "--filter=*/float32/*/random", "--out", tmp_path)
    agreeing, differing = set(), {}
    for name in (tmp_path / "cases.txt").read_text().split():
        case = json.loads((tmp_path / name / "case.json").read_text())
        outputs = sorted((tmp_path / name).glob("**/output_*.npy"))
        if len(outputs) == 1 and (theirs := on_opencv(tmp_path / name)) is not None:
            ours = np.load(outputs[0])
            if ours.size == theirs.size and np.allclose(ours.ravel(), theirs.ravel(), 1e-3, 1e-3):
                agreeing.add(case["op"])
            else:
                differing[case["id"]] = (ours.shape, theirs.shape)
    print(sorted(agreeing))
    assert differing == {}
    assert len(agreeing) >= 25


def test_wide_sums_have_a_scale_for_each_output_of_an_inner_product(tmp_path):
    grid = {"type": ["int8"], "output_type": ["int32"], "axis": [0, 1, 2, 3], "num_output": [7]}
    run = opsweep.sweep("x5-caffe", ops="InnerProduct", grid=grid, out=tmp_path)
    assert [each["verdict"] for each in run.results] == ["fallback", "pass", "fallback", "fallback"]


def test_no_near_miss_takes_a_blob_from_an_input():
    ids = [
        case.id
        for case in opsweep.cases(
            "x5-caffe", ops="graphs", level="nightly", filter="graphs/pattern/caffe_conv_pool/*"
        )
    ]
    assert any("near_miss=" in each for each in ids)
    assert [each for each in ids if "from_input" in each] == []
