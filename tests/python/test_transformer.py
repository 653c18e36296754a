"""The transformer operators' bounds pass whatever merely rounds, and fail the usual bugs."""

import numpy as np
import onnx
import pytest
from devices.transformer_runtime import TransformerRuntime
from onnx import helper
from onnx.reference import ReferenceEvaluator

import opsweep
from opsweep import backend

OPS = [
    "Attention",
    "CausalConvWithState",
    "LinearAttention",
    "RMSNormalization",
    "RotaryEmbedding",
    "TensorScatter",
]
FLOATS = ["float32", "float16", "bfloat16"]


def cases_of(op, **knobs):
    cases = list(
        opsweep.cases(
            "onnx", ops=op, level="nightly", grid={"type": FLOATS, "data": "random", **knobs}
        )
    )
    assert cases
    return cases


def mismatches(device, cases):
    found = {case.id: case.mismatch(device.run(case).outputs) for case in cases}
    return {name: mismatch for name, mismatch in found.items() if mismatch is not None}


def run(op, inputs, outputs=1, **attributes):
    names = ["" if value is None else f"x{i}" for i, value in enumerate(inputs)]
    node = helper.make_node(op, names, [f"y{i}" for i in range(outputs)], **attributes)
    given = [value for value in inputs if value is not None]
    return backend.run_node(node, given, opset_version=27)


def ones(*shape):
    return np.ones(shape, np.float32)


@pytest.mark.parametrize("op", OPS)
def test_rounding_at_every_step_passes_and_no_random_case_is_weak(tmp_path, op):
    run = opsweep.sweep("onnx", ops=op, device=TransformerRuntime, jobs=1, out=tmp_path)
    assert {each["id"]: each["message"] for each in run.results if each["verdict"] == "fail"} == {}
    random = [
        each
        for each in run.results
        if each["id"].endswith(("/random", "/contrast")) and "empty_sizes" not in each["params"]
    ]
    assert len(random) > 20
    assert [each["id"] for each in random if each["verdict"] != "pass"] == []


@pytest.mark.parametrize(
    ("op", "knobs"),
    [
        ("Attention", {"kv_sequence": [5, 257], "mask": ["none", "lowest"], "is_causal": [0, 1]}),
        ("Attention", {"head_size": 128, "data": ["random", "large", "ties", "cancellation"]}),
        (
            "LinearAttention",
            {
                "sequence": 130,
                "update_rule": ["linear", "gated", "delta", "gated_delta"],
                "head_size": [1, 17],
                "past_state": "same",
                "decay_per_element": 1,
            },
        ),
    ],
)
def test_working_in_blocks_passes(op, knobs):
    assert mismatches(TransformerRuntime(blocks=True), cases_of(op, **knobs)) == {}


def test_scores_that_overflow_the_softmaxs_type_leave_hidden_weights_open_too():
    knobs = {"is_causal": 1, "scores": "softmax", "softmax_precision": "float16"}
    (case,) = cases_of("Attention", type="float32", data="large", **knobs)
    outputs = TransformerRuntime().run(case).outputs
    assert np.isnan(outputs[1][..., -1]).any()
    assert case.mismatch(outputs) is None


BUGS = [
    ("Attention", "grouping", {}),
    ("Attention", "grouping", {"head_size": 128, "kv_sequence": 1024}),
    ("Attention", "no scale", {"head_size": [8, 128]}),
    ("Attention", "scale by values", {"own_value_size": 1, "value_size": 32}),
    ("Attention", "causal offset", {"is_causal": 1, "cache": "past", "head_size": [8, 128]}),
    ("Attention", "causal offset", {"is_causal": 1, "cache": "padded"}),
    ("Attention", "past last", {"cache": "past"}),
    ("Attention", "padding", {"cache": "padded"}),
    ("Attention", "short mask", {"mask": ["bool", "bias"], "short_mask": 1}),
    ("Attention", "masked row", {"mask": ["bool", "infinite"], "masked_row": 1}),
    ("Attention", "masked row", {"cache": "padded", "is_causal": [0, 1], "masked_row": 1}),
    ("Attention", "cap after mask", {"type": FLOATS[:2], "softcap": 2, "mask": "bool"}),
    ("Attention", "no rescaling", {"kv_sequence": 17}),
    ("LinearAttention", "grouping", {"head_size": [8, 64]}),
    ("LinearAttention", "no scale", {"sequence": [3, 130]}),
    ("LinearAttention", "late", {"update_rule": ["linear", "gated", "delta", "gated_delta"]}),
    ("LinearAttention", "read before decay", {"type": FLOATS[:2], "sequence": 17}),
    ("RMSNormalization", "centred", {"d2": [5, 4096]}),
    ("RMSNormalization", "epsilon outside", {"epsilon": 1}),
    ("RMSNormalization", "no stash", {"type": FLOATS[1:], "d2": 4096}),
    ("RotaryEmbedding", "interleaving", {"interleaved": [0, 1], "packed": [0, 1]}),
    ("RotaryEmbedding", "backwards", {}),
    ("RotaryEmbedding", "first sample", {}),
    ("RotaryEmbedding", "drops the rest", {"partial": 1}),
    ("TensorScatter", "no wrap", {"mode": "circular"}),
    ("TensorScatter", "first sample", {"d0": 3, "d2": 33}),
    ("CausalConvWithState", "flipped", {"activation": ["none", "silu"]}),
    ("CausalConvWithState", "forgets", {"past_state": 1}),
    ("CausalConvWithState", "stale state", {}),
]


