"""The bound of a function holds for every correct way to compute it, and for no wrong one."""

import numpy as np
import onnx
import pytest
from onnx import helper
from onnx.reference import ReferenceEvaluator

import opsweep

HEADER = '<domain: "test", opset_import: ["" : 23]>\n'
TARGET = """
columns = ["chip"]
backend = "chip"
opsets = [23]
[op.F]
function = '''{function}'''
chip = {{}}
{row}
"""


def constant(name, value):
    wide = f"{name}_ = Constant <value_float = {float(value)}> ()"
    return f"{wide} {name} = CastLike ({name}_, x)\n"


def integers(name, *values):
    return f"{name} = Constant <value_ints = {list(values)}> ()\n"


def run(function, **inputs):
    parsed = onnx.parser.parse_function(function)
    declared = [
        helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(array.dtype), None)
        for name, array in inputs.items()
    ]
    graph = helper.make_graph(parsed.node, "f", declared, [onnx.ValueInfoProto(name="y")])
    with np.errstate(all="ignore"):
        return ReferenceEvaluator(graph, opsets={"": 23}).run(None, inputs)


# Each reads t and u, which are known only to within a half.
FOLLOWERS = {
    **{
        op: f"y = {op} (t)"
        for op in [
            "Abs",
            "Cos",
            "Cosh",
            "Exp",
            "Floor",
            "Gelu",
            "HardSwish",
            "Mish",
            "Reciprocal",
            "Sin",
            "Tan",
            "Softmax",
            "LogSoftmax",
            "Hardmax",
            "LpNormalization",
            "MeanVarianceNormalization",
        ]
    },
    **{
        op: f"y = {op} (t, u)"
        for op in ["Add", "Sub", "Mul", "Div", "Max", "PRelu", "MatMul", "Less"]
    },
    **{
        op: integers("axes", -1) + f"y = {op} (t, axes)"
        for op in [
            "ReduceL1",
            "ReduceL2",
            "ReduceLogSumExp",
            "ReduceMax",
            "ReduceProd",
            "ReduceSumSquare",
        ]
    },
    "Equal": "a = Floor (t) b = Floor (u) y = Equal (a, b)",
    "Attention": "y = Attention <is_causal = 1> (t, u, u)",
    "masked attention": "m = Constant <value = bool[4] {1, 1, 0, 1}> ()\n"
    "y = Attention <softcap = 2.0> (t, u, t, m)",
    "grouped attention": integers("q3", 4, 4, 16)
    + integers("k3", 4, 8, 8)
    + "q = Reshape (t, q3) k = Reshape (u, k3)\n"
    "y = Attention <q_num_heads = 4, kv_num_heads = 2> (q, k, k)",
    "square": "y = Mul (t, t)",
    "power": constant("two", 2) + "y = Pow (t, two)",
    "remainder": "y = Mod <fmod = 1> (t, u)",
    "negative slope": "y = LeakyRelu <alpha = -2.0> (t)",
    "jump": "y = ThresholdedRelu <alpha = -0.8> (t)",
    "shrink": "y = Shrink <lambd = 0.7, bias = 2.0> (t)",
    "gram matrix": "y = MatMul (t, t)",
    "Einsum": 'y = Einsum <equation = "abij,abjk,abik->abi"> (t, u, t)',
    "choice": "c = Greater (t, u) n = Neg (t) y = Where (c, n, u)",
    "ArgMax": "y = ArgMax <axis = 3> (t)",
    "TopK": integers("k", 2) + "v, y = TopK (t, k)",
    "look-up": "table = Constant <value_floats = [5.0, -3, 9, 0, 7, -8, 2, 6, -1, 4]> ()\n"
    "m = Abs (t) i = Cast <to = 7> (m) y = Gather (table, i)",
    **{
        op: "gain = Constant <value_floats = [1.0, -2, 3, 1]> ()\n" + f"y = {op} (t, gain)"
        for op in ["LayerNormalization", "RMSNormalization"]
    },
    "InstanceNormalization": "gain = Constant <value_floats = [1.0, -2, 3, 1]> ()\n"
    "y = InstanceNormalization (t, gain, gain)",
    "cubic": integers("sizes", 4, 4, 4, 7) + 'y = Resize <mode = "cubic"> (t, "", "", sizes)',
}


