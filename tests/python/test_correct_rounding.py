"""The float reference against MPFR and exact fractions, on the standard's own formulas."""

from fractions import Fraction
from itertools import product

import gmpy2
import ml_dtypes
import numpy as np
import pytest
from gmpy2 import erf, exp, log, mpfr, sqrt, tanh
from onnx import helper

from opsweep import backend

BFLOAT16 = ml_dtypes.bfloat16
NARROW = [np.float16, np.float32, BFLOAT16]
FORMATS = {
    np.float16: gmpy2.ieee(16),
    np.float32: gmpy2.ieee(32),
    np.float64: gmpy2.ieee(64),
    BFLOAT16: gmpy2.context(precision=8, emax=128, emin=-132, subnormalize=True),
}

# MPFR rounds these straight into the format.
FUNCTIONS = {
    **{name: getattr(gmpy2, name.lower()) for name in ("Sin", "Cos", "Tan", "Exp", "Log", "Sqrt")},
    **{name: getattr(gmpy2, name.lower()) for name in ("Asin", "Acos", "Atan", "Erf")},
    **{name: getattr(gmpy2, name.lower()) for name in ("Sinh", "Cosh", "Tanh")},
    **{name: getattr(gmpy2, name.lower()) for name in ("Asinh", "Acosh", "Atanh")},
    "Reciprocal": lambda x: 1 / x,
}


def attribute(value):
    return mpfr(float(np.float32(value)), 24)


ALPHA, BETA, GAMMA = attribute(0.3), attribute(0.6), attribute(1.7)


def softplus(x):
    return x if x > 1e6 else log(exp(x) + 1)


def tanh_gelu(x):
    return x / 2 * (1 + tanh(sqrt(2 / gmpy2.const_pi()) * (x + mpfr("0.044715") * x**3)))


# These cancel, so they run with hundreds of bits and are rounded afterwards.
FORMULAS = {
    "Celu": (lambda x: max(0, x) + min(0, ALPHA * (exp(x / ALPHA) - 1)), {"alpha": 0.3}),
    "Elu": (lambda x: ALPHA * (exp(x) - 1) if x < 0 else x, {"alpha": 0.3}),
    "Gelu": (lambda x: x / 2 * (1 + erf(x / sqrt(2))), {}),
    "Gelu-tanh": (tanh_gelu, {"approximate": "tanh"}),
    "HardSigmoid": (lambda x: max(0, min(1, ALPHA * x + BETA)), {"alpha": 0.3, "beta": 0.6}),
    "HardSwish": (lambda x: x * max(0, min(6, x + 3)) / 6, {}),
    "LeakyRelu": (lambda x: ALPHA * x if x < 0 else x, {"alpha": 0.3}),
    "Mish": (lambda x: x * tanh(softplus(x)), {}),
    "Selu": (
        lambda x: GAMMA * (ALPHA * exp(x) - ALPHA) if x <= 0 else GAMMA * x,
        {"alpha": 0.3, "gamma": 1.7},
    ),
    "Shrink": (lambda x: x + BETA if x < -0.5 else x - BETA if x > 0.5 else 0, {"bias": 0.6}),
    "Sigmoid": (lambda x: 1 / (1 + exp(-x)), {}),
    "Softplus": (softplus, {}),
    "Softsign": (lambda x: x / (1 + abs(x)), {}),
    "Swish": (lambda x: x / (1 + exp(-GAMMA * x)), {"alpha": 1.7}),
}


def run(op, *inputs, **attributes):
    names = [f"x{i}" for i in range(len(inputs))]
    return backend.run_node(helper.make_node(op, names, ["y"], **attributes), inputs)[0]


def samples(dtype, count=1000, seed=0):
    """Any bit patterns, and as many values of ordinary size."""
    random = np.random.default_rng(seed)
    patterns = np.frombuffer(random.bytes(count * np.dtype(dtype).itemsize), dtype)
    ordinary = random.normal(size=count) * 2.0 ** random.integers(-3, 5, count)
    edges = np.array([0.0, -0.0, 1, -1, np.inf, -np.inf, np.nan])
    return np.concatenate([patterns, ordinary.astype(dtype), edges.astype(dtype)])


def inputs_of(dtype):
    return (
        np.arange(1 << 16, dtype=np.uint16).view(dtype) if dtype is np.float16 else samples(dtype)
    )


def widened(array):
    with np.errstate(invalid="ignore"):  # signalling NaNs
        return array.astype(np.float64)


def exact(array):
    return [mpfr(value, 53) for value in widened(array).tolist()]


def rounded(values, dtype):
    with gmpy2.context(FORMATS[dtype]) as context:
        return np.array([float(context.plus(value)) for value in values])


def assert_same(actual, expected, signed_zeros=True):
    actual, expected = widened(actual), np.array(expected, np.float64)
    np.testing.assert_array_equal(actual, expected)
    if signed_zeros:
        zeros = expected == 0
        np.testing.assert_array_equal(np.signbit(actual[zeros]), np.signbit(expected[zeros]))