@pytest.mark.parametrize(("op", "bug", "knobs"), BUGS)
def test_a_bug_fails_every_case_that_reaches_it(op, bug, knobs):
    cases, blocks = cases_of(op, **knobs), bug == "no rescaling"
    assert mismatches(TransformerRuntime(blocks=blocks), cases) == {}
    assert set(mismatches(TransformerRuntime(bug, blocks), cases)) == {case.id for case in cases}


@pytest.mark.parametrize("op", OPS)
def test_onnxs_own_reference_passes_the_base_case(op):
    for case in cases_of(op, type="float32"):
        model = onnx.load_from_string(case.model)
        assert case.mismatch(ReferenceEvaluator(model).run(None, case.inputs)) is None


@pytest.mark.parametrize(
    ("op", "knobs"), [("Attention", {"cache": "past"}), ("CausalConvWithState", {})]
)
def test_a_cache_must_be_copied_exactly(op, knobs):
    (case,) = cases_of(op, type="float32", **knobs)
    outputs = case.expected
    outputs[1].flat[0] = np.nextafter(outputs[1].flat[0], np.float32(9))
    assert case.mismatch(outputs) is not None


def test_a_causal_mask_ends_at_the_last_key_that_is_not_padding():
    values = np.arange(1, 5, dtype=np.float32).reshape(1, 1, 4, 1)
    inputs = [0 * ones(1, 1, 2, 1), ones(1, 1, 4, 1), values, None, None, None]
    means = [run("Attention", [*inputs, np.array([n])], is_causal=1)[0].ravel() for n in (3, 1, 0)]
    np.testing.assert_array_equal(means, [[1.5, 2], [0, 1], [0, 0]])


def test_one_token_at_a_time_gives_what_the_whole_prompt_does():
    q, k, v = np.random.default_rng(0).normal(size=(3, 1, 2, 4, 8)).astype(np.float32)
    (whole,) = run("Attention", [q, k, v], is_causal=1)
    past = [k[:, :, :0], v[:, :, :0]]
    for t in range(4):
        token = [np.ascontiguousarray(x[:, :, t : t + 1]) for x in (q, k, v)]
        y, *past = run("Attention", [*token, None, *past], outputs=3, is_causal=1)
        np.testing.assert_array_equal(y[:, :, 0], whole[:, :, t])


HEADS = [ones(1, 2, 3, 4)] * 3
PACKED = [ones(1, 3, 8)] * 3
COUNTS = {"q_num_heads": 2, "kv_num_heads": 2}
CACHES = [ones(5, 2)] * 2


@pytest.mark.parametrize(
    ("op", "inputs", "attributes", "message"),
    [
        ("Attention", PACKED, {}, "q_num_heads must be given"),
        ("Attention", PACKED, COUNTS | {"q_num_heads": 3}, "does not divide the width 8"),
        ("Attention", [ones(1, 3, 3, 4), *HEADS[1:]], {}, "3 query heads are not a multiple of 2"),
        ("Attention", [*HEADS, ones(2, 3)], {}, "the mask is 2x3"),
        ("Attention", [*HEADS, None, HEADS[0]], {}, "only one of past_key and past_value"),
        ("Attention", [*HEADS, None, None, None, np.array([4])], {}, "is 4 for 3 keys"),
        ("Attention", HEADS, {"qk_matmul_output_mode": 4}, "not 0 to 3"),
        ("Attention", HEADS, {"softmax_precision": 6}, "cannot be int32"),
        ("LinearAttention", PACKED, COUNTS, "needs its input 'decay'"),
        ("RMSNormalization", [ones(2, 3), ones(2)], {}, "does not broadcast to 2x3"),
        (
            "RotaryEmbedding",
            [HEADS[0], *CACHES, np.array([[0, 1, 5]])],
            {},
            "position 5 is outside",
        ),
        ("RotaryEmbedding", [HEADS[0], *CACHES], {"rotary_embedding_dim": 3}, "cannot turn 3"),
        ("TensorScatter", [*HEADS[:2], np.array([1])], {}, "cannot write 3 positions from 1"),
        ("TensorScatter", HEADS[:2], {"axis": 0}, "that of the batch"),
        ("CausalConvWithState", [ones(1, 2, 5), ones(3, 1, 4)], {}, "is 3x1x4, not 2x1x4"),
    ],
)
def test_a_bad_node_is_refused_with_its_cause(op, inputs, attributes, message):
    with pytest.raises(opsweep.InputError, match=message):
        run(op, inputs, **attributes)


CHIP = """
format = 1
name = "chip"
columns = ["npu"]
backend = "npu"
opsets = [24]

[op.Attention.npu]
heads = "heads <= 24"
kv_heads = "kv_heads <= 6"
head_size = "head_size <= 96"
context = "total_sequence <= 300"
past = "past <= 200"

[op.RotaryEmbedding.npu]
rotated = "rotated <= 48"
"""


@pytest.mark.parametrize(
    ("op", "size_of", "sides"),
    [
        ("Attention", lambda p: p["kv_heads"] * p["group"], {24, 25}),
        ("Attention", lambda p: p["head_size"], {96, 97}),
        ("Attention", lambda p: p.get("past"), {200, 201}),
        ("Attention", lambda p: p.get("past", 0) + p.get("kv_sequence", p["sequence"]), {300, 301}),
        ("RotaryEmbedding", lambda p: p.get("rotated", p["head_size"]), {48, 50}),
    ],
)
def test_both_sides_of_a_vendors_limit_get_a_case(target_file, op, size_of, sides):
    assert sides <= {size_of(case.params) for case in opsweep.cases(target_file(CHIP), ops=op)}