@pytest.mark.parametrize("name", FOLLOWERS)
def test_any_values_within_the_inputs_errors_pass_and_others_fail(target_file, name):
    # From 64 to 128, bfloat16 has steps of a half.
    coarse = constant("offset", 96) + "".join(
        f"{b}1 = Add ({a}, offset) {b}2 = Cast <to = 16> ({b}1) {b}3 = CastLike ({b}2, x) "
        f"{b} = Sub ({b}3, offset)\n"
        for a, b in ["xt", "wu"]
    )
    function = f"{HEADER}F (x, w) => (y) {{ {coarse} {FOLLOWERS[name]} }}"
    follower = f"{HEADER}F (x, t, u) => (y) {{ {FOLLOWERS[name]} }}"
    row = 'types = ["float32"]\ninputs = { x = [4, 4, 4, 4], w = [4, 4, 4, 4] }'
    target = target_file(TARGET.format(function=function, row=row))
    (case,) = opsweep.cases(target, grid={"data": ["random"]})
    x, w = case.inputs.values()
    random = np.random.default_rng(0)

    def result(shares):
        t, u = (np.float32((np.floor(2 * each) + shares()) / 2) for each in (x, w))
        return run(follower, x=x, t=t, u=u)

    for _ in range(6):
        assert case.mismatch(result(lambda: random.integers(0, 2, x.shape))) is None
        assert case.mismatch(result(lambda: random.random(x.shape))) is None
    assert case.mismatch(result(lambda: random.uniform(-12, 12, x.shape))) is not None


LAST = integers("last", -1)
QUICK_GELU = constant("a", 1.702) + "ax = Mul (a, x) g = Sigmoid (ax) y = Mul (x, g)"
RMS_NORM = (
    LAST + constant("e", 0.01) + "s = Mul (x, x) m = ReduceMean (s, last) p = Add (m, e) "
    "r = Sqrt (p) n = Div (x, r) y = Mul (n, w)"
)
SOFTMAX = (
    LAST + "v = Add (x, w) m = ReduceMax (v, last) d = Sub (v, m) e = Exp (d) "
    "s = ReduceSum (e, last) y = Div (e, s)"
)
ATTENTION = (
    "k = Transpose (w) s = MatMul (x, k) " + constant("c", 0.1) + "t = Mul (s, c) "
    "p = Softmax (t) y = MatMul (p, w)"
)
LOOP = """trips = Constant <value = int64 {5}> () on = Constant <value = bool {1}> ()
y = Loop (trips, on, x) <body = step (int64 i, bool go, h) => (bool more, next) {
  more = Identity (go) p = Mul (h, w) next = Tanh (p)
}>"""
BRANCH = """a = Abs (x) top = ReduceMax <keepdims = 0> (a) low = ReduceMin <keepdims = 0> (a)
wide = Less (low, top) t = Sigmoid (x)
y = If (wide) <then_branch = yes () => (r) { r = Mul (t, w) },
               else_branch = no () => (r) { r = Sub (t, w) }>"""
# Each body, and a change that makes it wrong.
BODIES = {
    "quick gelu": (QUICK_GELU, "1.702", "1.6"),
    "rms norm": (RMS_NORM, "0.01", "0.5"),
    "softmax": (SOFTMAX, "Add", "Sub"),
    "attention": (ATTENTION, "0.1", "0.125"),
    "multiply-add": ("p = Mul (x, w) y = Sub (p, x)", "(p, x)", "(p, w)"),
    "snake": ("p = Mul (x, w) s = Sin (p) q = Mul (s, s) y = Add (x, q)", "(s, s)", "(s, p)"),
    "loop": (LOOP, "{5}", "{2}"),
    "branch": (BRANCH, "Less", "Greater"),
    "gated": ("a = Tanh (x) b = Sigmoid (w) y = Mul (a, b)", "Sigmoid", "HardSigmoid"),
}
ROW = """
types = ["float32", "float16"]
inputs = { x = ["rows", "width"], w = ["rows", "width"] }
dimensions = { rows = 12, width = 40 }
"""
DATA = ["random", "negative", "ties", "large", "large_positive", "subnormal", "special"]


