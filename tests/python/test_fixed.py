"""The profiles on NumPy arrays. Here standard operators meet LiteRT without our TFLite code."""

import numpy as np
import pytest
from tflite_models import invoke, load, one_operator

import opsweep
from opsweep.fixed import Encoding, Profile, Quantised

NNAPI = Profile("nnapi")
SEEDS = pytest.mark.parametrize("seed", range(25))
SAME, VALID = 0, 1


def codes(rng, shape, scale=None):
    encoding = Encoding(np.int8, scale or rng.uniform(0.005, 0.2), int(rng.integers(-100, 100)))
    return Quantised(rng.integers(-128, 128, shape, np.int8), encoding)


def layer(rng, x, shape, axis):
    """Weights with a scale for each channel, a bias, and an output that they mostly fill."""
    scales = rng.uniform(0.002, 0.02, shape[axis]).astype(np.float32)
    weights = Quantised(rng.integers(-127, 128, shape, np.int8), Encoding(np.int8, scales, 0, axis))
    sums = Encoding(np.int32, np.float32(x.encoding.scale) * scales)
    bias = Quantised(rng.integers(-9000, 9000, shape[axis], np.int32), sums)
    spread = x.encoding.scale * np.sqrt(np.prod(shape) / shape[axis])
    return weights, bias, Encoding(np.int8, spread * rng.uniform(1, 2), int(rng.integers(-50, 50)))


def moved(value, order):
    old = value.encoding
    encoding = Encoding(old.dtype, old.scale, old.zero_point, order.index(old.axis))
    return Quantised(value.codes.transpose(order), encoding)


def assert_as_litert(ours, name, inputs, options, constants=(), **fields):
    model = one_operator(
        name, inputs, [(ours.encoding, ours.codes.shape)], options, constants, **fields
    )
    feeds = [value.codes for i, value in enumerate(inputs) if i not in constants]
    np.testing.assert_array_equal(ours.codes, invoke(load(model), *feeds)[0])
    assert len(np.unique(ours.codes)) > 10


@SEEDS
@pytest.mark.parametrize("depthwise", [False, True])
def test_convolution_equals_litert(seed, depthwise):
    rng = np.random.default_rng(seed)
    channels, multiplier, stride, dilation, kernel = rng.integers(1, [20, 4, 3, 3, 5]).tolist()
    x = codes(rng, (2, 13, 11, channels))
    shape = (1, kernel, 3, channels * multiplier) if depthwise else (9, kernel, 3, channels)
    weights, bias, output = layer(rng, x, shape, 3 if depthwise else 0)
    y = NNAPI.run(
        "Conv",
        moved(x, [0, 3, 1, 2]),
        moved(weights, [3, 0, 1, 2] if depthwise else [0, 3, 1, 2]),
        bias,
        output=output,
        auto_pad="VALID" if seed % 2 else "SAME_UPPER",
        strides=[stride, 1],
        dilations=[1, dilation],
        group=channels if depthwise else 1,
    )
    kind = ("DEPTHWISE_CONV_2D", "DepthwiseConv2D") if depthwise else ("CONV_2D", "Conv2D")
    assert_as_litert(
        moved(y, [0, 2, 3, 1]),
        kind[0],
        [x, weights, bias],
        kind[1] + "Options",
        constants=(1, 2),
        padding=VALID if seed % 2 else SAME,
        strideH=stride,
        strideW=1,
        dilationWFactor=dilation,
    )


@SEEDS
def test_fully_connected_equals_litert(seed):
    rng = np.random.default_rng(seed)
    x = codes(rng, (30, int(rng.integers(1, 300))))
    weights, bias, output = layer(rng, x, (40, x.codes.shape[1]), 0)
    y = NNAPI.run("Gemm", x, weights, bias, output=output, transB=1)
    assert_as_litert(y, "FULLY_CONNECTED", [x, weights, bias], "FullyConnectedOptions", (1, 2))


@SEEDS
@pytest.mark.parametrize("op", ["Add", "Sub", "Mul"])
def test_arithmetic_equals_litert(seed, op):
    rng = np.random.default_rng(seed)
    # Powers of two give ties.
    scales = 2.0 ** -rng.integers(3, 7, 2) if seed % 3 == 0 else rng.uniform(0.01, 0.2, 2)
    a, b = codes(rng, (4, 30, 20), scales[0]), codes(rng, (30, 1 if seed % 2 else 20), scales[1])
    output = Encoding(np.int8, 128 * scales.prod() if op == "Mul" else 2 * scales.max(), seed - 9)
    y = NNAPI.run(op, a, b, output=output)
    assert_as_litert(y, op.upper(), [a, b], op + "Options")


