"""TFLite's sparse and 4-bit weights and its recurrent layers, beside LiteRT."""

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema
from tflite_models import edited, invoke, load, one_operator

import opsweep
from opsweep.fixed import Encoding, Quantised

RNG = np.random.default_rng(0)


def reals(*shape):
    return RNG.uniform(-1, 1, shape).astype(np.float32)


def codes(dtype, scale, *shape, most=127, zero_point=0):
    return Quantised(
        RNG.integers(-most, most + 1, shape).astype(dtype), Encoding(dtype, scale, zero_point)
    )


def simulated(tmp_path, model, x):
    """On the host alone, which computes in float."""
    (path := tmp_path / "model.tflite").write_bytes(model)
    run = opsweep.simulate(path, "armnn-nnapi", inputs=x, nodes={"*": "cpu"})
    assert len(run["nodes"]) == 1
    assert opsweep.simulate(path, "x5", inputs=x)["bit_exact"]
    return run["outputs"][0]["values"]


def index_list(level, field, kind, values):
    vector = getattr(schema, kind + "T")()
    vector.values = list(values)
    setattr(level, field, vector)
    setattr(level, field + "Type", getattr(schema.SparseIndexVector, kind))


def in_sparse_blocks(weights, block, kind, spoil=0):
    """Stores the second input by rows of blocks, and leaves out those that are zero."""
    rows, columns = weights.shape[0] // block[0], weights.shape[1] // block[1]
    blocks = weights.reshape(rows, block[0], columns, block[1]).swapaxes(1, 2)
    kept = blocks.any(axis=(2, 3))

    def edit(model):
        levels = [schema.DimensionMetadataT() for _ in range(4)]
        for level, size in zip(levels, (rows, 0, *block), strict=True):
            level.denseSize = size
        levels[1].format = schema.DimensionType.SPARSE_CSR
        index_list(levels[1], "arraySegments", kind, [0, *np.cumsum(kept.sum(axis=1))])
        index_list(levels[1], "arrayIndices", kind, np.nonzero(kept)[1] + spoil)
        tensor = model.subgraphs[0].tensors[1]
        sparsity = tensor.sparsity = schema.SparsityParametersT()
        sparsity.traversalOrder, sparsity.blockMap, sparsity.dimMetadata = (
            [0, 1, 2, 3],
            [0, 1],
            levels,
        )
        model.buffers[tensor.buffer].data = np.frombuffer(blocks[kept].tobytes(), np.uint8)

    return edit


def dense_layer(x, weights, result=np.float32):
    return one_operator(
        "FULLY_CONNECTED", [x, weights], [(result, [2, 6])], "FullyConnectedOptions", (1,)
    )


