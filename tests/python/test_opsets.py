"""Models of the oldest and newest opsets, and sparse initializers."""

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

import opsweep
from models import model_of, node, run
from opsweep import _native, backend

X = np.arange(-3, 9, dtype=np.float32).reshape(1, 2, 2, 3)
TWO = np.float32(2)


@pytest.mark.parametrize(
    ("op", "inputs", "attributes", "expected"),
    [
        ("Relu", [X], {"consumed_inputs": [0]}, np.maximum(X, 0)),
        ("Add", [X, X[0, :, 0, 0]], {"broadcast": 1, "axis": 1}, X + X[:, :, :1, :1]),
        ("Reshape", [X], {"shape": [0, -1]}, X.reshape(1, 12)),
        ("Cast", [X], {"to": "INT8"}, X.astype(np.int8)),
        ("Pad", [X[0, 0]], {"paddings": [0, 2, 1, 0]}, np.pad(X[0, 0], [(0, 1), (2, 0)])),
        ("Concat", [X, X], {}, np.concatenate([X, X], axis=1)),
        ("Tile", [X, TWO, TWO], {}, np.tile(X, (1, 1, 2, 1))),
        ("Upsample", [X], {"height_scale": 1.0, "width_scale": 2.0}, X.repeat(2, axis=3)),
        ("Clip", [X], {"max": 1.0}, np.minimum(X, 1)),
        ("Selu", [-TWO], {}, np.float32(1.0507 * 1.6732 * np.expm1(-2))),
        ("GlobalLpPool", [X], {"p": 1.0}, abs(X).sum((2, 3), keepdims=True)),
        (
            "LpPool",
            [X],
            {"p": 1.5, "kernel_shape": [2, 3]},
            (abs(X) ** 1.5).sum((2, 3), keepdims=True) ** (2 / 3),
        ),
    ],
)
def test_the_forms_of_opset_1_evaluate(op, inputs, attributes, expected):
    result = run(op, *inputs, opset=1, **attributes)
    np.testing.assert_allclose(result, expected, rtol=1e-6, strict=True)


def test_the_first_split_takes_its_lengths_as_an_input_of_floats():
    parts = run("Split", X, np.float32([1, 2]), opset=1, outputs=2, axis=3)
    np.testing.assert_array_equal(parts[1], X[..., 1:])
    with pytest.raises(opsweep.InputError, match="no input 'split' from opset 2"):
        run("Split", X, np.int64([1, 2]), opset=2, outputs=2, axis=3)


@pytest.mark.parametrize(("op", "gates"), [("RNN", 1), ("GRU", 3), ("LSTM", 4)])
def test_the_first_recurrent_layers_are_those_of_opset_7(op, gates):
    w, r = (np.sin(np.arange(gates * 2 * n, dtype=np.float32)).reshape(1, -1, n) for n in (3, 2))
    first = run(op, X[0], w, r, opset=1, hidden_size=2, output_sequence=1)
    np.testing.assert_array_equal(first, run(op, X[0], w, r, opset=7, hidden_size=2))


def test_every_operator_of_the_first_opsets_takes_its_attributes():
    respelt = {"consumed_inputs", "paddings", "shape"}
    for schema in onnx.defs.get_all_schemas_with_history():
        if not schema.domain and schema.since_version < 6:
            ours = _native.declaration(schema.name, schema.since_version)[1]
            assert set(schema.attributes) - respelt <= set(ours), schema.name


def test_a_file_of_opset_1_is_checked_at_that_opset(tmp_path):
    nodes = [
        node("Relu", "x", "shape_0", consumed_inputs=[0]),
        node("Reshape", "shape_0", "y", shape=[3, 2]),
    ]
    onnx.save(model_of(nodes, {"x": [2, 3]}, opset=1), tmp_path / "old.onnx")
    reshape = opsweep.check(tmp_path / "old.onnx", target="onnx")["nodes"][1]
    assert reshape["documented"] == "native"
    onnx.save(model_of([node("Add", "x x", "y")], {"x": [2]}, opset=1), tmp_path / "old.onnx")
    (add,) = opsweep.check(tmp_path / "old.onnx", target="onnxjs-cpu")["nodes"]
    assert [violation["actual"] for violation in add["violations"]] == [1]


