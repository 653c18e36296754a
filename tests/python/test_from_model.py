"""Cases cut from a user's model."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import helper
from test_caffe import MODERN

import opsweep
from models import model_of, node, residual_network

BETWEEN = f"python:{Path(__file__).parent}/devices/between.py:Between"
ODD_NAME = "/a b/c,d+e|f%[0]<i>"


def convs(names, outlier=None):
    """A chain of Convs and Relus, all of one shape."""
    rng = np.random.default_rng(0)
    nodes, constants, last = [], {}, "x"
    for i, name in enumerate(names):
        constants[f"w{i}"] = rng.uniform(-0.4, 0.6, (4, 4, 1, 1)).astype(np.float32)
        if i == outlier:
            constants[f"w{i}"][1, 2] = 99
        nodes.append(helper.make_node("Conv", [last, f"w{i}"], [f"c{i}"], name=name))
        nodes.append(node("Relu", f"c{i}", last := f"r{i}"))
    return model_of(nodes, {"x": [1, 4, 6, 6]}, constants)


@pytest.fixture(autouse=True)
def with_own_cache(in_own_folder, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


def verdicts(run):
    return {result["id"]: result["verdict"] for result in run.results}


def test_the_cases_are_distinct_layers_blocks_and_the_whole():
    ids = [case.id for case in opsweep.cases("onnx", from_model=convs(["a", "b", "a", ""]))]
    layers = [each.removeprefix("model/layer/") for each in ids if each.startswith("model/layer/")]
    assert layers == ["Conv/a", "Relu/r0", "Conv/b", "Conv/a#4", "Conv/Conv_6"]
    assert {"model/block/a~r0", "model/block/a~r1", "model/block/Conv_6~r3"} < set(ids)
    assert ids[-1] == "model/whole"


def test_a_layer_has_the_activations_of_the_users_input():
    model, x = convs(["a", "b"]), np.linspace(-1, 1, 144, dtype=np.float32).reshape(1, 4, 6, 6)
    (case,) = opsweep.cases("onnx", from_model=model, inputs={"x": x}, filter="*/Conv/b")
    weights = onnx.numpy_helper.to_array(model.graph.initializer[0])[:, :, 0, 0]
    expected = np.maximum(np.einsum("oc,nchw->nohw", weights, x), 0)
    np.testing.assert_allclose(case.inputs["r0"], expected, atol=1e-6)


@pytest.mark.parametrize("target", ["x5", "armnn-nnapi", "onnx"])
def test_a_correct_device_passes(target):
    run = opsweep.sweep(target, from_model=residual_network(), jobs=1)
    assert not run.failed
    assert run.summary["model"]["layers"]["pass"] >= 6
    assert verdicts(run)["model/whole"] in ("pass", "fallback")


def test_the_whole_is_quantised_as_simulate_does_it():
    model = convs(["a", "b"])
    model.graph.node.append(node("Add", "r0 r1", "sum"))
    model.graph.output[0].name = "sum"
    (case,) = opsweep.cases("x5", from_model=model, filter="model/whole", seed=3)
    simulated = opsweep.simulate(model, "x5", seed=3)["outputs"][0]["values"]
    graph = onnx.load_from_string(case.model).graph
    scale = next(each for each in graph.initializer if each.name == graph.node[-1].input[1])
    np.testing.assert_array_equal(case.expected[0] * onnx.numpy_helper.to_array(scale), simulated)


def test_a_planted_fault_is_named_by_its_caffe_layer(cli):
    Path("net.prototxt").write_text(MODERN.replace("num_output: 8", "num_output: 16"))
    arguments = ["run", "--target=x5-caffe", "--from-model=net.prototxt", "--jobs=1"]
    assert "No case of the model fails." in cli(*arguments).stdout
    lines = cli(*arguments, "--fault=mac_lane_is_dead", status=1).stdout.splitlines()
    assert "The only failing layer is conv (Convolution)." in lines[-4:]


def test_weights_tell_alike_layers_apart_and_any_name_survives(cli):
    onnx.save(convs(["a", "b", ODD_NAME, "d"], outlier=2), "net.onnx")
    device = ["--device", BETWEEN, "--set=bug=large_weight", "--jobs=1"]
    text = cli("run", "--target=onnx", "--from-model=net.onnx", *device, "--out=run", status=1)
    assert f"The only failing layer is {ODD_NAME} (Conv)." in text.stdout
    (suspect,) = opsweep.Run("run").summary["model"]["suspects"]
    assert suspect["nodes"] == [ODD_NAME]

    answer = cli("replay", "run", "model/whole", "--shrink", "--json", status=1)
    shrunk = json.loads(answer.stdout)["shrunk"]
    assert shrunk["nodes"] == [{"name": ODD_NAME, "op": "Conv"}]
    assert "shape(w2)=2x3x1x1" in shrunk["id"]
    again = json.loads(cli("replay", "run", shrunk["id"], "--json", status=1).stdout)
    assert again["digest"] == shrunk["digest"]


def test_a_failure_of_the_whole_alone_is_bisected(cli):
    onnx.save(convs(["first", *(f"conv{i}" for i in range(62)), "last"]), "net.onnx")
    device = ["--device", BETWEEN, "--set=bug=far_apart", "--filter=model/whole"]
    text = cli("run", "--target=onnx", "--from-model=net.onnx", *device, "--out=run", status=1)
    assert "Only the whole model fails." in text.stdout
    lines = cli("replay", "run", "model/whole", "--shrink", status=1).stdout.splitlines()
    runs = next(int(line.split()[2]) for line in lines if line.startswith("Shrunk in"))
    assert runs < 64
    listed = lines[lines.index("2 nodes remain:") + 1 :][:2]
    assert [line.split(":")[0].strip() for line in listed] == ["first", "last"]


def test_unknown_and_unlisted_nodes_do_not_stop_the_rest():
    model = convs(["a", "b", "c"])
    model.graph.node[1].op_type, model.graph.node[1].domain = "Secret", "acme"
    model.graph.node[3].op_type = "Mish"
    model.opset_import[0].version = 18
    run = opsweep.sweep("x5", from_model=model, jobs=1)
    assert run.summary["headline"] == "passed: 1 node of the model not tested"
    (untested,) = run.summary["model_notes"]["untested"]
    assert (untested["name"], untested["op"]) == ("r0", "acme.Secret")
    found = verdicts(run)
    assert [found[f"model/layer/Conv/{name}"] for name in "abc"] == ["pass"] * 3
    assert (found["model/layer/Mish/r1"], found["model/whole"]) == ("unsupported", "pass")


def test_a_run_shards_resumes_and_replays_until_its_files_change(cli, tmp_path):
    onnx.save(
        convs(["a", "b"]), "net.onnx", save_as_external_data=True, location="w", size_threshold=0
    )
    np.save("x.npy", np.random.default_rng(1).random((1, 4, 6, 6), np.float32))
    arguments = ["run", "--target=x5", "--from-model=net.onnx", "--input=x=x.npy", "--jobs=1"]
    cli(*arguments, "--out=all")
    Path("elsewhere").mkdir()
    for name in ("net.onnx", "w", "x.npy"):
        shutil.copy(name, "elsewhere")
    cli(*arguments, "--shard=1/2", "--out=one")
    cli(*arguments, "--shard=2/2", "--out=../two", cwd="elsewhere")
    cli("merge", "one", "two", "--out=both")
    whole = Path("all/results.jsonl").read_text()
    assert Path("both/results.jsonl").read_text() == whole

    Path("all/results.jsonl").write_text(whole.splitlines(keepends=True)[0])
    cli(*arguments, "--out=all", "--resume")
    assert Path("all/results.jsonl").read_text() == whole

    replay = ["replay", tmp_path / "all", "model/whole", "--json"]
    assert json.loads(cli(*replay, cwd="/").stdout)["same_bytes"]
    Path("w").write_bytes(Path("w").read_bytes()[::-1][1:] + b"\0")
    assert "/w has changed" in cli(*replay, status=2).stderr
    assert "--from-model" in cli(*arguments, "--out=all", "--resume", status=2).stderr
    Path("net.onnx").unlink()
    assert "net.onnx, which is gone" in cli(*replay, status=2).stderr


def test_an_executor_gives_the_same_results():
    options = {"from_model": convs(["a", "b"]), "inputs": np.ones((1, 4, 6, 6), np.float32)}
    with ThreadPoolExecutor(1) as executor:
        spread = opsweep.sweep("x5", **options, executor=executor, out="spread")
    assert list(spread.results) == list(opsweep.sweep("x5", **options, jobs=1, out="here").results)


def test_vectors_verify_without_the_model(cli):
    onnx.save(residual_network(), "net.onnx")
    cli("vectors", "export", "--target=x5", "--from-model=net.onnx", "--out=v")
    Path("net.onnx").unlink()
    for expected in Path("v").glob("*/output_*.npy"):
        shutil.copy(expected, expected.with_name(expected.name.replace("output", "actual")))
    assert "No case of the model fails." in cli("vectors", "verify", "v", "--out=good").stdout
    (actual,) = Path("v").glob("model-layer-Conv-conv1*/actual_0.npy")
    np.save(actual, np.zeros_like(np.load(actual)))
    text = cli("vectors", "verify", "v", "--out=bad", status=1).stdout
    assert "The only failing layer is conv1 (Conv)." in text


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--from-model=open.onnx"], "--input-shape x=<N>x4"),
        (["--from-model=absent.onnx"], "absent.onnx"),
        (["--input-shape=x=1x4"], "need --from-model"),
        (["--from-model=open.onnx", "--input-shape=x=1x4", "--ops=Conv"], "it has Relu"),
        (["--from-model=open.onnx", "--input-shape=x=1x4", "--grid=rank=1"], "not from both"),
    ],
)
def test_bad_input_is_named(cli, arguments, cause):
    onnx.save(model_of([node("Relu", "x", "y")], {"x": ["N", 4]}), "open.onnx")
    assert cause in cli("cases", "--target=onnx", *arguments, status=2).stderr
