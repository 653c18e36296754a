"""Where ONNX's text or reference allows another result than ours, it passes, and nothing more."""

import numpy as np
import onnx
import pytest
from onnx.reference import ReferenceEvaluator

import opsweep

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def case_of(op, dtype, data, **knobs):
    (case,) = opsweep.cases("onnx", ops=op, grid={"type": dtype, "data": data, **knobs})
    return case


def by_onnx(case):
    return ReferenceEvaluator(onnx.load_from_string(case.model)).run(None, case.inputs)[0]


def accepts(case, where, value):
    """Whether our own output passes with the first element of `where` changed to its `value`."""
    (output,) = case.expected
    first = tuple(np.argwhere(where)[0])
    output[first] = np.broadcast_to(value, output.shape)[first]
    return case.mismatch([output]) is None


def test_celus_exponential_may_overflow_before_alpha_scales_it_down():
    case = case_of("Celu", "float32", "large", d0=1, d1=16, d3=129, alpha=-0.75)
    (ours,), theirs = case.expected, by_onnx(case)
    assert (np.isinf(theirs) & np.isfinite(ours)).any()
    assert case.mismatch([theirs]) is None
    assert not accepts(case, np.isinf(theirs) & np.isfinite(ours), ours / 2)
    assert not accepts(case, np.isfinite(theirs) & (ours < -1e30), -np.inf)


@pytest.mark.parametrize("aligned", [0, 1])
def test_outside_the_image_a_cubic_sample_may_be_the_borders_value(aligned):
    knobs = {"mode": "cubic", "padding_mode": "border", "align_corners": aligned}
    case = case_of("GridSample", "float32", "random", channels=1, output_width=33, **knobs)
    (ours,), theirs = case.expected, by_onnx(case)
    differs = np.abs(theirs - ours) > 0.01
    inside = (np.abs(case.inputs["x1"]) < 1).all(-1)[:, None]
    assert differs.any()
    assert case.mismatch([theirs]) is None
    assert not accepts(case, differs, theirs + (theirs - ours))
    assert not accepts(case, inside, ours + 0.001)


@pytest.mark.parametrize(("op", "finish"), [("Softmax", np.positive), ("LogSoftmax", np.log)])
def test_beside_an_infinity_a_softmax_may_follow_the_text_or_the_function_body(op, finish):
    case = case_of(op, "float64", "special", d3=4)
    x = case.inputs["x"]
    by_text = finish(np.exp(x) / np.exp(x).sum(-1, keepdims=True))
    assert (np.isnan(by_onnx(case)) & ~np.isnan(by_text)).any()
    assert case.mismatch([by_text]) is None
    assert case.mismatch([by_onnx(case)]) is None
    beside_nan = np.isnan(x).any(-1, keepdims=True) & np.isfinite(x)
    assert not accepts(case, beside_nan, finish(0.0))
    assert not accepts(case, x == np.inf, finish(1.0))


@pytest.mark.parametrize(
    ("op", "term"), [("ReduceLogSumExp", np.exp), ("ReduceLogSum", np.positive)]
)
def test_the_logarithm_of_integers_may_round_either_way_and_no_further(op, term):
    case = case_of(op, "int32", "random", rank=2, d0=9, d1=3, axes=0)
    real = np.log(term(case.inputs["x"].astype(float)).sum(keepdims=True))
    assert np.floor(real) != real
    verdicts = [
        case.mismatch([(np.floor(real) + step).astype(np.int32)]) is None for step in (-1, 0, 1, 2)
    ]
    assert verdicts == [False, True, True, False]


def test_the_logarithm_of_one_exponential_may_fall_just_short():
    case = case_of("ReduceLogSumExp", "int32", "random", axes=0, noop_with_empty_axes=1)
    x = case.inputs["x"]
    assert case.mismatch([x]) is None
    assert accepts(case, x > 1, x - 1)
    assert not accepts(case, x > 1, x + 1)
    assert not accepts(case, x > 1, x - 2)


@pytest.mark.parametrize(
    "knobs",
    [
        {"mode": "linear"},
        {"mode": "cubic"},
        {"mode": "cubic", "exclude_outside": 1},
        {"mode": "linear", "antialias": 1, "scale_h": "0.5", "scale_w": "0.75"},
    ],
)
def test_a_blend_may_read_a_pixel_with_a_weight_of_zero(knobs):
    case = case_of("Resize", "float32", "special", d1=16, coordinates="asymmetric", **knobs)
    (ours,), theirs = case.expected, by_onnx(case)
    assert (np.isnan(theirs) & ~np.isnan(ours)).any()
    assert case.mismatch([np.where(np.isnan(theirs), theirs, ours)]) is None


def test_a_nan_may_not_spread_further_than_a_blend_reads():
    case = case_of("Upsample", "float32", "special", mode="linear", rank=2, d0=2, d1=65)
    (ours,) = case.expected
    between_pixels = np.zeros(ours.shape, bool)
    between_pixels[1, 1:-1:2] = True
    assert not accepts(case, np.isfinite(ours) & between_pixels, np.nan)
    assert not accepts(case, np.isinf(ours) & between_pixels, np.nan)
    assert not accepts(case, np.isnan(ours) & between_pixels, 0)
    nearest = case_of("Upsample", "float32", "special")
    assert not accepts(nearest, np.isfinite(nearest.expected[0]), np.nan)


def cubic_matrix(size, scale, a):
    """Half-pixel weights by the standard's polynomials, evaluated in the type of `a`."""
    matrix = np.zeros((size * scale, size))
    for row in range(size * scale):
        point = type(a)(row + 0.5) / scale - 0.5
        for pixel in range(int(np.floor(point)) - 1, int(np.floor(point)) + 3):
            d = abs(point - pixel)
            near = ((a + 2) * d - (a + 3)) * d * d + 1
            far = ((a * d - 5 * a) * d + 8 * a) * d - 4 * a
            matrix[row, np.clip(pixel, 0, size - 1)] += near if d <= 1 else far
    return matrix


@pytest.mark.parametrize(("a", "passes"), [(-0.75, True), (-0.7501, False)])
def test_cubic_weights_may_be_computed_in_float32(a, passes):
    knobs = {"scale_h": 4, "scale_w": 3, "mode": "cubic", "coordinates": "pytorch_half_pixel"}
    case = case_of("Resize", "float32", "random", **knobs)
    x, a = case.inputs["x"], np.float32(a)
    y = cubic_matrix(x.shape[2], 4, a) @ x @ cubic_matrix(x.shape[3], 3, a).T
    assert (case.mismatch([y.astype(np.float32)]) is None) == passes


@pytest.mark.parametrize(("steps", "passes"), [(32, True), (32.001, False)])
def test_a_linear_blend_may_add_a_share_of_the_difference(steps, passes):
    case = case_of("Upsample", "float32", "random", d1=33, scale_h=32, scale_w=1, mode="linear")
    x = case.inputs["x"]
    above, step = np.divmod(np.arange(32 * x.shape[2]), 32)
    a, b = x[:, :, above], x[:, :, np.minimum(above + 1, x.shape[2] - 1)]
    y = a + (b - a) * np.float32(step)[:, None] / np.float32(steps)
    assert (case.mismatch([y]) is None) == passes


def test_a_regions_point_outside_the_image_may_read_the_first_pixel():
    case = case_of("RoiAlign", "float32", "special", channels=16, regions=7, overhanging=1)
    theirs = by_onnx(case)
    assert (np.isnan(theirs) & ~np.isnan(case.expected[0])).any()
    assert case.mismatch([theirs]) is None