INTEGERS = np.int8([-128, -7, 7, 100])


@pytest.mark.parametrize(
    ("op", "inputs", "attributes", "expected"),
    [
        ("Mod", [X, -TWO], {}, np.mod(X, -TWO)),
        ("BitShift", [INTEGERS, np.int8([1, 9, -1, 2])], {"direction": "RIGHT"}, [-64, -1, 0, 25]),
        ("BitShift", [INTEGERS, np.int8([1, 1, 8, 1])], {"direction": "LEFT"}, [0, -14, 0, -56]),
        ("Celu", [np.float64(-1)], {}, np.expm1(-1)),
        (
            "SpaceToDepth",
            [X[..., :2]],
            {"blocksize": 2, "mode": "CRD"},
            X[..., :2].reshape(1, 8, 1, 1),
        ),
        ("GatherND", [INTEGERS, np.int32([[2], [-1]])], {}, [7, 100]),
        (
            "ScatterND",
            [INTEGERS, [[1], [1], [3]], INTEGERS[1:]],
            {"reduction": "mean"},
            [-128, -3, 7, 100],
        ),
        (
            "ScatterElements",
            [X[0, 0, 0], [0, 0], np.float32([1, 3])],
            {"reduction": "mean"},
            [1 / 3, -2, -1],
        ),
        (
            "Gemm",
            [X, X[0, 0], X[:, :, :1]],
            {"transA": 1},
            X.swapaxes(2, 3) @ X[0, 0] + X[:, :, :1],
        ),
        (
            "Gemm",
            [X[0, 0, 0], X[0, 1], TWO * np.nan],
            {"transA": 1, "transB": 1, "beta": 0.0},
            X[0, 1] @ X[0, 0, 0],
        ),
        (
            "MeanVarianceNormalization",
            [np.float32([1, 3])],
            {"axes": [0], "epsilon": 1.0},
            [-0.5, 0.5],
        ),
        ("HammingWindow", [4], {}, [0.08, 0.54, 1, 0.54]),
        ("HammingWindow", [3], {"alpha": 0.75, "beta": 0.25, "periodic": 0}, [0.5, 1, 0.5]),
        ("Log1p", [np.float32([1e-8, -1])], {}, [1e-8, -np.inf]),
        ("Expm1", [np.float32([1e-8, -np.inf])], {}, [1e-8, -1]),
        ("SwiGLU", [X, X + 1], {"alpha": 0.5}, X / (1 + np.exp(-X / 2)) * (X + 1)),
        ("GeGLU", [TWO, TWO], {}, 4 * 0.9772498680518208),
        (
            "LogCumSumExp",
            [np.float32([-np.inf, 0, 0, 900, np.inf, np.inf, np.nan])],
            {},
            [-np.inf, 0, np.log(2), 900, np.inf, np.inf, np.nan],
        ),
        (
            "GroupedMatMul",
            [X[0, 0], X[0], [[1], [0]], X[0, :, :, 0]],
            {"transB": 1},
            [[[-19, -34]], [[-7, 5]]],
        ),
        ("Pack", [np.uint8([1, 2, 3])], {"bits": 5, "output_type": TensorProto.UINT32}, [3137]),
        ("Pack", [np.uint8([0, 1, 2, 0, 1, 1, 2])], {"radix": 3, "group_size": 5}, [102, 7]),
        ("Unpack", [np.uint8([136, 198, 250]), 8], {"bits": 3}, range(8)),
    ],
)
def test_what_opsets_28_and_29_changed_evaluates(op, inputs, attributes, expected):
    np.testing.assert_allclose(run(op, *inputs, opset=29, **attributes), expected, rtol=1e-6)


def waves(*shape):
    return np.sin(np.arange(np.prod(shape), dtype=np.float32) ** 2).reshape(shape)