@pytest.mark.parametrize(
    ("block", "kind"), [((1, 1), "Int32Vector"), ((1, 4), "Uint8Vector"), ((3, 2), "Uint16Vector")]
)
def test_sparse_weights_are_the_dense_ones(tmp_path, block, kind):
    x = reals(2, 8)
    weights = reals(6, 8) * np.kron(
        RNG.random((6 // block[0], 8 // block[1])) < 0.5, np.ones(block, bool)
    )
    model = edited(dense_layer(x, weights), in_sparse_blocks(weights, block, kind))
    np.testing.assert_allclose(simulated(tmp_path, model, x), x @ weights.T, atol=1e-6)
    with pytest.raises(opsweep.InputError, match="sparsity does not fit"):
        simulated(tmp_path, edited(model, in_sparse_blocks(weights, block, kind, spoil=8)), x)


def test_four_bit_weights_share_their_bytes(tmp_path):
    x, weights = codes(np.int8, 0.02, 2, 8), codes(np.int8, 0.1, 6, 8, most=7)
    result = Encoding(np.int8, 0.05, 3)

    def pack(model):
        tensor = model.subgraphs[0].tensors[1]
        tensor.type = schema.TensorType.INT4
        nibbles = weights.codes.ravel().view(np.uint8) & 15
        model.buffers[tensor.buffer].data = nibbles[::2] | nibbles[1::2] << 4

    model = edited(dense_layer(x, weights, result), pack)
    (expected,) = invoke(load(model), x.codes)
    assert np.ptp(expected.astype(int)) > 50
    np.testing.assert_allclose(simulated(tmp_path, model, x.codes) / 0.05 + 3, expected, atol=1.01)


def stateful(name, inputs, states, result, options, intermediates=(), **fields):
    """The first input is the model's, those at `states` are variables, and None is absent."""
    present = [each for each in inputs if each is not None]
    model = one_operator(name, present, [result], options, range(1, len(present)), **fields)

    def edit(model):
        graph = model.subgraphs[0]
        indices = iter(range(len(present)))
        op = graph.operators[0]
        op.inputs = [-1 if each is None else next(indices) for each in inputs]
        for i in states:
            tensor = graph.tensors[op.inputs[i]]
            tensor.isVariable, tensor.buffer = True, 0
        op.intermediates = list(range(len(graph.tensors), len(graph.tensors) + len(intermediates)))
        for scale in intermediates:
            tensor = schema.TensorT()
            tensor.shape, tensor.type = [0], schema.TensorType.INT8
            tensor.quantization = schema.QuantizationParametersT()
            tensor.quantization.scale, tensor.quantization.zeroPoint = [scale], [0]
            graph.tensors.append(tensor)

    return edited(model, edit)


def lstm_inputs(x, weights, bias, states, coupled=False):
    inputs = [x, *(weights(5, 4) for _ in range(4)), *(weights(5, 5) for _ in range(4))]
    inputs += [None] * 3 + [bias(5) for _ in range(4)] + [None, None, *states] + [None] * 4
    return [None if coupled and i in (1, 5, 12) else each for i, each in enumerate(inputs)]


@pytest.mark.parametrize(
    ("time_major", "coupled", "hybrid"),
    [(True, False, False), (False, True, False), (False, False, True)],
)
def test_a_sequence_lstm_runs_from_rest(tmp_path, time_major, coupled, hybrid):
    x = reals(*((3, 2, 4) if time_major else (2, 3, 4)))
    weights = (lambda *shape: codes(np.int8, 1 / 127, *shape)) if hybrid else reals
    model = stateful(
        "UNIDIRECTIONAL_SEQUENCE_LSTM", lstm_inputs(x, weights, reals, [reals(2, 5)] * 2, coupled),
        (18, 19), (np.float32, [*x.shape[:2], 5]), "UnidirectionalSequenceLSTMOptions",
        fusedActivationFunction=schema.ActivationFunctionType.TANH, cellClip=0.5,
        timeMajor=time_major,
    )  # fmt: skip
    (expected,) = invoke(load(model), x)
    # LiteRT quantises the data too where the weights are codes.
    np.testing.assert_allclose(
        simulated(tmp_path, model, x), expected, atol=0.01 if hybrid else 1e-5
    )


def test_a_quantised_sequence_lstm_is_within_a_few_steps(tmp_path):
    x = codes(np.int8, 1 / 128, 2, 3, 4)
    inputs = lstm_inputs(
        x,
        lambda *shape: codes(np.int8, 1 / 128, *shape),
        lambda size: codes(np.int32, 2**-14, size, most=9000),
        [codes(np.int8, 1 / 128, 2, 5), codes(np.int16, 2**-11, 2, 5)],
    )
    model = stateful(
        "UNIDIRECTIONAL_SEQUENCE_LSTM", inputs, (18, 19), (Encoding(np.int8, 1 / 128), [2, 3, 5]),
        "UnidirectionalSequenceLSTMOptions", [2**-12] * 4 + [1 / 128],
        fusedActivationFunction=schema.ActivationFunctionType.TANH,
    )  # fmt: skip
    (expected,) = invoke(load(model), x.codes)
    assert np.ptp(expected.astype(int)) > 50
    np.testing.assert_allclose(simulated(tmp_path, model, x.codes) * 128, expected, atol=2)


@pytest.mark.parametrize("memory", [1, 3])
def test_svdf_runs_from_rest(tmp_path, memory):
    x = reals(2, 4)
    inputs = [x, reals(6, 4), reals(6, memory), reals(3), reals(2, 6 * memory)]
    relu = schema.ActivationFunctionType.RELU
    model = stateful(
        "SVDF",
        inputs,
        (4,),
        (np.float32, [2, 3]),
        "SVDFOptions",
        rank=2,
        fusedActivationFunction=relu,
    )
    (expected,) = invoke(load(model), x)
    assert expected.any()
    np.testing.assert_allclose(simulated(tmp_path, model, x), expected, atol=1e-6)