@pytest.mark.parametrize("dtype", FORMATS)
@pytest.mark.parametrize("op", FUNCTIONS)
def test_functions_equal_mpfr(op, dtype):
    x = inputs_of(dtype)
    arguments = exact(x)
    with gmpy2.context(FORMATS[dtype]):
        expected = list(map(FUNCTIONS[op], arguments))
    assert_same(run(op, x), expected)


NOT_IN_THE_STANDARD = {("Shrink", BFLOAT16), *(("Celu", t) for t in FORMATS if t is not np.float32)}


@pytest.mark.parametrize(
    ("name", "dtype"),
    [pair for pair in product(FORMULAS, FORMATS) if pair not in NOT_IN_THE_STANDARD],
)
def test_activations_equal_the_standards_formula_in_mpfr(name, dtype):
    formula, attributes = FORMULAS[name]
    x = inputs_of(dtype)
    x = x[np.isfinite(widened(x))]
    with gmpy2.context(precision={np.float16: 100, np.float64: 2400}.get(dtype, 400)):
        precise = [mpfr(formula(value)) for value in exact(x)]
    actual = run(name.partition("-")[0], x, **attributes)
    assert_same(actual, rounded(precise, dtype), signed_zeros=False)


@pytest.mark.parametrize(
    ("op", "expected"),
    [
        ("Elu", [-1, -0.0, 0, np.inf, np.nan]),
        ("HardSigmoid", [0, 0.5, 0.5, 1, np.nan]),
        ("LeakyRelu", [-np.inf, -0.0, 0, np.inf, np.nan]),
        ("Gelu", [np.nan, -0.0, 0, np.inf, np.nan]),
        ("Sigmoid", [0, 0.5, 0.5, 1, np.nan]),
        ("Relu", [0, -0.0, 0, np.inf, np.nan]),
        ("Round", [-np.inf, -0.0, 0, np.inf, np.nan]),
        ("Neg", [np.inf, 0, -0.0, -np.inf, np.nan]),
        ("Abs", [np.inf, 0, 0, np.inf, np.nan]),
    ],
)
def test_special_values(op, expected):
    assert_same(run(op, np.float32([-np.inf, -0.0, 0, np.inf, np.nan])), expected)


@pytest.mark.parametrize("dtype", FORMATS)
@pytest.mark.parametrize("op", ["Add", "Sub", "Mul", "Div", "Pow"])
def test_arithmetic_equals_mpfr(op, dtype):
    a, b = samples(dtype), samples(dtype, seed=1)
    a, b = np.append(a, np.repeat(a[-7:], 7)), np.append(b, np.tile(b[-7:], 7))
    pairs = list(zip(exact(a), exact(b), strict=True))
    with gmpy2.context(FORMATS[dtype]) as context:
        expected = [getattr(context, op.lower())(*pair) for pair in pairs]
    assert_same(run(op, a, b), expected)


@pytest.mark.parametrize("dtype", NARROW)
def test_casts_round_once(dtype):
    """Just past a tie, where rounding through float32 or float64 first would go the other way."""
    to = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
    tie = 1 + Fraction(1, 2 ** FORMATS[dtype].precision)
    reals = np.array([float(tie) + 2.0**-50, float(tie)])
    assert_same(run("Cast", reals, to=to), [float(2 * tie - 1), 1])
    whole = [int(tie * 2**60) + 1, int(tie * 2**60)]
    assert_same(run("Cast", np.int64(whole), to=to), rounded([mpfr(n, 64) for n in whole], dtype))


def cancelling(dtype, rows=40, pairs=30):
    """Each row holds large terms with their negatives, and a few small ones that decide the sum."""
    random = np.random.default_rng(2)
    reach = 6 if dtype is np.float16 else 60
    large = random.normal(size=(rows, pairs)) * 2.0 ** random.integers(0, reach, (rows, pairs))
    small = random.normal(size=(rows, 5)) * 2.0 ** random.integers(-2 * reach, 0, (rows, 5))
    return random.permuted(np.hstack([large, -large, small]), axis=1).astype(dtype)


@pytest.mark.parametrize("dtype", NARROW)
def test_sums_equal_exact_arithmetic_under_cancellation(dtype):
    x = cancelling(dtype)
    terms = np.vectorize(Fraction)(widened(x))
    sums, count, last = terms.sum(axis=1), x.shape[1], np.int64([1])
    for actual, fractions in [
        (run("ReduceSum", x, last), sums),
        (run("ReduceMean", x, last), sums / count),
        (run("ReduceL1", x, last), abs(terms).sum(axis=1)),
        (run("ReduceSumSquare", x, last), (terms * terms).sum(axis=1)),
        (run("CumSum", x, last), terms.cumsum(axis=1)),
        (run("Sum", *x.T), sums),
        (run("Mean", *x.T), sums / count),
    ]:
        precise = [mpfr(gmpy2.mpq(value), 1000) for value in fractions.ravel()]
        assert_same(actual.ravel(), rounded(precise, dtype))