def test_a_sliding_window_is_a_mask_around_each_querys_own_place():
    q, k, v, past = waves(1, 1, 3, 2), -waves(1, 1, 3, 2), waves(1, 1, 3, 2) + 1, waves(1, 1, 2, 2)
    ahead = np.arange(5) - np.arange(2, 5)[:, None]
    sizes = {"left_window_size": 2, "right_window_size": 1}
    np.testing.assert_array_equal(
        run("Attention", q, k, v, None, past, past, opset=25, **sizes),
        run("Attention", q, k, v, (ahead >= -2) & (ahead <= 1), past, past, opset=24),
    )


def test_a_dilated_causal_convolution_is_one_with_zeros_between_its_taps():
    x, taps, past = waves(1, 2, 3), waves(2, 1, 2) + 1, waves(1, 2, 2)
    dilated = run("CausalConvWithState", x, taps, None, past, opset=29, outputs=2, dilation=2)
    spread = np.insert(taps, 1, 0, axis=2)
    plain = run("CausalConvWithState", x, spread, None, past, opset=27, outputs=2)
    np.testing.assert_equal(tuple(dilated), tuple(plain))


def test_value_heads_share_repeated_keys_and_each_state_is_that_of_its_prefix():
    q, v = waves(2, 3, 2, 3), waves(2, 3, 8)
    rule = {"update_rule": "linear", "q_num_heads": 2, "kv_num_heads": 2}
    packed, repeated = q.reshape(2, 3, 6), q.repeat(2, axis=2).reshape(2, 3, 12)
    y, _, states = run(
        "LinearAttention", packed, -packed, v, opset=29, outputs=3, v_num_heads=4, **rule
    )
    rule |= {"q_num_heads": 4, "kv_num_heads": 4}
    for n in (1, 2, 3):
        prefix = (each[:, :n] for each in (repeated, -repeated, v))
        plain = run("LinearAttention", *prefix, opset=27, outputs=2, **rule)
        np.testing.assert_equal((y[:, :n], states[:, n - 1]), tuple(plain))


@pytest.mark.parametrize(
    ("op", "inputs", "opset", "attributes", "message"),
    [
        ("Cast", [X], 1, {"to": "REAL"}, "names no element type"),
        ("Reshape", [X], 4, {}, "needs the attribute 'shape'"),
        ("Relu", [X], 6, {"consumed_inputs": [0]}, "no attribute 'consumed_inputs'"),
        ("Tile", [X, np.float32([1] * 4)], 6, {}, "cannot be float32"),
        ("Sign", [X], 5, {}, "needs opset 9"),
        ("Mod", [X, X], 27, {}, "needs fmod = 1"),
        ("Gemm", [X, X[0, 0].T], 28, {}, "must be a matrix"),
        ("GatherND", [X, np.int32([[0]])], 28, {}, "cannot be int32"),
        ("ReduceLogSum", [np.int32([1])], 28, {}, "does not take int32"),
        ("Pack", [np.uint8([4])], 29, {"bits": 2}, "code 4 is not below 4"),
        ("Unpack", [np.uint8([255]), 5], 29, {"radix": 3, "group_size": 5}, "not below 243"),
        ("Relu", [X], 30, {}, "outside the supported 1 to 29"),
    ],
)
def test_a_form_outside_its_opsets_is_refused(op, inputs, opset, attributes, message):
    with pytest.raises(opsweep.InputError, match=message):
        run(op, *inputs, opset=opset, **attributes)


def sparse_model(indices, dims=(2, 3)):
    """x + w, where w holds 5 and 7."""
    model = model_of([node("Add", "x w", "y")], {"x": [2, 3]})
    values = numpy_helper.from_array(np.float32([5, 7]), "w")
    sparse = helper.make_sparse_tensor(values, numpy_helper.from_array(np.asarray(indices)), dims)
    model.graph.sparse_initializer.append(sparse)
    return model


@pytest.mark.parametrize("indices", [[1, 5], [[0, 1], [1, 2]]])
@pytest.mark.parametrize("listed", [False, True])
def test_a_sparse_initializer_is_a_constant(indices, listed):
    model = sparse_model(indices)
    if listed:
        model.graph.input.append(helper.make_tensor_value_info("w", TensorProto.FLOAT, [2, 3]))
    (result,) = backend.run_model(model, [np.ones((2, 3), np.float32)])
    assert result.tolist() == [[1, 6, 1], [1, 1, 8]]


