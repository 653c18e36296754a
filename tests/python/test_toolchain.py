"""What vendors' tools do with a model, beyond their lists."""

import numpy as np
import onnx
import onnxruntime
import pytest
from onnxruntime import quantization

import opsweep
from models import parsed, residual_network

pytestmark = pytest.mark.usefixtures("in_own_folder")

RNG = np.random.default_rng(0)


def weights(*shape):
    return RNG.normal(0, np.prod(shape[1:]) ** -0.5, shape).astype(np.float32)


ATTENTION = parsed(
    """g (float[1,16,4,4] x) => (float[1,16,4,4] y)
    <int64[4] s = {1,2,32,16}, int64[4] t = {1,32,4,4}> {
    c = Conv(x, w)  heads = Reshape(c, s)  q, k, v = Split<axis=2, split=[8,8,16]>(heads)
    qt = Transpose<perm=[0,1,3,2]>(q)  qk = MatMul(qt, k)  softmax = Softmax<axis=3>(qk)
    at = Transpose<perm=[0,1,3,2]>(softmax)  av = MatMul(v, at)
    m = Reshape(av, t)  y = Conv(m, u) }""",
    w=weights(64, 16, 1, 1),
    u=weights(16, 32, 1, 1),
)


def configured(tmp_path, text, model=ATTENTION, target="x5-toolchain"):
    """Simulates the model, and requires `check` to say the same."""
    (path := tmp_path / "config.yaml").write_text(text)
    run = opsweep.simulate(model, target, hb_config=path)
    check = opsweep.check(model, target, hb_config=path)
    assert [(n["predicted"], n["subgraph"]) for n in check["nodes"]] == [
        (n["placed"], n["subgraph"]) for n in run["nodes"]
    ]
    assert run["bit_exact"]
    return run | {"by_name": {each["name"]: each for each in run["nodes"]}, "check": check}


@pytest.mark.parametrize(("target", "subgraphs"), [("x5", 2), ("x5-toolchain", 1)])
def test_a_product_after_an_int16_softmax_stays_on_the_chip(tmp_path, target, subgraphs):
    text = (
        "model_parameters:\n  node_info: {softmax: {ON: BPU, InputType: int16, OutputType: int16}}"
    )
    run = configured(tmp_path, text, target=target)
    assert len(run["subgraphs"]) == subgraphs
    assert [run["by_name"][name]["type"] for name in ("softmax", "av")] == ["int8>int16", "int8"]
    assert run["outputs"][0]["cosine"] > 0.999
    pointers = [note for note in run["check"]["notes"] if "--target x5-toolchain" in note]
    assert len(pointers) == (target == "x5")


def with_whole_head(backbone):
    """Adds the decoding of boxes and scores, as Ultralytics exports it at opset 11."""
    # The backbone ends in the scores and then the boxes of each level, with their channels last.
    ends = [each.input[0] for each in backbone.graph.node if each.op_type == "Transpose"]
    head = parsed(
        """g (float c0, float b0, float c1, float b1, float c2, float b2) => (float y)
        <int64[3] flat = {1,144,-1}, int64[4] bins = {1,4,16,8400}, int64[3] sides = {1,4,8400},
         int64[1] i0 = {0}, int64[1] i1 = {1}, int64[1] i2 = {2}, int64[1] i4 = {4},
         float two = {2}> {
        l0 = Concat<axis=1>(b0, c0)  l1 = Concat<axis=1>(b1, c1)  l2 = Concat<axis=1>(b2, c2)
        f0 = Reshape(l0, flat)  f1 = Reshape(l1, flat)  f2 = Reshape(l2, flat)
        joined = Concat<axis=2>(f0, f1, f2)  box, cls = Split<axis=1, split=[64,80]>(joined)
        binned = Reshape(box, bins)  last = Transpose<perm=[0,3,1,2]>(binned)
        softmax = Softmax<axis=3>(last)  first = Transpose<perm=[0,3,2,1]>(softmax)
        mean = Conv(first, ramp)  reach = Reshape(mean, sides)
        lt = Slice(reach, i0, i2, i1)  rb = Slice(reach, i2, i4, i1)
        low = Sub(anchors, lt)  high = Add(anchors, rb)  ends = Add(low, high)
        centre = Div(ends, two)  extent = Sub(high, low)  boxes = Concat<axis=1>(centre, extent)
        pixels = Mul(boxes, strides)  scores = Sigmoid(cls)
        y = Concat<axis=1>(pixels, scores) }""",
        ramp=weights(1, 16, 1, 1),
        anchors=weights(1, 2, 8400),
        strides=weights(1, 8400),
    ).graph
    feeds = dict(zip((each.name for each in head.input), ends, strict=True))
    for node in head.node:
        node.input[:] = [feeds.get(name, name) for name in node.input]
    nodes = [each for each in backbone.graph.node if each.op_type != "Transpose"] + list(head.node)
    constants = [*backbone.graph.initializer, *head.initializer]
    graph = onnx.helper.make_graph(nodes, "yolo", backbone.graph.input, head.output, constants)
    return onnx.helper.make_model(graph, opset_imports=backbone.opset_import)


