"""ONNX Runtime's own operators: their declarations, their sweep and what its tools write."""

from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
from microsoft_models import Net, bert, decoder_step, gated_layer, image_classifier
from onnx import helper
from onnxruntime import quantization
from onnxruntime.capi.onnxruntime_pybind11_state import get_all_operator_schema

import opsweep
from opsweep import _native, backend

DOMAIN = "com.microsoft"
IN_THE_STANDARDS_DOMAIN = {"LayerNormalization", "SimplifiedLayerNormalization"}
NAMES = sorted(name for domain, name in _native.computed_operators() if domain == DOMAIN)
ROWS = [f"{DOMAIN}.{name}" for name in NAMES]
WAIVERS = Path(__file__).parents[2] / "examples/waivers/onnxruntime-microsoft.toml"
FORGETFUL = f"python:{Path(__file__).parent / 'devices/forgetful_runtime.py'}:ForgetfulRuntime"


def domain_in_files(name):
    return "" if name in IN_THE_STANDARDS_DOMAIN else DOMAIN


def on_onnx_runtime(model, feeds):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return onnxruntime.InferenceSession(model.SerializeToString(), options).run(None, feeds)


def cosine(a, b):
    a, b = np.float64(a), np.float64(b)
    return np.vdot(a, b) / np.linalg.norm(a) / np.linalg.norm(b)


def assert_runs_as_on_onnx_runtime(model, feeds, written, tolerance=2e-5):
    """Whole on the reference, and in parts on a model of a chip whose list lacks the operators."""
    assert written <= {node.op_type for node in model.graph.node}
    assert backend.is_compatible(model)
    expected = on_onnx_runtime(model, feeds)
    for ours, theirs in zip(backend.run_model(model, feeds), expected, strict=True):
        np.testing.assert_allclose(ours, theirs, atol=tolerance, rtol=0)
    for target in ("onnx-microsoft", "onnx"):
        assert "refused" not in {
            each["predicted"] for each in opsweep.check(model, target)["nodes"]
        }
    assert len(opsweep.check(model, "x5")["nodes"]) == len(model.graph.node)
    run = opsweep.simulate(model, "snpe-gpu-hybrid", inputs=feeds)
    for output, theirs in zip(run["outputs"], expected, strict=True):
        assert output["matches_reference"]
        assert cosine(output["values"], theirs) > 0.999


def test_attributes_and_their_defaults_are_the_schemas():
    schemas = {(s.domain, s.name): s for s in get_all_operator_schema() if s.since_version == 1}
    for name in NAMES:
        ours = _native.declaration(f"{DOMAIN}.{name}", 16)[1]
        theirs = schemas[domain_in_files(name), name].attributes
        assert set(theirs) <= set(ours), name
        for key, attribute in theirs.items():
            default = onnx.AttributeProto.FromString(attribute._default_value)
            if default.type in (default.INT, default.FLOAT):
                assert ours[key] == helper.get_attribute_value(default), (name, key)


def test_a_device_gets_each_operator_as_one_node_in_the_domain_that_files_have():
    sent = set()
    for case in opsweep.cases("onnx-microsoft", ops=ROWS, filter="*/base/*"):
        (node,) = onnx.load_from_string(case.model).graph.node
        sent.add((node.domain, node.op_type))
    assert sent == {(domain_in_files(name), name) for name in NAMES}
    assert len(sent) == 32


@pytest.mark.parametrize(
    ("op", "inputs", "attributes", "cause"),
    [
        (
            "RotaryEmbedding",
            "x ids table table",
            {"scale": 2.0},
            "default of the attribute 'scale'",
        ),
        ("RotaryEmbedding", "x far table table", {}, "'position_ids' holds 9, outside 0 to 3"),
        ("Attention", "x weights", {"num_heads": 2, "do_rotary": 1}, "attribute 'do_rotary'"),
        ("Attention", "x weights", {"num_heads": 3}, "3 heads do not divide 16 channels"),
        ("MultiHeadAttention", "x x x - five", {"num_heads": 2}, "the mask is 5, and opsweep"),
        ("GroupQueryAttention", "x x x - - one two - - - - - x", {}, "the input 'k_scale'"),
        ("GroupQueryAttention", "x x x - - two two", {}, "'seqlens_k' holds 2, outside 0 to 1"),
        ("MatMulNBits", "x bytes scale - five", {}, "the input 'g_idx'"),
        ("MatMulNBits", "x bytes scale", {"bits": 3}, "bits is 3, not 2, 4 or 8"),
        ("MatMulNBits", "x bytes scale", {"bits": 8}, "'b' is 1x1x8, not 1x1x16"),
        ("QLinearSigmoid", "bytes table - scale", {}, "'input_scale'\\) must hold one value"),
    ],
)
def test_what_is_not_implemented_or_not_valid_is_a_clear_error(op, inputs, attributes, cause):
    values = {
        "-": "",
        "x": np.ones((1, 2, 16), np.float32),
        "table": np.ones((4, 8), np.float32),
        "weights": np.ones((16, 48), np.float32),
        "scale": np.ones(1, np.float32),
        "bytes": np.ones((1, 1, 8), np.uint8),
        "ids": np.array([[0, 1]]),
        "far": np.array([[0, 9]]),
        "one": np.array([1], np.int32),
        "two": np.array([2], np.int32),
        "five": np.ones(5, np.int32),
    }
    required = {
        "GroupQueryAttention": {"num_heads": 2, "kv_num_heads": 2},
        "MatMulNBits": {"K": 16, "N": 1, "block_size": 16},
    }
    net = Net(17)
    operands = [values[name] for name in inputs.split()]
    result = getattr(net, op)(*operands, domain=DOMAIN, **attributes, **required.get(op, {}))
    with pytest.raises(opsweep.InputError, match=cause):
        backend.run_model(*net.model({result: None}))


