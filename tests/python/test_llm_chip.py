"""4-bit weights and the transformer operators on the NPU, under examples/llm_chip.toml."""

import json
import runpy
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import ml_dtypes
import numpy as np
import pytest
from onnx import helper, numpy_helper

import opsweep
from models import node

EXAMPLES = Path(__file__).parents[2] / "examples"
TARGET = EXAMPLES / "llm_chip.toml"
example = SimpleNamespace(**runpy.run_path(str(EXAMPLES / "decoder_block.py")))
# The MLP's sums have an odd number of terms, and end in part of a block.
SMALL = example.Decoder(width=96, heads=6, kv_heads=2, mlp_width=173, context=64)
STEPWISE = ["Attention", "RMSNormalization", "RotaryEmbedding", "Sigmoid", "Softmax", "Swish"]
LEAST_SRAM = {"sram_kib": 48}


@pytest.fixture
def variant(target_file):
    return lambda text: target_file(f'extends = "{TARGET}"\n{text}')


def model_with(nodes, inputs, constants):
    """`inputs` holds arrays. The last node gives the output, of the first input's type."""
    declared = [
        helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(x.dtype), x.shape)
        for name, x in inputs.items()
    ]
    element = declared[0].type.tensor_type.elem_type
    graph = helper.make_graph(
        nodes,
        "model",
        declared,
        [helper.make_tensor_value_info(nodes[-1].output[0], element, None)],
        [numpy_helper.from_array(array, name) for name, array in constants.items()],
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 25)])


def blocked_product(m, k, n, block, codes=ml_dtypes.int4, *, zeros=False, axis=0, op="MatMul"):
    """A model, its input and its exact result, which small integers and powers of two make sure."""
    rng = np.random.default_rng(0)

    def draw(shape):
        if np.dtype(codes).name.startswith("float"):
            return rng.integers(-6, 7, shape).astype(np.float32).astype(codes)
        limits = ml_dtypes.iinfo(codes)
        return rng.integers(limits.min, int(limits.max) + 1, shape).astype(np.int16).astype(codes)

    shape = [k, n]
    block_of = np.arange(shape[axis]) // block
    shape[axis] = block_of[-1] + 1
    constants = {"codes": draw((k, n)), "scales": np.float32(2) ** rng.integers(-2, 2, shape)}
    constants["scales"] = constants["scales"].astype(np.float32)
    weights = constants["codes"].astype(np.float64)
    if zeros:
        constants["zeros"] = draw(shape)
        weights -= constants["zeros"].astype(np.float64).take(block_of, axis)
    weights *= constants["scales"].take(block_of, axis)
    x = rng.integers(-3, 4, (m, k)).astype(np.float32)
    nodes = [
        node("DequantizeLinear", " ".join(constants), "w", axis=axis, block_size=block),
        node(op, "x w", "y"),
    ]
    return model_with(nodes, {"x": x}, constants), x, x @ weights if op == "MatMul" else x + weights


def placements(run):
    return {n["name"]: n["placed"] for n in run["nodes"] if n["op"] != "DequantizeLinear"}


def dram_bytes(run, name):
    return next(n["dram_bytes"] for n in run["nodes"] if n["name"] == name)


@pytest.mark.parametrize("settings", [{}, LEAST_SRAM], ids=["roomy", "tiled"])
@pytest.mark.parametrize(("dtype", "error"), [(np.float16, 2**-9), (np.float32, 2**-19)])
def test_a_decoder_block_is_bit_exact_for_a_prompt_and_a_token(dtype, error, settings):
    decoder = replace(SMALL, dtype=dtype)
    model = example.export(decoder)
    outputs = None
    for tokens in (41, 1):
        inputs = example.inputs_for(decoder, tokens, outputs)
        run, outputs = example.run_on_npu(model, inputs, settings=settings)
        assert run["bit_exact"]
        assert set(placements(run).values()) == {"native"}
        assert len(run["subgraphs"]) == 1
        assert min(output["cosine"] for output in run["outputs"]) > 1 - error**2
        for name, expected in example.run_on_onnxruntime(model, inputs).items():
            assert example.relative_error(outputs[name], expected) < error
    assert outputs["present_key"].shape == (1, 2, 42, 16)


def test_a_token_behind_a_cache_has_the_bits_that_it_would_have_in_the_prompt():
    model = example.export(SMALL)
    whole = example.inputs_for(SMALL, 10)
    _, at_once = example.run_on_npu(model, whole)
    _, first = example.run_on_npu(model, example.inputs_for(SMALL, 9) | {"x": whole["x"][:, :9]})
    _, last = example.run_on_npu(
        model, example.inputs_for(SMALL, 1, first) | {"x": whole["x"][:, 9:]}
    )
    np.testing.assert_array_equal(last["y"], at_once["y"][:, 9:])
    np.testing.assert_array_equal(last["present_value"], at_once["present_value"])