def test_a_sparse_initializer_may_lie_in_external_files(tmp_path):
    model = sparse_model([1, 5])
    sparse = model.graph.sparse_initializer[0]
    for name, tensor in {"values": sparse.values, "indices": sparse.indices}.items():
        (tmp_path / name).write_bytes(tensor.raw_data)
        onnx.external_data_helper.set_external_data(tensor, name)
        tensor.ClearField("raw_data")
    (tmp_path / "model.onnx").write_bytes(model.SerializeToString())
    opsweep.check(tmp_path / "model.onnx", target="onnx")
    (tmp_path / "indices").write_bytes(np.int64([1, 6]).tobytes())
    with pytest.raises(opsweep.InputError, match="index 6 is outside"):
        opsweep.check(tmp_path / "model.onnx", target="onnx")


@pytest.mark.parametrize(
    ("indices", "dims", "message"),
    [
        ([-1, 2], (2, 3), "index -1 is outside"),
        ([[0, 3], [1, 1]], (2, 3), r"index 3 is outside \[0, 3\)"),
        ([4, 4], (2, 3), r"two values for the element \[1, 1\]"),
        ([1, 2, 3], (2, 3), "not int64 2 or 2x2"),
        ([1.0, 2.0], (2, 3), "are float64 2"),
        ([1, 2], (1 << 20, 1 << 20), "above the limit"),
        ([1, 2], (1 << 40, 1 << 40), ""),
        ([1, 2], (-2, 3), ""),
    ],
)
def test_a_bad_sparse_initializer_is_refused(indices, dims, message):
    with pytest.raises(opsweep.InputError, match=f"sparse initializer 'w': .*{message}"):
        backend.run_model(sparse_model(indices, dims), [np.ones((2, 3), np.float32)])


@pytest.mark.parametrize(
    ("op", "attributes"),
    [("Attention", {"left_window_size": 1}), ("MeanVarianceNormalization", {"epsilon": 1.0})],
)
def test_a_new_attribute_counts_where_the_inputs_are_inexact(target_file, op, attributes):
    ((name, value),) = attributes.items()
    count = 3 if op == "Attention" else 1
    call = f"{op} <{name} = {value}> ({', '.join('t' * count)})"
    header = '<domain: "test", opset_import: ["" : 29]>'
    target = target_file(
        'columns = ["chip"]\nbackend = "chip"\nopsets = [29]\n[op.F]\nchip = {}\n'
        'types = ["float32"]\ninputs = { x = [2, 2, 4, 4] }\n'
        f"function = '''{header} F (x) => (y) {{ t = Tanh (x) y = {call} }}'''\n"
    )
    (case,) = opsweep.cases(target, grid={"data": ["random"]})
    inputs = [np.tanh(*case.inputs.values())] * count
    assert case.mismatch([run(op, *inputs, opset=29, **attributes)]) is None
    assert case.mismatch([run(op, *inputs, opset=29)])


def test_the_npu_gives_a_float_remainder_its_divisors_sign(cli, tmp_path):
    (tmp_path / "chip.toml").write_text(
        'extends = "snpe-gpu-hybrid"\nname = "chip"\n[op.Mod]\ngpu = {}\n'
    )
    model = model_of([node("Mod", "x k", "y")], {"x": [64]}, {"k": -TWO}, opset=28)
    onnx.save(model, tmp_path / "mod.onnx")
    printed = cli("simulate", tmp_path / "mod.onnx", "--target", tmp_path / "chip.toml").stdout
    assert "1 native" in printed
    assert "1.000000" in printed


def test_a_target_of_the_newest_opset_sweeps_its_new_types(tmp_path):
    (tmp_path / "chip.toml").write_text(
        'format = 1\nname = "chip"\ndevice = "reference"\ncolumns = ["npu"]\nbackend = "npu"\n'
        "opsets = [29]\n[op]\nGatherND = { npu = {} }\n"
    )
    grid = {"type": "float32", "data": "random", "index_type": "int32"}
    sweep = opsweep.sweep(tmp_path / "chip.toml", ops="GatherND", grid=grid, out=tmp_path / "run")
    assert [result["verdict"] for result in sweep.results] == ["pass"]