def test_a_whole_yolov8n_leaves_only_its_softmax_to_the_cpu(data_folder):
    model = with_whole_head(onnx.load(data_folder("OPSWEEP_X5_DATA") / "networks/yolov8n.onnx"))
    run = opsweep.simulate(model, "x5-toolchain", timing_only=True)
    assert [each["name"] for each in run["nodes"] if each["placed"] == "fallback"] == ["softmax"]
    assert len(run["subgraphs"]) == opsweep.check(model, "x5-toolchain")["subgraphs"] == 2


def test_the_bpu_keeps_to_the_toolchains_limits_too():
    run = opsweep.sweep("x5-toolchain", ops="Concat,MatMul,ReduceMax,ReduceMean,Split", jobs=1)
    assert not run.failed, run.counts


def test_only_the_toolchain_refuses_another_opset(cli, target_file):
    onnx.save(parsed("g (float[1,3,8,8] x) => (float[1,3,8,8] y) { y = Relu(x) }", 17), "net.onnx")
    assert "See --target x5-toolchain" in cli("check", "net.onnx", "--target=x5").stdout
    for command in ("check", "simulate"):
        assert (
            "refuses the model"
            in cli(command, "net.onnx", "--target=x5-toolchain", status=1).stdout
        )
    assert (
        "toolchain"
        not in cli("check", "net.onnx", "--target", target_file('extends = "x5"')).stdout
    )


@pytest.mark.parametrize(
    ("section", "setting", "node", "type_"),
    [
        ("calibration", "optimization: set_Softmax_input_int8,set_Softmax_output_int8",
         "softmax", "int8"),
        ("calibration", "optimization: set_Conv_input_int16", "c", "int16>int8"),
        ("calibration", "optimization: set_model_output_int8", "y", "int8"),
        ("calibration", "optimization: set_model_output_int16", "y", "int8>int16"),
        ("calibration", "optimization: set_all_nodes_int16", "c", "int16"),
        ("model", "set_node_data_type: {c: int16}", "c", "int8>int16"),
        ("model", "output_nodes: c", "c", "int8>int32"),
    ],
)  # fmt: skip
def test_a_setting_is_obeyed(tmp_path, section, setting, node, type_):
    run = configured(tmp_path, f"{section}_parameters:\n  {setting}")
    assert run["by_name"][node]["type"] == type_
    assert not any("ignored" in note for note in run["notes"])


def test_every_other_setting_that_matters_is_named(tmp_path):
    text = """
model_parameters: {march: bayes-e, working_dir: out, layer_out_dump: False,
  remove_node_type: Quantize}
input_parameters: {input_name: '', input_shape: 1x16x4x4, input_batch: 8,
  input_type_rt: nv12, mean_value: 1}
calibration_parameters: {per_channel: True, optimization: bias_correction, calibration_type: skip}
compiler_parameters: {compile_mode: latency, optimize_level: O0, jobs: 8, novelty: 1}"""
    (note,) = (each for each in configured(tmp_path, text)["notes"] if "ignored" in each)
    named = {item.split()[0] for item in note.split(": ")[1].split(", ")}
    assert named == {
        "remove_node_type", "input_batch", "input_type_rt", "mean_value", "per_channel",
        "optimization", "calibration_type", "optimize_level", "novelty",
    }  # fmt: skip
    with pytest.raises(opsweep.InputError, match="'bernoulli2', which is another chip"):
        configured(tmp_path, text.replace("bayes-e", "bernoulli2"))
    with pytest.raises(opsweep.InputError, match="'model_parameters' is here a second time"):
        configured(tmp_path, text + "\nmodel_parameters: {}")


def test_one_input_needs_no_name(tmp_path):
    model = parsed("g (float[n,3,h,w] x) => (float[n,3,h,w] y) { y = Relu(x) }")
    run = configured(tmp_path, "input_parameters: {input_name: '', input_shape: 1x3x5x7}", model)
    assert run["outputs"][0]["values"].shape == (1, 3, 5, 7)


