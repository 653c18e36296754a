"""A graph's verdict admits what a compiler may do to it, and no wrong result or placement."""

import numpy as np
import onnx
import pytest

import opsweep
from models import model_of, node, residual_network
from opsweep import backend

WHOLE = "model/whole"
pytestmark = pytest.mark.usefixtures("in_own_folder")


def judged(target, model, compute, **options):
    """The result of a whole model on a device whose `compute(case)` gives an Outcome or outputs."""

    class Device(opsweep.Device):
        arithmetic = options.pop("arithmetic", None)

        def run(self, case):
            answer = compute(case)
            return answer if isinstance(answer, opsweep.Outcome) else opsweep.Outcome(answer)

    run = opsweep.sweep(target, from_model=model, filter=WHOLE, device=Device, jobs=1, **options)
    (result,) = run.results
    return result


def evaluated(case, change=lambda graph: None):
    model = onnx.load_from_string(case.model)
    change(model.graph)
    return list(backend.prepare(model).run(list(case.inputs.values())))


def weights(rng, *shape):
    return (rng.standard_normal(shape) * np.sqrt(2 / np.prod(shape[1:]))).astype(np.float32)


def chain(depth):
    """Convolutions with a Relu between each two."""
    rng = np.random.default_rng(0)
    nodes = [node("Conv", "x w0", "conv0", pads=[1] * 4)]
    for i in range(1, depth):
        nodes.append(node("Relu", f"conv{i - 1}", f"relu{i}"))
        nodes.append(node("Conv", f"relu{i} w{i}", f"conv{i}", pads=[1] * 4))
    constants = {f"w{i}": weights(rng, 16, 16, 3, 3) for i in range(depth)}
    return model_of(nodes, {"x": [1, 16, 8, 8]}, constants)


def expected_of(target, model):
    (case,) = opsweep.cases(target, from_model=model, filter=WHOLE)
    return case.expected


def test_a_declared_arithmetic_is_held_to_every_bit():
    (right,) = expected_of("x5", chain(3))
    wrong = right.copy()
    wrong[0, 0, 0, 0] += 1 if right[0, 0, 0, 0] < 0 else -1

    exact = judged("x5", chain(3), lambda _: [right], arithmetic="bpu")
    assert (exact["verdict"], exact["comparison"]) == ("pass", "exact")
    off = judged("x5", chain(3), lambda _: [wrong], arithmetic="bpu")
    assert (off["reason"], off["wrong_node"]) == ("mismatch", "conv2")
    assert off["message"].startswith("output 0 (of Conv 'conv2'): 1 of 1024 elements are wrong")
    bounded = judged("x5", chain(3), lambda _: [wrong])
    assert (bounded["verdict"], bounded["comparison"]) == ("pass", "bound")


def test_a_fallback_is_bounded_unless_the_host_is_ours():
    own = opsweep.sweep("x5", from_model=residual_network(), filter=WHOLE).results[0]
    assert (own["verdict"], own["comparison"]) == ("fallback", "exact")
    right = expected_of("x5", residual_network())
    foreign = judged("x5", residual_network(), lambda _: right, arithmetic="bpu")
    assert (foreign["verdict"], foreign["comparison"]) == ("pass", "bound")


def skip_requantisations(graph):
    sources = {n.output[0]: n.input[0] for n in graph.node if n.op_type == "QuantizeLinear"}
    for each in graph.node:
        if each.op_type == "DequantizeLinear" and each.input[0] in sources:
            each.CopyFrom(onnx.helper.make_node("Identity", [sources[each.input[0]]], each.output))


def test_a_fused_kernel_may_skip_every_requantisation():
    result = judged("x5", chain(6), lambda case: evaluated(case, skip_requantisations))
    assert result["verdict"] == "pass"


@pytest.mark.parametrize("target", ["onnx", "x5", "snpe-gpu-fp16"])
def test_a_deep_network_passes_when_right_and_fails_with_one_wrong_layer(target):
    def shift_one_layer(graph):
        conv = [each for each in graph.node if each.op_type == "Conv"][4]
        next(each for each in conv.attribute if each.name == "pads").ints[:] = [1, 0, 1, 2]

    assert judged(target, chain(10), evaluated)["verdict"] == "pass"
    wrong = judged(target, chain(10), lambda case: evaluated(case, shift_one_layer))
    assert (wrong["reason"], wrong["wrong_node"]) == ("mismatch", "conv9")


def test_a_deep_float_network_fails_by_a_hundredth():
    result = judged("onnx", chain(10), lambda case: [evaluated(case)[0] * np.float32(1.01)])
    assert result["reason"] == "mismatch"


def test_a_factor_and_a_large_offset_may_be_folded_into_the_sum():
    rng = np.random.default_rng(0)
    matrix, factor = weights(rng, 256, 8) / 1000, np.full(8, 3.3, np.float32)
    offset = rng.uniform(500, 1000, 8).astype(np.float32)
    nodes = [node("MatMul", "x w", "sums"), node("Mul", "sums s", "t"), node("Add", "t b", "y")]
    model = model_of(nodes, {"x": [16, 256]}, {"w": matrix, "s": factor, "b": offset})

    def folded(case, error=0):
        sums = np.tile(offset, (16, 1))
        for column, row in zip(case.inputs["x"].T, matrix * factor, strict=True):
            sums += np.outer(column, row)
        return [sums + np.float32(error)]

    assert judged("onnx", model, folded)["verdict"] == "pass"
    assert judged("onnx", model, lambda case: folded(case, 0.01))["reason"] == "mismatch"