@SEEDS
@pytest.mark.parametrize("op", ["Average", "Max"])
def test_pooling_equals_litert(seed, op):
    rng = np.random.default_rng(seed)
    height, width, stride = rng.integers([2, 1, 1], [5, 5, 3]).tolist()
    x = codes(rng, (2, 9, 12, 7))
    y = NNAPI.run(
        op + "Pool",
        moved(x, [0, 3, 1, 2]),
        output=x.encoding,
        auto_pad="VALID" if seed % 2 else "SAME_UPPER",
        kernel_shape=[height, width],
        strides=[stride, 1],
    )
    assert_as_litert(
        moved(y, [0, 2, 3, 1]),
        op.upper() + "_POOL_2D",
        [x],
        "Pool2DOptions",
        padding=VALID if seed % 2 else SAME,
        strideH=stride,
        strideW=1,
        filterHeight=height,
        filterWidth=width,
    )


@SEEDS
def test_softmax_equals_litert(seed):
    rng = np.random.default_rng(seed)
    x = codes(rng, (200, int(rng.integers(2, 40))))
    y = NNAPI.run("Softmax", x, output=Encoding(np.int8, 1 / 256, -128))
    assert_as_litert(y, "SOFTMAX", [x], "SoftmaxOptions", beta=1.0)


@pytest.mark.parametrize(
    ("profile", "expected"),
    [
        (NNAPI, [3, -3, 3, -2]),
        (Profile("nnapi", double_rounding=False), [3, -3, 2, -2]),
        (Profile("snpe"), [3, -2, 2, -2]),
        (Profile("bpu"), [2, -2, 2, -2]),
        (Profile("bpu", rounding="floor"), [2, -3, 2, -3]),
    ],
)
def test_the_worked_tie(profile, expected):
    x = Quantised(np.array([10, -10, 9, -9], np.int8), Encoding(np.int8, 1))
    assert profile.run("Identity", x, output=Encoding(np.int8, 4)).codes.tolist() == expected


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, 48387),
        ({"accumulator_bits": 16}, 48387 - 2**16),
        ({"accumulator_bits": 16, "overflow": "saturate"}, 2**15 - 1),
    ],
)
@pytest.mark.parametrize("profile", ["nnapi", "bpu"])
def test_a_narrow_accumulator_wraps_or_saturates(profile, settings, expected):
    row = Quantised(np.full((1, 3), 127, np.int8), Encoding(np.int8, 1))
    y = Profile(profile, **settings).run("Gemm", row, row, output=Encoding(np.int32, 1), transB=1)
    assert y.codes.item() == expected


@pytest.mark.parametrize("profile", ["nnapi", "bpu"])
def test_a_smaller_table_is_less_accurate(profile):
    x = Quantised(np.arange(-(2**15), 2**15, 7).astype(np.int16), Encoding(np.int16, 2**-13))

    def error(**settings):
        y = Profile(profile, **settings).run("Tanh", x, output=Encoding(np.int16, 2**-15))
        return np.abs(y.values() - np.tanh(x.values())).max() * 2**15

    assert error(table_bits=16) < 0.51
    assert 10 < error(table_bits=6) < 100 < error(table_bits=6, interpolation="none")


def test_snpe_encodes_as_its_manual_shows():
    snpe = Profile("snpe")
    assert snpe.quantise([-1.8, -1.0, 0, 0.5], np.uint8).codes.tolist() == [0, 89, 200, 255]
    assert snpe.encoding(0, 0.001, np.uint8).scale == pytest.approx(0.01 / 255)


X = Quantised(np.zeros((2, 3), np.int8), Encoding(np.int8, 0.5))


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: Profile("nnap"), "did you mean 'nnapi'"),
        (lambda: Profile("snpe", roundin="floor"), "did you mean 'rounding'"),
        (lambda: NNAPI.run("Relu", X, output=Encoding(np.int8, 0)), "positive"),
        (lambda: NNAPI.run("Relu", X, output=Encoding(np.int8, 1, 200)), "no zero point"),
        (lambda: NNAPI.run("Relu", X, output=Encoding(np.int8, [1, 2])), "one scale"),
        (lambda: NNAPI.run("Relu", np.zeros(2, np.float32), output=None), "does not define"),
        (lambda: NNAPI.run("MatMul", X, X, output=X.encoding), "2x3"),
        (lambda: Profile("bpu").run("Relu", X, output=Encoding(np.int8, 1, 3)), "no zero point"),
        (lambda: Profile("bpu").run("Add", X, X, output=None), "are codes"),
        (lambda: Quantised(np.zeros(2), X.encoding), "float64"),
        (lambda: NNAPI.quantise([np.nan], np.int8), "finite"),
    ],
)
def test_a_wrong_call_names_its_cause(call, cause):
    with pytest.raises(opsweep.InputError, match=cause):
        call()