def test_the_command_takes_an_empty_cache(cli, tmp_path):
    path = tmp_path / "decoder.onnx"
    path.write_bytes(example.export(SMALL).SerializeToString())
    arguments = ["--target", TARGET, "--json"]
    for name, array in example.inputs_for(SMALL, 3).items():
        arguments += ["--input-shape", f"{name}={'x'.join(map(str, array.shape))}"]
    assert json.loads(cli("simulate", path, *arguments).stdout)["bit_exact"]


def test_sums_of_block_weights_keep_their_order_with_no_accumulator_named(variant):
    model, x, _ = blocked_product(4, 512, 16, 32)
    target = variant("[arithmetic]\naccumulator = false\nstepwise = false")
    run = opsweep.simulate(model, target, inputs=x / np.float32(7))
    assert (placements(run), run["bit_exact"]) == ({"y": "native"}, True)


def test_the_weights_of_a_matmulnbits_stay_packed():
    k, n = 256, 64
    rng = np.random.default_rng(0)
    inputs = {"x": rng.standard_normal((3, k)).astype(np.float32)}
    constants = {
        "codes": rng.integers(0, 256, (n, k // 32, 16), np.uint8),
        "scales": rng.uniform(0.1, 1, (n, k // 32)).astype(np.float32),
    }
    sizes = {"K": k, "N": n, "bits": 4, "block_size": 32}
    nodes = [node("MatMulNBits", "x codes scales", "y", domain="com.microsoft", **sizes)]
    model = model_with(nodes, inputs, constants)
    model.opset_import.append(helper.make_opsetid("com.microsoft", 1))
    model.ir_version = 11
    run, outputs = example.run_on_npu(model, inputs)
    assert (placements(run), run["bit_exact"]) == ({"y": "native"}, True)
    assert dram_bytes(run, "y") < k * n
    assert (
        example.relative_error(outputs["y"], example.run_on_onnxruntime(model, inputs)["y"])
        < 2**-19
    )


def test_timing_alone_gives_the_same_cycles():
    model, inputs = example.export(SMALL), example.inputs_for(SMALL, 5)
    runs = [example.run_on_npu(model, inputs, timing_only=only)[0] for only in (False, True)]
    assert runs[0]["cycles"] == runs[1]["cycles"]
    assert all(n["macs"] > 0 for n in runs[1]["nodes"] if n["op"] in ("Attention", "MatMul"))


def test_a_float32_model_runs_on_a_chip_that_stores_float16(variant):
    decoder = replace(SMALL, dtype=np.float32)
    target = variant('[arithmetic]\nfloats = "float16"')
    run, _ = example.run_on_npu(example.export(decoder), example.inputs_for(decoder, 7), target)
    assert run["bit_exact"]
    assert {(n["placed"], n["type"]) for n in run["nodes"] if n["type"]} == {("native", "float16")}
    assert run["outputs"][0]["cosine"] > 0.99999


@pytest.mark.parametrize(
    ("blocks", "least"),
    [
        ("zero_points = true", 0.99),
        ('types = ["uint4"]\nzero_points = false', 0.985),
        ('types = ["float4_e2m1fn"]\nscales = "float8_e8m0fnu"', 0.98),
        ('types = ["int8"]', 0.9999),
    ],
)
def test_simulate_quantises_float_weights_in_blocks(variant, blocks, least):
    decoder = replace(SMALL, block=0)
    target = variant(f"[arithmetic.blocks]\n{blocks}")
    run, _ = example.run_on_npu(example.export(decoder), example.inputs_for(decoder, 7), target)
    assert run["bit_exact"]
    assert all("in blocks of 32" in n["reason"] for n in run["nodes"] if n["op"] == "MatMul")
    assert least < run["outputs"][0]["cosine"] < 0.999999


@pytest.mark.parametrize(("zeros", "bytes_for_32"), [(False, 16 + 4), (True, 16 + 4 + 1)])
def test_4_bit_weights_take_an_eighth_of_the_traffic_and_their_scales(variant, zeros, bytes_for_32):
    k, n = 1024, 512
    model, x, _ = blocked_product(1, k, n, 32, zeros=zeros)
    # On a slow bus the scheduler reads nothing twice.
    options = {"inputs": x, "settings": {"bandwidth_gbps": 1}}
    packed = dram_bytes(opsweep.simulate(model, TARGET, **options), "y")
    floats = model_with([node("MatMul", "x w", "y")], {"x": x}, {"w": np.ones((k, n), np.float32)})
    plain = dram_bytes(opsweep.simulate(floats, variant("passes = []"), **options), "y")
    # The input, the output and a factor for each column.
    others = 4 * k + 4 * n + 8 * n
    assert plain == others + 4 * k * n
    assert packed == others + k * n // 32 * bytes_for_32


ANY_BLOCK = "[rules.weights]\nblock_size = false"


@pytest.mark.parametrize(
    ("k", "block", "codes", "zeros"),
    [
        (1001, 32, ml_dtypes.int4, False),
        (1001, 7, ml_dtypes.uint4, True),
        (1001, 600, ml_dtypes.int4, True),
        (700, 257, ml_dtypes.int4, False),
        (601, 4096, ml_dtypes.uint4, True),
        (1, 32, ml_dtypes.int4, False),
        (333, 6, ml_dtypes.int2, True),
        (333, 16, ml_dtypes.uint2, False),
        (333, 64, np.int8, True),
        (333, 64, np.uint8, True),
        (333, 32, ml_dtypes.float4_e2m1fn, False),
        (333, 32, ml_dtypes.float8_e4m3fn, False),
        (333, 32, ml_dtypes.float8_e5m2, False),
    ],
)
def test_sums_are_cut_across_blocks_of_any_length(variant, k, block, codes, zeros):
    model, x, expected = blocked_product(35, k, 37, block, codes, zeros=zeros)
    for settings in ({}, LEAST_SRAM):
        run = opsweep.simulate(model, variant(ANY_BLOCK), inputs=x, settings=settings)
        assert placements(run) == {"y": "native"}
        assert run["bit_exact"]
        np.testing.assert_array_equal(run["outputs"][0]["values"], expected)


@pytest.mark.parametrize(
    ("changes", "device", "need"),
    [
        ({"axis": 1}, "npu", "blocks that run along the sums"),
        ({"codes": ml_dtypes.float8_e4m3fnuz}, "npu", "blocks of integers"),
        ({"op": "Add"}, "npu", "not quantised in blocks"),
        ({}, "bpu", "not quantised in blocks"),
    ],
)
def test_a_driver_declines_blocks_that_it_cannot_read(changes, device, need):
    model, x, expected = blocked_product(64, 64, 64, 32, **changes)
    run = opsweep.simulate(model, TARGET, inputs=x, device=device)
    assert placements(run) == {"y": "fallback"}
    assert need in run["nodes"][-1]["reason"]
    np.testing.assert_array_equal(run["outputs"][0]["values"], expected)


@pytest.mark.parametrize("device", ["npu", "bpu"])
def test_a_driver_declines_low_bit_tensors(device, variant):
    target = variant('[op.Transpose]\nopsets = [25]\nnpu.types = ["int4"]\ncpu.types = ["int4"]')
    x = np.arange(-3, 3, dtype=np.int8).reshape(2, 3).astype(ml_dtypes.int4)
    model = model_with([node("Transpose", "x", "y")], {"x": x}, {})
    run = opsweep.simulate(model, target, inputs=x, device=device)
    assert "needs a type other than int4" in run["nodes"][0]["reason"]


def test_long_attention_keeps_its_scores_out_of_dram():
    rng = np.random.default_rng(0)
    inputs = {name: rng.standard_normal((1, 2, 1024, 8)).astype(np.float16) for name in "qkv"}
    model = model_with([node("Attention", "q k v", "y", is_causal=1)], inputs, {})
    run = opsweep.simulate(model, TARGET, timing_only=True)
    scores = 2 * 1024 * 1024 * 4
    assert run["dram_bytes"] < scores / 4


@pytest.mark.parametrize(("left", "right"), [(2, -1), (-1, 1), (0, 0), (2**62, 2**63 - 1)])
def test_a_query_sees_only_its_window(left, right):
    keys = np.zeros((1, 1, 6, 4), np.float32)
    inputs = {"q": keys, "k": keys, "v": np.eye(6, dtype=np.float32)[None, None]}
    nodes = [node("Attention", "q k v", "y", left_window_size=left, right_window_size=right)]
    run = opsweep.simulate(model_with(nodes, inputs, {}), TARGET, inputs=inputs)
    ahead = np.arange(6) - np.arange(6)[:, None]
    seen = ((left < 0) | (-ahead <= left)) & ((right < 0) | (ahead <= right))
    assert (placements(run), run["bit_exact"]) == ({"y": "native"}, True)
    np.testing.assert_array_equal(run["outputs"][0]["values"][0, 0] > 0, seen)


def test_a_nan_is_no_mismatch():
    x = np.array([np.inf, -np.inf, 1], np.float32)
    model = model_with([node("Softmax", "x", "y")], {"x": x}, {})
    run = opsweep.simulate(model, TARGET, inputs=x)
    assert np.isnan(run["outputs"][0]["values"]).all()
    assert run["bit_exact"]


def test_stepwise_sigmoids_agree_where_binary64_would_round_twice():
    # Each true result lies just beside a tie of float32.
    x = (np.arange(-63, 64, 2) * 2.0**-23).astype(np.float32)
    model = model_with([node("Sigmoid", "x", "y")], {"x": x}, {})
    run = opsweep.simulate(model, TARGET, inputs=x)
    assert run["bit_exact"]
    power = np.exp(-x.astype(np.float64)).astype(np.float32)
    np.testing.assert_array_equal(run["outputs"][0]["values"], 1 / (1 + power))


def test_the_models_exponential_is_right_where_it_is_nearest_to_a_tie():
    # Of all float32 values, only these have a binary64 exponential within two ULPs of one.
    hardest = [float.fromhex(x) for x in ("-0x1.e1dbe2p-8", "-0x1.d2259ap+3", "-0x1.65cf3p+6")]
    x = np.array([[0, value] for value in hardest], np.float32)
    model = model_with([node("Softmax", "x", "y")], {"x": x}, {})
    assert opsweep.simulate(model, TARGET, inputs=x)["bit_exact"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[arithmetic]\naccumulator = false", "stepwise arithmetic needs an 'accumulator'"),
        ("[arithmetic]\nblocks = false", "'block_weights' needs"),
    ],
)
def test_a_target_states_what_its_steps_and_passes_need(variant, text, message):
    with pytest.raises(opsweep.InputError, match=message):
        opsweep.cases(variant(text))


@pytest.mark.long
def test_the_smoke_sweep_is_green_and_exact(tmp_path):
    run = opsweep.sweep(TARGET, out=tmp_path)
    assert not run.failed
    native = [r for r in run.results if r["placed"] == "native" and r["comparison"]]
    # The arithmetic does not say how a factor that is folded into float weights is rounded.
    bounded = {r["params"].get("graph") for r in native if r["comparison"] != "exact"}
    assert bounded == {"dense_scale"}
    assert {r["op"] for r in native} >= {*STEPWISE, "TensorScatter"}
    assert {r["params"].get("blocks") for r in native} >= {"int4", "uint4"}


@pytest.mark.long
@pytest.mark.parametrize(
    "arithmetic", ['accumulator = "float16"', "stepwise = false"], ids=["float16", "binary64"]
)
def test_the_model_follows_other_arithmetic_in_little_sram(variant, tmp_path, arithmetic):
    target = variant(f"[arithmetic]\n{arithmetic}")
    ops = ["Attention", "RMSNormalization", "RotaryEmbedding", "TensorScatter", "Gemm"]
    assert not opsweep.sweep(target, ops=ops, settings=LEAST_SRAM, out=tmp_path / "run").failed


@pytest.mark.long
@pytest.mark.parametrize("op", [*STEPWISE, "MatMul", "Gemm"])
def test_the_stated_arithmetic_meets_the_float_references_bounds(op):
    cases = [c for c in opsweep.cases(TARGET, ops=op) if c.documented == "native"]
    misses = {c.id: c.mismatch(c.expected) for c in cases if not c.placement_only}
    assert len(misses) > 20
    assert {key: miss for key, miss in misses.items() if miss} == {}


@pytest.mark.parametrize(
    ("fault", "op"),
    [
        ("weight_nibbles_are_swapped", "MatMul"),
        ("partial_block_has_stale_scale", "MatMul"),
        ("partial_block_has_stale_scale", "Gemm"),
        ("causal_mask_ignores_past", "Attention"),
    ],
)
def test_the_smoke_sweep_catches_the_faults_of_these_paths(cli, fault, op):
    cli("faults", "--target", TARGET, "--level=smoke", "--ops", op, "--fault", fault)


def test_a_hunt_leaves_out_the_faults_that_its_target_cannot_reach(cli):
    def hunted(target, op):
        arguments = ["--target", target, "--level=smoke", "--ops", op, "--filter", "*/base/random"]
        report = json.loads(cli("faults", *arguments, "--json", status=1).stdout)
        return {fault["name"] for fault in report["faults"]}

    assert hunted(TARGET, "Add") - hunted("armnn-nnapi", "ADD") == {
        "weight_nibbles_are_swapped",
        "partial_block_has_stale_scale",
        "causal_mask_ignores_past",
    }
