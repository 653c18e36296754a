"""`check` and `simulate` on models with subgraphs, and with sizes that depend on the data."""

import numpy as np
import pytest
from onnx import numpy_helper, parser

import opsweep
from opsweep import backend

FOUR_ONES = (np.arange(100) < 4).astype(np.float32)[None]
IMAGE = np.random.default_rng(0).normal(size=(1, 8, 8, 8)).astype(np.float32)
FILTERS = np.random.default_rng(1).normal(size=(8, 8, 1, 1)).astype(np.float32)


def model_of(text, opset=11, **weights):
    model = parser.parse_model(f'<ir_version: 8, opset_import: ["" : {opset}]> main {text}')
    model.graph.initializer.extend(numpy_helper.from_array(w, name) for name, w in weights.items())
    return model


def placements(result):
    return {node["op"]: node["predicted"] for node in result["nodes"]}


def simulated(model, target="x5", **inputs):
    result = opsweep.simulate(model, target, inputs=inputs)
    assert result["bit_exact"]
    return result["outputs"][0]["values"]


ABOVE = "half = Constant<value = float {0.5}>()  flat = Reshape(x, all)  big = Greater(flat, half)"
SELECTIONS = {
    "NonZero": ("found = NonZero(flat)", 4),
    "downstream": ("n = NonZero(flat)  t = Transpose(n)  found = Cast<to = 1>(t)", 4),
    "Compress": ("found = Compress(flat, big)", 4),
    "Unique": ("found = Unique(flat)", 2),
    "NonMaxSuppression": (
        """b = Constant<value = int64[3] {1, 25, 4}>()  boxes = Reshape(x, b)
        s = Constant<value = int64[3] {1, 4, 25}>()  scores = Reshape(x, s)
        most = Constant<value = int64 {25}>()
        found = NonMaxSuppression(boxes, scores, most, half, half)""",
        12,
    ),
    "Loop": (
        """most = Constant<value = int64 {100}>()  go = Constant<value = bool {1}>()
        found = Loop(most, go) <body = b (i, c) => (on, i) { on = Gather(big, i) }>""",
        5,
    ),
    "a growing value": (
        """most = Constant<value = int64 {3}>()  found = Loop(most, "", flat)
        <body = b (i, c, v) => (c, w) { w = Concat<axis = 0>(v, flat) }>""",
        400,
    ),
    "If": (
        """nine = Constant<value = int64 {9}>()  c = Gather(big, nine)
        found = If(c) <then_branch = t () => (p) { p = Concat<axis = 0>(flat, flat) },
                       else_branch = e () => (q) { q = Neg(flat) }>""",
        100,
    ),
    "a sequence": (
        """ones = Cast<to = 7>(flat)  n = ReduceSum<keepdims = 0>(ones)
        parts = SplitToSequence(flat, n)  found = SequenceAt(parts, n)""",
        4,
    ),
    "Range": (
        "n = ReduceSum<keepdims = 0>(flat)  zero = Sub(half, half)  found = Range(zero, n, half)",
        8,
    ),
}


@pytest.mark.parametrize("kind", SELECTIONS)
@pytest.mark.parametrize("measure", ["Size(found)", "Shape(found)"])
def test_a_size_that_depends_on_the_data_is_not_folded(kind, measure):
    nodes, size = SELECTIONS[kind]
    model = model_of(
        f"(float[1, 100] x) => (y) <int64[1] all = {{-1}}> {{ {ABOVE} {nodes}  y = {measure} }}"
    )
    assert np.prod(simulated(model, x=FOUR_ONES)) == size
    assert opsweep.check(model, "x5")["nodes"][-1]["predicted"] != "folded"


def test_a_mean_over_the_nonzero_values_divides_by_their_number():
    model = model_of("""(float[1, 100] x) => (y) <int64[1] one = {1}> {
        found = NonZero(x)  shape = Shape(found)  n = Gather(shape, one)  count = Cast<to = 1>(n)
        sum = ReduceSum<axes = [1], keepdims = 0>(x)  y = Div(sum, count) }""")
    assert simulated(model, x=FOUR_ONES) == pytest.approx([1], abs=0.02)