def test_a_spelled_out_norm_may_take_its_variance_in_one_pass():
    nodes = [
        node("ReduceMean", "x", "mean", axes=[1]),
        node("Sub", "x mean", "centred"),
        node("Mul", "centred centred", "squares"),
        node("ReduceMean", "squares", "variance", axes=[1]),
        node("Sqrt", "variance", "deviation"),
        node("Div", "centred deviation", "y"),
    ]
    model = model_of(nodes, {"x": [64, 8]})
    x = np.random.default_rng(0).uniform(29, 31, (64, 8)).astype(np.float32)
    mean = x.mean(1, keepdims=True)
    one_pass = (x - mean) / np.sqrt((x * x).mean(1, keepdims=True) - mean * mean)
    unbiased = (x - mean) / x.std(1, ddof=1, keepdims=True)
    assert judged("onnx", model, lambda _: [one_pass], inputs={"x": x})["verdict"] == "pass"
    assert judged("onnx", model, lambda _: [unbiased], inputs={"x": x})["reason"] == "mismatch"


def test_a_dynamic_scale_inherits_the_error_of_its_input():
    product = node("Conv", "x w", "product")
    quantise = onnx.helper.make_node("DynamicQuantizeLinear", ["product"], ["q", "scale", "zero"])
    nodes = [product, quantise, node("Identity", "scale", "y")]
    constants = {"w": weights(np.random.default_rng(0), 4, 16, 3, 3)}
    model = model_of(nodes, {"x": [1, 16, 8, 8]}, constants)
    (right,) = expected_of("onnx", model)
    next_up = np.nextafter(right, np.float32(np.inf))
    assert judged("onnx", model, lambda _: [np.asarray(next_up)])["verdict"] == "pass"
    assert judged("onnx", model, lambda _: [np.asarray(right * 1.01)])["reason"] == "mismatch"


def test_errors_at_both_ends_of_a_dynamic_range_do_not_cancel():
    nodes = [
        node("Sin", "x", "wave"),
        onnx.helper.make_node("DynamicQuantizeLinear", ["wave"], ["q", "scale", "zero"]),
        node("Identity", "scale", "y"),
    ]
    model = model_of(nodes, {"x": [17 * 8]})
    for place in range(17, 17 * 8, 17):
        x = np.zeros(17 * 8, np.float32)
        x[[0, place]] = -1, 1
        (case,) = opsweep.cases("onnx", from_model=model, filter=WHOLE, inputs={"x": x})
        wider = np.asarray(np.nextafter(case.expected[0], np.float32(np.inf)))
        assert judged("onnx", model, lambda _, y=wider: [y], inputs={"x": x})["verdict"] == "pass"


def test_one_output_that_cannot_tell_makes_a_graph_weak():
    nodes = [node("Exp", "x", "a"), node("Exp", "x", "b"), node("Sub", "a b", "noise")]
    model = model_of(nodes, {"x": [4, 8]})
    model.graph.output.insert(0, onnx.helper.make_tensor_value_info("a", 1, None))
    result = judged("onnx", model, evaluated)
    assert result["reason"] == "weak"
    assert "output 1 (of Sub 'noise')" in result["message"]


def placed(model, whole=None, **nodes):
    right = expected_of("x5", model)

    def compute(case):
        names = {name: nodes.get(name, "native") for name in case.nodes} if nodes else {}
        return opsweep.Outcome(right, whole, node_placements=names)

    return judged("x5", model, compute, require="limits")


def test_a_misplaced_node_is_named_though_the_worst_placement_is_as_documented():
    assert placed(residual_network(), softmax="fallback")["verdict"] == "fallback"
    result = placed(residual_network(), "fallback", softmax="fallback", conv1="fallback")
    assert result["reason"] == "unexpected_fallback"
    assert result["misplaced"] == [
        {"name": "conv1", "op": "Conv", "documented": "native", "placed": "fallback"}
    ]
    assert "node 'conv1' (Conv) is documented as native" in result["message"]


def test_a_node_that_does_better_than_documented_is_beyond_the_limits():
    result = placed(residual_network(), softmax="native")
    assert (result["reason"], result["misplaced"][0]["name"]) == ("beyond_limits", "softmax")


def test_one_placement_for_the_whole_is_judged_against_the_worst_documented():
    assert placed(residual_network(), "fallback")["verdict"] == "fallback"
    assert placed(residual_network(), "native")["reason"] == "beyond_limits"
    assert placed(chain(2), "fallback")["reason"] == "unexpected_fallback"


def test_a_node_that_is_fused_away_is_not_misplaced():
    assert placed(chain(2), relu1="folded")["verdict"] == "pass"
    assert placed(chain(2), relu1="fallback")["reason"] == "unexpected_fallback"


@pytest.mark.parametrize("target", ["x5", "armnn-nnapi", "snpe-gpu-fp16"])
@pytest.mark.long
def test_the_shapes_of_graphs_are_green_on_the_models(target):
    run = opsweep.sweep(target, ops="graphs", filter="graphs/shape/*")
    assert not run.failed
    assert sum(result["comparison"] == "exact" for result in run.results) > len(run.results) / 3


def test_placements_under_other_names_are_no_answer():
    def renamed(case):
        names = {f"{name}_kernel": "fallback" for name in case.nodes}
        return opsweep.Outcome(evaluated(case), node_placements=names)

    result = judged("onnx", chain(2), renamed)
    assert result["reason"] == "unreadable_output"
    assert "conv0_kernel" in result["message"]


def test_a_layer_without_evidence_is_named():
    nodes = [node("Neg", "x", "turned"), node("Relu", "turned", "dead")]
    x = np.linspace(1, 2, 32, dtype=np.float32).reshape(4, 8)
    run = opsweep.sweep("onnx", from_model=model_of(nodes, {"x": [4, 8]}), inputs={"x": x})
    assert run.summary["model"]["weak_layers"] == ["dead (Relu)"]
    assert "no evidence on 1 layer of the model" in run.summary["headline"]