def test_a_model_with_zero_points_is_requantised_with_its_implied_relus():
    x = RNG.random((1, 3, 32, 32), np.float32)

    class Reader(quantization.CalibrationDataReader):
        samples = iter([{"x": x}])

        def get_next(self):
            return next(self.samples, None)

    model = residual_network()
    model.graph.node.pop()
    model.graph.node[-1].CopyFrom(onnx.helper.make_node("Conv", ["relu", "w1"], ["conv2"], "conv2"))
    onnx.save(model, "float.onnx")
    quantization.quantize_static(
        "float.onnx",
        "qdq.onnx",
        Reader(),
        activation_type=quantization.QuantType.QUInt8,
        reduce_range=True,
    )
    assert "Relu" not in {each.op_type for each in onnx.load("qdq.onnx").graph.node}
    run = opsweep.simulate("qdq.onnx", "x5", inputs=x)
    assert {each["placed"] for each in run["nodes"]} == {"native", "folded"}
    assert any("requantised" in note for note in run["notes"])
    assert (run["bit_exact"], len(run["subgraphs"])) == (True, 1)
    (expected,) = onnxruntime.InferenceSession("qdq.onnx").run(None, {"x": x})
    error = np.linalg.norm(run["outputs"][0]["values"] - expected) / np.linalg.norm(expected)
    assert error < 0.05


def test_requantising_keeps_a_clamp_that_lopsided_codes_imply():
    model = parsed(
        """g (float[1,8,4,4] x) => (float y) <float s = {0.02}, uint8 z = {25}, uint8 m = {128}> {
        q = QuantizeLinear(x, s, m)  d = DequantizeLinear(q, s, m)  c = Conv(d, w)
        r = QuantizeLinear(c, s, z)  y = DequantizeLinear(r, s, z) }""",
        w=weights(8, 8, 1, 1),
    )
    run = opsweep.simulate(model, "x5", inputs=weights(1, 8, 4, 4) * 10)
    assert (len(run["subgraphs"]), run["outputs"][0]["values"].min()) == (
        1,
        pytest.approx(-0.5, abs=0.03),
    )


@pytest.mark.parametrize(
    ("target", "opset", "node", "row"),
    [
        ("snpe-dsp", 13, "Clip(x, zero, six)", "Relu"),
        ("snpe-gpu-fp16", 13, "Clip(x, zero, six)", "Relu"),
        ("snpe-dsp", 9, "Clip<min=0.0, max=6.0>(x)", "Relu"),
        ("snpe-dsp", 13, "Clip(x, zero)", "Relu"),
        ("snpe-dsp", 9, "Clip<min=0.0, max=5.0>(x)", None),
        ("snpe-dsp", 13, "Clip(x, zero, free)", None),
        ("snpe-dsp", 11, "Squeeze<axes=[0]>(x)", "Reshape"),
        ("snpe-dsp", 11, "Unsqueeze<axes=[0]>(x)", "Reshape"),
        ("snpe-gpu-fp16", 9, "Upsample(x, factors)", "Scale (Image)"),
        ("snpe-dsp", 9, 'Upsample<mode="linear">(x, factors)', "Scale (Image)"),
        ("miniprogram-ios-npu", 13, "Clip(x, zero, six)", "Activation"),
        ("miniprogram-ios-npu", 24, "Swish(x)", "Activation"),
        ("miniprogram-ios-npu", 9, "Upsample(x, factors)", "Resize2D"),
    ],
)
def test_an_onnx_node_maps_to_the_row_that_means_it(target, opset, node, row):
    constants = "<float zero = {0}, float six = {6}, float[4] factors = {1,1,2,2}>"
    model = parsed(
        f"g (float[1,2,4,4] x, float free) => (float y) {constants} {{ y = {node} }}", opset
    )
    (found,) = opsweep.check(model, target)["nodes"]
    assert (found["row"], found["predicted"]) == (row, "native" if row else "unsupported")
    assert opsweep.simulate(model, target)["bit_exact"]


@pytest.mark.parametrize(
    ("rank", "opset", "nodes", "predicted"),
    [
        (4, 11, "y = ArgMax<axis=1>(a)", "native"),
        (4, 11, "y = ArgMax<axis=1, keepdims=0>(a)", "fallback"),
        (5, 11, "y = Less(a, b)  n = Not(y)", "fallback"),
        (6, 11, "y = Less(a, b)  n = Not(y)", "unsupported"),
        (6, 12, "y = GreaterOrEqual(a, b)", "unsupported"),
    ],
)
def test_two_rows_of_the_x5_are_read_as_written(rank, opset, nodes, predicted):
    a, b = ",".join("2" * rank), ",".join("21" * 3)[: 2 * rank - 1]
    result = "n" if "Not" in nodes else "y"
    model = parsed(f"g (float[{a}] a, float[{b}] b) => (float {result}) {{ {nodes} }}", opset)
    assert opsweep.check(model, "x5")["nodes"][0]["predicted"] == predicted