def test_the_size_of_a_selection_among_constants_is_folded_exactly():
    many = (np.arange(70_000) < 3).astype(np.float32)
    model = model_of("() => (y) { found = NonZero(w)  y = Size(found) }", w=many)
    assert opsweep.check(model, "x5")["nodes"][-1]["predicted"] == "folded"
    assert simulated(model) == 3


def test_a_reshape_by_a_shape_that_is_an_input_runs_on_the_cpu():
    text = """(float[1, 8, 8, 8] x, int64[4] shape) => (y) {
        c = Conv(x, w)  r = Reshape(c, shape)  y = Conv(r, w) }"""
    model, shape = model_of(text, w=FILTERS), np.int64([1, 8, 4, 16])
    nodes = opsweep.check(model, "x5")["nodes"]
    assert [node["predicted"] for node in nodes] == ["native", "fallback", "fallback"]
    expected = backend.run_model(model, [IMAGE, shape])[0]
    actual = simulated(model, x=IMAGE, shape=shape)
    assert actual.shape == (1, 8, 4, 16)
    assert np.abs(actual - expected).max() < 0.05 * np.abs(expected).max()


def test_a_reshape_that_fits_only_the_real_size_is_kept():
    model = model_of("""(float[1, 100] x) => (y) <int64[3] shape = {2, 2, 2}> {
        found = NonZero(x)  y = Reshape(found, shape) }""")
    assert simulated(model, x=FOUR_ONES).ravel().tolist() == [0, 0, 0, 0, 0, 1, 2, 3]


BRANCH = """y = If(b) <then_branch = t () => (r) { r = Relu(seen) },
                       else_branch = e () => (a) { a = Abs(seen) }>"""


@pytest.mark.parametrize("taken", [True, False])
@pytest.mark.parametrize(
    "before",
    [
        "seen = Conv(x, w)",
        # Passes remove the captured name, or would fuse it away.
        "c = Conv(x, w)  seen = Identity(c)",
        "seen = Conv(x, w)  z = Mul(seen, two)",
        "seen = Conv(x, w)  z = Relu(seen)",
        "c = Conv(x, w)  seen = Sigmoid(c)  z = Mul(c, seen)",
        "c = Conv(x, w)  q = QuantizeLinear(c, step, zero)  seen = DequantizeLinear(q, step, zero)",
    ],
)
def test_a_branch_sees_what_it_captures(before, taken):
    outputs = "y, z" if "z =" in before else "y"
    text = f"""(float[1, 8, 8, 8] x, bool b) => ({outputs})
        <float two = {{2}}, float step = {{0.125}}, int8 zero = {{0}}> {{ {before} {BRANCH} }}"""
    model, b = model_of(text, w=FILTERS), np.bool_(taken)
    assert placements(opsweep.check(model, "x5"))["Conv"] == "native"
    expected = backend.run_model(model, [IMAGE, b])[0]
    assert np.abs(simulated(model, x=IMAGE, b=b) - expected).max() < 0.05 * np.abs(expected).max()


def test_the_accelerator_goes_on_after_branches_of_one_shape():
    text = """(float[1, 8, 8, 8] x, bool b) => (y) { seen = If(b)
        <then_branch = t () => (r) { s = Shape(x)  same = Abs(s)  r = Reshape(x, same) },
         else_branch = e () => (a) { a = Abs(x) }>  y = Conv(seen, w) }"""
    assert placements(opsweep.check(model_of(text, w=FILTERS), "x5"))["Conv"] == "native"


def test_a_branch_with_a_constant_condition_is_folded_only_if_it_reads_constants():
    text = """(float[2] x) => (y) <bool b = {{1}}, float[2] k = {{1, -2}}> {{ z = If(b)
        <then_branch = t () => (r) {{ r = {} }}, else_branch = e () => (a) {{ a = Abs(k) }}>
        y = Add(x, z) }}"""
    for node, folded in [("Neg(k)", True), ("Neg(x)", False), ("RandomNormalLike(k)", False)]:
        placed = placements(opsweep.check(model_of(text.format(node)), "onnx"))["If"]
        assert (placed == "folded") == folded, node


def test_simulate_refuses_a_sequence_at_a_models_end():
    with pytest.raises(opsweep.InputError, match="only tensors, and 's' is a sequence"):
        opsweep.simulate(model_of("(float[2] x) => (s) { s = SequenceConstruct(x) }"), "x5")
