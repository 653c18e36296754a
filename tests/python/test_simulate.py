"""Whole networks on the models."""

import json
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest

import opsweep
from models import model_of, node, residual_network

LIGHT = sorted((Path(onnx.__file__).parent / "backend/test/data/light").glob("*.onnx"))
X = np.random.default_rng(1).standard_normal((1, 3, 32, 32), np.float32)


def by_name(run):
    return {each["name"]: each for each in run["nodes"]}


@pytest.mark.parametrize("target", ["x5", "armnn-nnapi", "snpe-dsp", "snpe-gpu-hybrid"])
def test_a_network_is_bit_exact_and_near_onnx_runtime(target):
    model = residual_network()
    run = opsweep.simulate(model, target, inputs=X)
    (expected,) = onnxruntime.InferenceSession(model.SerializeToString()).run(None, {"x": X})
    actual = run["outputs"][0]["values"].astype(np.float32)
    cosine = np.vdot(actual, expected) / np.linalg.norm(actual) / np.linalg.norm(expected)
    assert cosine > 0.99
    assert run["outputs"][0]["cosine"] == pytest.approx(cosine, abs=1e-4)
    assert run["outputs"][0]["matches_reference"]
    assert run["cycles"] == sum(each["cycles"] for each in run["nodes"]) > 0
    timed = opsweep.simulate(model, target, timing_only=True)
    assert [n["cycles"] for n in timed["nodes"]] == [n["cycles"] for n in run["nodes"]]


def test_the_passes_fold_fuse_and_partition():
    run = opsweep.simulate(residual_network(), "x5")
    nodes = by_name(run)
    assert nodes["norm"]["placed"] == "folded"
    assert "one table" in nodes["silu"]["reason"]
    assert nodes["sum"]["reason"] == nodes["relu"]["reason"] == "fused into conv1"
    assert (nodes["softmax"]["placed"], nodes["conv2"]["subgraph"]) == ("fallback", 1)
    assert nodes["conv2"]["type"] == "int8>int32"
    assert any("random" in note for note in run["notes"])
    predicted = [each["predicted"] for each in opsweep.check(residual_network(), "x5")["nodes"]]
    assert predicted == [each["placed"] for each in run["nodes"]]


def test_a_planted_fault_breaks_the_match(cli, tmp_path):
    onnx.save(residual_network(), tmp_path / "net.onnx")
    arguments = ["simulate", tmp_path / "net.onnx", "--target=x5", "--json"]
    run = json.loads(cli(*arguments, "--fault=mac_lane_is_dead", status=1).stdout)
    assert (run["bit_exact"], run["outputs"][0]["matches_reference"]) == (False, False)


def test_overrides_come_from_an_hb_mapper_file(cli, tmp_path):
    config = tmp_path / "config.yaml"
    text = (
        "\ufeffmodel_parameters:\n  node_info:\n    softmax: {ON: BPU}\n"
        "    conv1: {InputType: int16}\ncalibration_parameters:\n  run_on_cpu: conv2\n"
    )
    config.write_text(text, newline="\r\n")
    run = opsweep.simulate(residual_network(), "x5", hb_config=config)
    nodes = by_name(run)
    assert (nodes["softmax"]["placed"], nodes["conv2"]["placed"]) == ("native", "fallback")
    assert nodes["conv1"]["type"].startswith("int16")
    assert run["bit_exact"]
    config.write_text(text.replace("InputType", "InputTyp"))
    with pytest.raises(opsweep.InputError, match=r"yaml:4.*did you mean 'InputType'"):
        opsweep.check(residual_network(), "x5", hb_config=config)


def test_calibration_methods_treat_an_outlier_differently(tmp_path):
    spiked = X.copy()
    spiked.flat[0] = 400
    np.save(tmp_path / "a.npy", spiked)
    X.tofile(tmp_path / "b.bin")
    model = model_of([node("Relu", "x", "y")], {"x": X.shape})
    runs = {
        method: opsweep.simulate(model, "x5", inputs=X, calibration=tmp_path, method=method)
        for method in ("max", "percentile:0.999", "kl")
    }
    cosines = [run["outputs"][0]["cosine"] for run in runs.values()]
    assert cosines[0] < 0.9 < 0.99 < min(cosines[1:])
    assert runs["kl"]["calibration"] == "kl, on 2 samples"


def test_a_qdq_model_keeps_its_scales():
    nodes = [
        node("QuantizeLinear", "x step zero", "q"),
        node("DequantizeLinear", "q step zero", "d"),
        node("Relu", "d", "r"),
        node("QuantizeLinear", "r step zero", "q2"),
        node("DequantizeLinear", "q2 step zero", "y"),
    ]
    model = model_of(nodes, {"x": X.shape}, {"step": np.float32(0.25), "zero": np.int8(0)})
    run = opsweep.simulate(model, "x5", inputs=X)
    assert by_name(run)["r"]["placed"] == "native"
    assert np.array_equal(run["outputs"][0]["values"], np.maximum(np.round(X * 4) / 4, 0))


def test_less_sram_moves_more_bytes_and_no_value(tmp_path):
    usual = opsweep.simulate(residual_network(), "x5", trace=tmp_path / "trace.json")
    small = opsweep.simulate(residual_network(), "x5", settings={"sram_kib": 96})
    assert small["dram_bytes"] > usual["dram_bytes"]
    assert np.array_equal(small["outputs"][0]["values"], usual["outputs"][0]["values"])
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    end = max(event["ts"] + event["dur"] for event in events if event["ph"] == "X")
    assert end == pytest.approx(usual["accelerator_ms"] * 1000, abs=0.01)


@pytest.mark.parametrize("path", LIGHT, ids=lambda path: path.stem)
def test_onnxs_light_models_are_placed_and_timed(path):
    assert len(LIGHT) == 9
    checked = opsweep.check(path, "x5")["nodes"]
    for target in ("x5", "snpe-dsp"):
        run = opsweep.simulate(path, target, timing_only=True)
        assert {each["placed"] for each in run["nodes"] if each["op"] == "Conv"} == {"native"}
        assert len(run["nodes"]) == len(checked)
    assert "unsupported" not in {each["predicted"] for each in checked}


def test_check_sets_targets_side_by_side(cli, tmp_path):
    onnx.save(residual_network(), tmp_path / "net.onnx")
    arguments = ["check", tmp_path / "net.onnx", "--target=x5,snpe-dsp,miniprogram-ios-npu"]
    checks = json.loads(cli(*arguments, "--json", status=1).stdout)
    placed = [by_name(each)["softmax"]["predicted"] for each in checks]
    assert placed == ["fallback", "unsupported", "native"]
    lines = cli(*arguments, status=1).stdout.splitlines()
    assert any("x5" in line and "snpe-dsp" in line for line in lines)


def test_a_float16_chip_adds_a_files_quantised_constant_to_plain_values():
    nodes = [node("DequantizeLinear", "codes scale", "halves"), node("Add", "x halves", "y")]
    constants = {"codes": np.int8([1, 2, 3, 4]), "scale": np.float32(0.5)}
    model = model_of(nodes, {"x": [1, 4]}, constants)
    run = opsweep.simulate(model, "snpe-gpu-hybrid", inputs=np.ones((1, 4), np.float32))
    assert run["outputs"][0]["values"].tolist() == [[1.5, 2, 2.5, 3]]