def test_packed_weights_begin_in_the_low_bits_and_centre_on_the_middle_code():
    node = helper.make_node(
        "MatMulNBits", ["a", "b", "scales"], ["y"], domain=DOMAIN, K=3, N=1, block_size=16
    )
    codes = np.array([[[0xF9, 0x76, *[0xFF] * 6]]], np.uint8)
    (y,) = backend.run_node(node, [np.eye(3, dtype=np.float32), codes, np.float32([[0.5]])])
    assert y.tolist() == [[0.5], [3.5], [-1.0]]


def test_a_constant_that_the_parts_reshape_is_judged_in_a_chips_own_format():
    (case,) = opsweep.cases(
        "onnx-microsoft", ops=f"{DOMAIN}.GroupQueryAttention", filter="*/sink=head_sink/random"
    )
    for target in ("x5", "snpe-gpu-hybrid"):
        assert [each["op"] for each in opsweep.check(case.model, target)["nodes"]] == [case.op]


def test_a_file_may_import_only_this_domain():
    net = Net(17)
    model, feeds = net.model({net.Gelu(net.input("x", np.float32([0, 9])), domain=DOMAIN): [2]})
    del model.opset_import[0]
    assert backend.run_model(model, feeds)[0].tolist() == [0, 9]


@pytest.mark.long
def test_onnx_runtime_passes_the_sweep_but_for_its_waivers(tmp_path):
    options = {"device": "onnxruntime", "waivers": WAIVERS, "out": tmp_path}
    run = opsweep.sweep("onnx-microsoft", ops=ROWS, **options)
    assert not run.failed, run.summary["headline"]
    base = [each for each in run.results if each["id"].endswith("/base/random")]
    assert {each["op"] for each in base if each["verdict"] == "pass"} == set(ROWS)


@pytest.mark.long
@pytest.mark.parametrize(
    ("op", "forgets", "knob"),
    [
        ("GroupQueryAttention", "softcap", "softcap=30"),
        ("GroupQueryAttention", "local_window_size", "local_window_size=2"),
        ("GroupQueryAttention", "rotary_interleaved", "rotary=interleaved"),
        ("GroupQueryAttention", "11", "sink=head_sink"),
        ("MultiHeadAttention", "unidirectional", "unidirectional=1"),
        ("Attention", "3", "mask=keys"),
        ("SkipLayerNormalization", "epsilon", "epsilon=0.01"),
        ("MatMulNBits", "3", "zero_points=packed"),
        ("QLinearLeakyRelu", "alpha", "alpha=0.3"),
    ],
)
def test_a_device_that_ignores_a_feature_fails(tmp_path, op, forgets, knob):
    run = opsweep.sweep(
        "onnx-microsoft",
        ops=f"{DOMAIN}.{op}",
        filter=f"*/{knob}/random",
        device=FORGETFUL,
        settings={"forgets": forgets},
        waivers=WAIVERS,
        out=tmp_path,
        jobs=1,
    )
    assert run.results[0]["reason"] == "mismatch"
    assert run.failed


class Samples(quantization.CalibrationDataReader):
    def __init__(self, feeds):
        self.feeds = iter([feeds])

    def get_next(self):
        return next(self.feeds, None)


@pytest.mark.long
@pytest.mark.parametrize(("opset", "codes"), [(11, "QUInt8"), (13, "QInt8"), (21, "QUInt8")])
def test_a_network_quantised_to_operators(tmp_path, opset, codes):
    model, feeds = image_classifier(opset)
    quantization.quantize_static(
        *(model, tmp_path / "q.onnx", Samples(feeds), quantization.QuantFormat.QOperator),
        activation_type=quantization.QuantType[codes],
        weight_type=quantization.QuantType[codes],
        per_channel=opset >= 13,
        extra_options={"ForceQuantizeNoInputCheck": True},
    )
    kinds = "Add Mul Sigmoid LeakyRelu Where Concat AveragePool GlobalAveragePool Softmax"
    written = {"QGemm", *(f"QLinear{kind}" for kind in kinds.split())}
    assert_runs_as_on_onnx_runtime(onnx.load(tmp_path / "q.onnx"), feeds, written, 1.01 / 256)