@pytest.mark.parametrize("name", BODIES)
def test_fused_and_unfused_devices_pass_and_a_wrong_one_fails(target_file, name):
    body, right, wrong = BODIES[name]
    function = f"{HEADER}F (x, w) => (y) {{ {body} }}"
    target = target_file(TARGET.format(function=function, row=ROW))
    cases = opsweep.cases(target, grid={"type": ["float32", "float16"], "data": DATA})
    assert len(cases) == 2 * len(DATA)
    for case in cases:
        x, w = case.inputs.values()
        for inner in dict.fromkeys([x.dtype, np.float32, np.float64]):
            (y,) = run(function, x=x.astype(inner), w=w.astype(inner))
            with np.errstate(over="ignore"):
                assert case.mismatch([y.astype(x.dtype)]) is None, (case.id, inner)
        if case.id.endswith("/random"):
            assert case.mismatch(run(function.replace(right, wrong), x=x, w=w)), case.id
            if x.dtype == np.float32:
                (y,) = run(function, x=x.astype(np.float16), w=w.astype(np.float16))
                assert case.mismatch([y.astype(x.dtype)]), "float16 passes for float32"


@pytest.mark.long
@pytest.mark.parametrize("name", BODIES)
def test_onnx_runtime_passes(target_file, tmp_path, name):
    function = f"{HEADER}F (x, w) => (y) {{ {BODIES[name][0]} }}"
    target = target_file(TARGET.format(function=function, row=ROW))
    settings = {"optimisation": "all"}
    run = opsweep.sweep(
        target, device="onnxruntime", settings=settings, out=tmp_path / "run", jobs=1
    )
    assert not run.failed, [each["message"] for each in run.results if each["verdict"] == "fail"]
    assert run.counts["pass"] > 20


def test_either_branch_passes_where_the_condition_is_in_doubt(target_file):
    body = """s = Sigmoid (x) t = Sigmoid (x) d = Sub (s, t) m = ReduceSum <keepdims = 0> (d)
    n = Neg (m) c = Less (m, n)
    y = If (c) <then_branch = a () => (r) { r = Neg (x) },
                else_branch = b () => (r) { r = Abs (x) }>"""
    target = target_file(TARGET.format(function=f"{HEADER}F (x) => (y) {{ {body} }}", row=""))
    (case,) = opsweep.cases(target, grid={"type": ["float32"]})
    np.testing.assert_array_equal(case.expected[0], abs(case.inputs["x"]))
    assert case.mismatch([-case.inputs["x"]]) is None


class Router(opsweep.Device):
    """The two likeliest experts, the less likely first, by a softmax with its own roundings."""

    def __init__(self, skipped="0", negated=""):
        self.skipped, self.negated = int(skipped), bool(negated)

    def run(self, case):
        (x,) = case.inputs.values()
        powers = np.exp(x - x.max(-1, keepdims=True))
        shares = np.sort(powers * (1 / powers.sum(-1, keepdims=True)))
        best = shares[:, shares.shape[1] - self.skipped - 2 :][:, :2]
        return opsweep.Outcome([-best if self.negated else best])


@pytest.mark.parametrize(
    ("last", "settings", "verdicts"),
    [
        ("Identity", {}, {"pass"}),
        ("Identity", {"skipped": 1}, {"fail"}),
        ("Neg", {"negated": "yes"}, {"skipped"}),
    ],
)
def test_an_unsorted_ranking_of_inexact_values(target_file, tmp_path, last, settings, verdicts):
    body = f"s = Softmax (x) {integers('k', 2)} t, i = TopK <sorted = 0> (s, k) y = {last} (t)"
    function = f"{HEADER}F (x) => (y) {{ {body} }}"
    target = target_file(TARGET.format(function=function, row="inputs.x = [16, 9]"))
    choice = {"filter": "*/float32/base/random", "settings": settings, "out": tmp_path / "run"}
    results = opsweep.sweep(target, device=Router, **choice).results
    assert {result["verdict"] for result in results} == verdicts
