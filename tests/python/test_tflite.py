from importlib.metadata import distribution

import numpy as np
import pytest
from tflite_models import invoke, load, one_operator

import opsweep
from opsweep.fixed import Encoding, Profile

NNAPI = Profile("nnapi")
X = np.random.default_rng(0).normal(size=(2, 6, 4, 3)).astype(np.float32)


def published(package, name):
    return distribution(package).locate_file(f"{package}/models/{name}.tflite")


def ints(*values):
    return np.array(values, np.int32)


@pytest.mark.parametrize("name", ["embedding_model", "hey_mycroft"])
def test_a_published_float_model_agrees_with_litert(name):
    path = published("pyopen_wakeword", name)
    interpreter = load(path.read_bytes())
    shape = interpreter.get_input_details()[0]["shape"]
    x = np.random.default_rng(1).normal(size=shape).astype(np.float32)
    (expected,), (actual,) = invoke(interpreter, x), NNAPI.run_model(path, x)
    np.testing.assert_allclose(actual, expected, rtol=0, atol=1e-4 * np.abs(expected).max())


def test_a_published_streaming_int8_model_equals_litert_in_every_state():
    path = published("pymicro_wakeword", "okay_nabu")
    interpreter = load(path.read_bytes())
    tensors = {tensor["index"]: tensor for tensor in interpreter.get_tensor_details()}
    operators = interpreter._get_ops_details()
    read = [tensors[op["outputs"][0]] for op in operators if op["op_name"] == "READ_VARIABLE"]
    state = [np.full(each["shape"], each["quantization"][1], np.int8) for each in read]
    rng = np.random.default_rng(2)
    for _ in range(40):
        x = rng.integers(-128, 128, interpreter.get_input_details()[0]["shape"], np.int8)
        (expected,) = invoke(interpreter, x)
        actual, *after = NNAPI.run_model(path, x, *state)
        np.testing.assert_array_equal(actual, expected)
        # The output is nearly always 0 on noise, but the variables hold every layer's results.
        for tensor, ours in zip(read, state, strict=True):
            np.testing.assert_array_equal(ours, interpreter.get_tensor(tensor["index"]))
        state = after
    assert all(len(np.unique(each)) > 5 for each in state)


@pytest.mark.parametrize(
    ("name", "inputs", "constants", "outputs", "options", "fields"),
    [
        ("ADD_N", [X, X * 2, X * 5], (), 1, None, {}),
        ("ARG_MAX", [X, ints(1)], (1,), np.int64, "ArgMaxOptions", {"outputType": 4}),
        ("BATCH_TO_SPACE_ND", [X[:, :, 0], ints(2), ints([1, 2])], (1, 2), 1, None, {}),
        ("BROADCAST_TO", [X[:, :1], ints(2, 5, 4, 3)], (1,), 1, None, {}),
        ("CEIL", [X], (), 1, None, {}),
        ("COS", [X], (), 1, None, {}),
        ("DIV", [ints(7, -7), ints(2, 2)], (), np.int32, "DivOptions", {}),
        ("FLOOR_DIV", [X, X[::-1]], (), 1, None, {}),
        ("GELU", [X], (), 1, "GeluOptions", {"approximate": True}),
        ("LEAKY_RELU", [X], (), 1, "LeakyReluOptions", {"alpha": 0.3}),
        ("MEAN", [X, ints(0, 1, 2, 3)], (1,), 1, "ReducerOptions", {}),
        ("MIRROR_PAD", [X, ints([0, 1], [2, 3], [0, 0], [1, 0])], (1,), 1, "MirrorPadOptions", {}),
        ("PACK", [X, -X], (), 1, "PackOptions", {"valuesCount": 2, "axis": -2}),
        ("RELU_0_TO_1", [X], (), 1, None, {}),
        ("ROUND", [X], (), 1, None, {}),
        ("SELECT_V2", [X[0] > 0, X, -X], (), 1, None, {}),
        ("SHAPE", [X], (), np.int32, "ShapeOptions", {"outType": 2}),
        ("SIGN", [X], (), 1, None, {}),
        ("SLICE", [X, ints(0, 2, 1, 0), ints(-1, 3, 2, 1)], (1, 2), 1, None, {}),
        ("SPLIT", [ints(1), X], (0,), 3, "SplitOptions", {"numSplits": 3}),
        ("SPLIT_V", [X, ints(1, -1, 2), ints(-3)], (1, 2), 3, "SplitVOptions", {"numSplits": 3}),
        ("SQUARE", [X], (), 1, None, {}),
        ("SQUARED_DIFFERENCE", [X, X[0]], (), 1, None, {}),
        (
            "STRIDED_SLICE",
            [X, ints(0, 0, 1), ints(0, 0, 3), ints(1, 1, 1)],
            (1, 2, 3),
            1,
            "StridedSliceOptions",
            {"ellipsisMask": 1, "newAxisMask": 2},
        ),
        ("UNPACK", [X], (), 3, "UnpackOptions", {"num": 3, "axis": 3}),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_no_case_writes_is_read_as_litert_reads_it(
    tmp_path, name, inputs, constants, outputs, options, fields
):
    types = [np.float32] * outputs if isinstance(outputs, int) else [outputs]
    model = one_operator(name, inputs, [(each, []) for each in types], options, constants, **fields)
    (path := tmp_path / "model.tflite").write_bytes(model)
    feeds = [each for i, each in enumerate(inputs) if i not in constants]
    pairs = zip(NNAPI.run_model(path, *feeds), invoke(load(model), *feeds), strict=True)
    for actual, expected in pairs:
        np.testing.assert_allclose(actual, expected, rtol=1e-5, atol=1e-6, strict=True)


def test_check_and_simulate_take_float_and_quantised_models():
    for path, listed in [
        (published("pyopen_wakeword", "embedding_model"), {"LeakyRelu": "unsupported"}),
        (published("pymicro_wakeword", "alexa"), {"nnapi.QUANTIZE": "unsupported"}),
    ]:
        nodes = opsweep.check(path, "armnn-nnapi")["nodes"]
        assert {n["op"]: n["documented"] for n in nodes if n["documented"] != "native"} == listed


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        (b"plain text", "not a TFLite model"),
        (one_operator("RELU", [X], [(np.float32, [])])[:90], "truncated"),
        (one_operator("RELU", [X], [(Encoding(np.int8, -1), [])]), "positive"),
        (one_operator("RELU", [X], [(np.int32, [])]), "declared as int32"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)  # fmt: skip
def test_an_unusable_model_gets_its_cause(cli, tmp_path, model, cause):
    (path := tmp_path / "model.tflite").write_bytes(model)
    assert cause in cli("check", path, "--target", "armnn-nnapi", status=2).stderr