@pytest.mark.long
@pytest.mark.parametrize("codes", ["QUInt8", "QUInt16"])
def test_this_domains_own_quantisers_give_their_tensors_scales(tmp_path, codes):
    model, feeds = image_classifier(13)
    quantization.quantize_static(
        *(model, tmp_path / "q.onnx", Samples(feeds)),
        activation_type=quantization.QuantType[codes],
        extra_options={"UseQDQContribOps": True},
    )
    model = onnx.load(tmp_path / "q.onnx")
    assert_runs_as_on_onnx_runtime(model, feeds, {"QuantizeLinear"}, 1.01 / 256)
    placed = [each["predicted"] for each in opsweep.check(model, "x5")["nodes"]]
    assert {p for p, n in zip(placed, model.graph.node, strict=True) if n.domain} == {"folded"}


@pytest.mark.long
@pytest.mark.parametrize("opset", [12, 17])
def test_an_optimised_bert_and_its_dynamic_quantisation(tmp_path, opset):
    from onnxruntime.transformers import optimizer

    model, feeds = bert(opset)
    fused = optimizer.optimize_model(model, num_heads=2, hidden_size=32, opt_level=0)
    fused.topological_sort()
    feeds = {name: values.astype(np.int32) for name, values in feeds.items()}
    fused.change_graph_inputs_to_int32()
    written = {"SkipLayerNormalization", "BiasGelu", "LayerNormalization"}
    fusions = {"Attention", "EmbedLayerNormalization"}
    assert_runs_as_on_onnx_runtime(fused.model, feeds, written | fusions)
    options = {"DefaultTensorType": onnx.TensorProto.FLOAT}
    # Without VNNI, ONNX Runtime saturates the products of weights that use all eight bits.
    quantization.quantize_dynamic(
        fused.model, tmp_path / "q.onnx", reduce_range=True, extra_options=options
    )
    written |= {f"Q{name}" for name in fusions}
    assert_runs_as_on_onnx_runtime(onnx.load(tmp_path / "q.onnx"), feeds, written, 0.03)


def optimised_by_a_session(model, path):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
    options.optimized_model_filepath = str(path)
    onnxruntime.InferenceSession(model.SerializeToString(), options)
    return onnx.load(path)


@pytest.mark.long
def test_what_a_session_fuses(tmp_path):
    model, feeds = gated_layer(14)
    written = {"SimplifiedLayerNormalization", "QuickGelu", "FusedMatMul"}
    assert_runs_as_on_onnx_runtime(
        optimised_by_a_session(model, tmp_path / "f.onnx"), feeds, written
    )
    model, feeds = bert(14)
    quantization.quantize_dynamic(
        model, tmp_path / "q.onnx", weight_type=quantization.QuantType.QUInt8
    )
    fused = optimised_by_a_session(onnx.load(tmp_path / "q.onnx"), tmp_path / "g.onnx")
    written = {"DynamicQuantizeMatMul", "MatMulIntegerToFloat"}
    assert_runs_as_on_onnx_runtime(fused, feeds, written, 0.03)


@pytest.mark.long
@pytest.mark.parametrize(("bits", "symmetric"), [(4, True), (4, False), (2, False), (8, False)])
def test_weights_quantised_in_blocks(bits, symmetric):
    from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer

    model, feeds = gated_layer(21 if bits == 4 else 14)
    kinds = ("MatMul", "Gather") if bits == 4 else ("MatMul",)
    quantiser = MatMulNBitsQuantizer(
        model, bits=bits, block_size=32, is_symmetric=symmetric, op_types_to_quantize=kinds
    )
    quantiser.process()
    written = {"MatMulNBits", "GatherBlockQuantized"} if bits == 4 else {"MatMulNBits"}
    assert_runs_as_on_onnx_runtime(quantiser.model.model, feeds, written)


def test_a_chip_that_lists_rms_normalization_takes_the_simplified_norms_from_opset_23():
    model, _ = decoder_step(23, 5, 1)
    nodes = opsweep.check(model, Path(__file__).parents[2] / "examples/llm_chip.toml")["nodes"]
    norms = [each for each in nodes if "SimplifiedLayerNormalization" in each["op"]]
    assert [each["predicted"] for each in norms] == ["native", "native"]


@pytest.mark.long
@pytest.mark.parametrize(("opset", "past", "tokens"), [(11, 0, 5), (14, 5, 1), (23, 4, 3)])
def test_a_decoder_layer_with_a_cache(opset, past, tokens):
    assert_runs_as_on_onnx_runtime(*decoder_step(opset, past, tokens), {"GroupQueryAttention"})


def test_a_cache_may_have_an_empty_batch(tmp_path):
    case = f"{DOMAIN}.Attention/float32/past=70*empty_sizes=batch/random"
    options = {"ops": f"{DOMAIN}.Attention", "level": "nightly", "device": "reference"}
    assert not opsweep.sweep("onnx-microsoft", filter=case, out=tmp_path, **options).failed
