"""Real runtimes under the sweep. ONNX Runtime also judges our float reference."""

import json
import os
from pathlib import Path

import pytest

import opsweep

pytestmark = pytest.mark.long

FIRST_ROWS = """Add AveragePool Clip Concat Constant ConstantOfShape Conv Flatten Gemm
GlobalAveragePool MatMul MaxPool Mul Relu Reshape Resize Sigmoid Softmax Split Tanh Transpose"""


def mismatches(run):
    return [result["id"] for result in run.results if result["reason"] == "mismatch"]


def test_onnx_runtime_agrees_with_the_float_reference(tmp_path):
    run = opsweep.sweep("onnx", filter="*/float32/*/random", device="onnxruntime", out=tmp_path)
    assert {case.split("/")[0] for case in mismatches(run)} <= {"Bernoulli", "DFT", "LRN"}
    assert len({result["op"] for result in run.results if result["verdict"] == "pass"}) > 140


def test_onnx_runtime_agrees_on_the_x5s_cases(tmp_path):
    ops = FIRST_ROWS.split()
    run = opsweep.sweep("x5", ops=ops, device="onnxruntime", require=[], out=tmp_path)
    assert mismatches(run) == []
    assert sum(result["comparison"] is not None for result in run.results) > 2000


def test_float64_statistics_may_be_stashed_in_float32(tmp_path):
    ops = ["GroupNormalization", "LayerNormalization"]
    run = opsweep.sweep(
        "onnx", ops=ops, filter="*/float64/base/*", device="onnxruntime", out=tmp_path
    )
    assert {result["verdict"] for result in run.results} == {"pass"}


@pytest.fixture(scope="module")
def onnx_js(cli):
    cli("setup", "onnxjs")


@pytest.mark.usefixtures("onnx_js")
@pytest.mark.parametrize("backend", ["cpu", "wasm"])
def test_the_sweep_finds_onnx_js_wrong_on_the_second_batch(tmp_path, backend):
    run = opsweep.sweep(f"onnxjs-{backend}", ops="LRN", filter="*/float32/base/*", out=tmp_path)
    first = next(result for result in run.results if result["id"].endswith("/random"))
    assert first["reason"] == "mismatch"
    assert "only the second batch" in first["pattern"]


@pytest.mark.usefixtures("onnx_js")
def test_wasm_reports_the_placement_of_the_node_under_test(tmp_path):
    run = opsweep.sweep("onnxjs-wasm", ops="Conv,Relu", filter="*/float32/*/random", out=tmp_path)
    verdicts = {result["id"]: result["verdict"] for result in run.results}
    assert verdicts["Relu/float32/base/random"] == "fallback"
    assert verdicts["Conv/float32/next=Relu/random"] == "pass"


@pytest.mark.usefixtures("onnx_js")
def test_webgl_runs_in_a_browser(tmp_path):
    run = opsweep.sweep("onnxjs-webgl", ops="Add", filter="*/float32/base/random", out=tmp_path)
    assert [(result["verdict"], result["placed"]) for result in run.results] == [("pass", "native")]


@pytest.mark.parametrize("backend", ["cpu", "wasm", "webgl"])
def test_every_opset_range_is_swept_at_both_ends_and_just_outside(tmp_path, backend):
    ops = "Add,AveragePool,Upsample"
    run = opsweep.sweep(f"onnxjs-{backend}", ops=ops, device="reference", out=tmp_path)
    assert run.summary["rules"]["covered"] == run.summary["rules"]["total"] >= 4


@pytest.mark.usefixtures("onnx_js")
def test_conv_is_not_blamed_for_a_follower_that_the_list_lacks(tmp_path):
    grid = {"opset": 6, "next": "Add"}
    run = opsweep.sweep("onnxjs-cpu", ops="Conv", grid=grid, out=tmp_path)
    assert {(result["verdict"], result["reason"]) for result in run.results} == {
        ("skipped", "cannot_run")
    }


def test_a_sample_on_the_images_edge_may_round_like_any_other(tmp_path):
    case = "RoiAlign/float32/opset=16,batch=2,channels=33,height=1,width=1,*/large"
    run = opsweep.sweep(
        "onnx", ops="RoiAlign", filter=case, level="nightly", device="onnxruntime", out=tmp_path
    )
    assert {result["verdict"] for result in run.results} == {"pass"}


@pytest.mark.skipif(
    "GenuineIntel" not in Path("/proc/cpuinfo").read_text(),
    reason="the OpenVINO provider takes only Intel's processors",
)
def test_a_node_that_a_provider_leaves_to_the_cpu_is_a_fallback(tmp_path):
    pytest.importorskip("onnxruntime_ep_openvino")
    run = opsweep.sweep(
        "onnx",
        ops="Conv,Det",
        filter="*/float32/base/random",
        device="onnxruntime:OpenVINO",
        # Left to itself, it computes in bfloat16 on a processor that has it.
        settings={"load_config": json.dumps({"CPU": {"INFERENCE_PRECISION_HINT": "f32"}})},
        out=tmp_path,
    )
    assert [(result["placed"], result["reason"]) for result in run.results] == [
        ("native", None),
        ("fallback", "unexpected_fallback"),
    ]


def test_celu_with_a_negative_alpha_may_magnify_the_rounding_of_its_exponent(tmp_path):
    grid = {"d1": 33, "d3": 129, "alpha": -0.75, "data": "large_negative"}
    (result,) = opsweep.sweep(
        "onnx", ops="Celu", grid=grid, device="onnxruntime", out=tmp_path
    ).results
    assert result["verdict"] == "pass"


@pytest.mark.usefixtures("onnx_js")
def test_setting_up_again_leaves_the_packages_alone(cli):
    # Another job may be running on them. Without a PATH, npm would not be found.
    cli("setup", "onnxjs", env={**os.environ, "PATH": ""})


@pytest.mark.usefixtures("onnx_js")
def test_shrinking_does_not_stray_to_a_fault_of_other_data(cli, tmp_path):
    grid = {"auto_pad": "SAME_UPPER", "width": 6, "stride_w": 3}
    run = opsweep.sweep("onnxjs-cpu", ops="MaxPool", grid=grid, out=tmp_path)
    case = run.results[0]["id"]
    shrunk = json.loads(cli("replay", tmp_path, case, "--shrink", "--json", status=1).stdout)
    assert shrunk["shrunk"]["params"]["auto_pad"].startswith("SAME")


@pytest.mark.usefixtures("onnx_js")
@pytest.mark.parametrize(
    ("name", "target", "device"),
    [("onnxruntime", "onnx", "onnxruntime"), ("onnxjs-wasm", "onnxjs-wasm", "onnxjs")],
)
def test_the_example_waivers_explain_the_failures(cli, tmp_path, name, target, device):
    waivers = Path(__file__).parents[2] / f"examples/waivers/{name}.toml"
    options = ["--ops=GlobalMaxPool,LRN", "--waivers", waivers, "--out", tmp_path]
    cli("run", "--target", target, "--device", device, *options)
    assert opsweep.Run(tmp_path).summary["waivers"]["waived"] > 10
