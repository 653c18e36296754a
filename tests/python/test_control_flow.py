"""If, Loop, Scan, sequences and optionals: what they compute, and their sweeps."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import helper, parser

import opsweep
from opsweep import backend

FIXTURES = Path(__file__).parents[1] / "fixtures"
X = np.float32([1, 2])
ROWS = (
    "If,Loop,Scan,SequenceMap,SequenceAt,SequenceConstruct,SequenceEmpty,SequenceErase,"
    "SequenceInsert,SequenceLength,ConcatFromSequence,SplitToSequence,Optional,"
    "OptionalGetElement,OptionalHasElement"
)


def model_of(text, opset=18):
    return parser.parse_model(f'<ir_version: 8, opset_import: ["" : {opset}]> main {text}')


def as_lists(value):
    if isinstance(value, list | tuple):
        return [as_lists(item) for item in value]
    return None if value is None else value.tolist()


def run(text, *inputs, opset=18):
    return as_lists(backend.run_model(model_of(text, opset), list(inputs)))


def doubling(count="n", condition="go"):
    """Doubles x on each trip, for as long as its sum was below 10, and lists what it was."""
    return f"""(int64 n, bool go, float[2] x) => (y, all) <float ten = {{10}}> {{
        y, all = Loop({count}, {condition}, x) <body = b (i, c, v) => (on, twice, v) {{
            twice = Add(v, v)  sum = ReduceSum<keepdims = 0>(v)  on = Less(sum, ten) }}> }}"""


@pytest.mark.parametrize(
    ("count", "condition", "n", "go", "trips"),
    [
        ("n", "go", 2, True, 2),
        ("n", "go", 9, True, 3),
        ("n", "go", 2**63 - 1, True, 3),
        ('""', "go", 0, True, 3),
        ("n", '""', 5, True, 5),
        ("n", "go", 9, False, 0),
        ("n", "go", 0, True, 0),
        ("n", "go", -4, True, 0),
    ],
)
def test_a_loop_ends_by_its_count_or_its_condition(count, condition, n, go, trips):
    inputs = [np.int64(n), np.bool_(go), X]
    y, rows = backend.run_model(model_of(doubling(count, condition)), inputs)
    assert y.tolist() == (X * 2**trips).tolist()
    assert (rows.shape, rows.dtype) == ((trips, 2), np.float32)
    assert rows.tolist() == [(X * 2**trip).tolist() for trip in range(trips)]


@pytest.mark.parametrize(
    ("limits", "start", "step", "cause"),
    [
        ('"", go', "Identity(x)", "Identity(v)", "not ended after 100000 trips"),
        ('"", go', "SequenceEmpty()", "SequenceInsert(v, large)", "257 trips.* more than 1024 MiB"),
        ('"", ""', "Identity(x)", "Identity(v)", "needs a condition, or a trip count of at most"),
        ('"", go', "Identity(x)", "Cast<to = 7>(v)", "turns float32 2 into int64 2"),
    ],
)
def test_a_loop_that_cannot_end_is_refused(limits, start, step, cause):
    text = f"""(bool go, float[2] x) => (y) <int64[1] size = {{1048576}}> {{
        large = ConstantOfShape(size)  s = {start}
        y = Loop({limits}, s) <body = b (i, c, v) => (c, w) {{ w = {step} }}> }}"""
    with pytest.raises(opsweep.InputError, match=cause):
        run(text, np.True_, X)


def test_a_scan_output_must_keep_its_shape():
    text = """(int64 n, float[2] x) => (y, all) { y, all = Loop(n, "", x)
        <body = b (i, c, v) => (c, w, v) { w = Concat<axis = 0>(v, x) }> }"""
    with pytest.raises(opsweep.InputError, match="cannot stack float32 4 on float32 2"):
        run(text, np.int64(2), X)


def test_a_nested_body_reads_every_graph_around_it():
    text = """(int64 n, float[2] x) => (y) <int64 one = {1}> { late = Neg(x)
        y = Loop(n, "", x) <body = b (i, c, v) => (c, w) { first = Less(i, one)
            w = If(first) <then_branch = t () => (p) { p = Mul(v, late) },
                           else_branch = e () => (q) { q = Add(v, x) }> }> }"""
    assert run(text, np.int64(3), X) == [(X * -X + 2 * X).tolist()]


def test_a_scan_takes_its_axes_and_directions():
    text = """(float[2] s, float[2, 3] x) => (y, all) { y, all = Scan(s, x)
        <num_scan_inputs = 1, scan_input_axes = [-1], scan_input_directions = [1],
         scan_output_axes = [1], scan_output_directions = [1],
         body = b (sum, column) => (next, next) { next = Add(sum, column) }> }"""
    x = np.float32([[1, 2, 4], [8, 16, 32]])
    assert run(text, X * 0, x) == [[7, 56], [[7, 6, 4], [56, 48, 32]]]


def test_a_scan_of_opset_8_stops_at_each_samples_length():
    text = """(int64[2] n, float[2] s, float[2, 3] x) => (y, all) { y, all = Scan(n, s, x)
        <num_scan_inputs = 1, directions = [1],
         body = b (sum, item) => (next, item) { next = Add(sum, item) }> }"""
    x = np.float32([[1, 2, 4], [8, 16, 32]])
    assert run(text, np.int64([3, 2]), X * 0, x, opset=8) == [[7, 24], [[4, 2, 1], [16, 8, 0]]]


def test_a_sequence_holds_tensors_that_differ_in_shape():
    text = """(seq(float[N]) s, float[2] x, int64 at) => (more, fewer, joined, sizes) {
        more = SequenceInsert(s, x, at)  fewer = SequenceErase(more)
        joined = ConcatFromSequence<axis = 0>(more)
        sizes = SequenceMap(more) <body = b (item) => (size) { size = Size(item) }> }"""
    items = [np.float32([5]), np.float32([6, 7, 8])]
    assert run(text, items, X, np.int64(-1)) == [
        [[5], [1, 2], [6, 7, 8]],
        [[5], [1, 2]],
        [5, 1, 2, 6, 7, 8],
        [1, 2, 3],
    ]
    assert run(text, [], X, np.int64(0)) == [[[1, 2]], [], [1, 2], [2]]
    with pytest.raises(opsweep.InputError, match="position 3 is outside a sequence of 2"):
        run(text, items, X, np.int64(3))


def test_a_split_leaves_a_shorter_last_part():
    text = "(float[5] x, int32 n) => (s) { s = SplitToSequence(x, n) }"
    assert run(text, np.arange(5, dtype=np.float32), np.int32(2)) == [[[0, 1], [2, 3], [4]]]


def test_an_optional_is_none_when_it_holds_nothing():
    text = """(optional(seq(float[2])) o) => (same, has) {
        same = Identity(o)  has = OptionalHasElement(same) }"""
    assert run(text, None) == [None, False]
    assert run(text, [X]) == [[[1, 2]], True]
    with pytest.raises(opsweep.InputError, match="holds nothing"):
        run("(optional(float[2]) o) => (y) { y = OptionalGetElement(o) }", None)


def test_a_lone_node_takes_lists_and_none():
    assert backend.run_node(helper.make_node("SequenceLength", ["s"], ["n"]), [[X, X]])[0] == 2
    assert not backend.run_node(helper.make_node("OptionalHasElement", ["o"], ["b"]), [None])[0]


@pytest.mark.parametrize(
    ("declared", "given", "node", "cause"),
    [
        ("float[2]", None, "Identity", "not an optional"),
        ("seq(float[2])", X, "Identity", "must be a list of arrays"),
        ("seq(float[2])", [X.astype(np.int8)], "Identity", "holds float32, not int8"),
        ("seq(float[2])", [X], "Relu", "must be a tensor"),
        ("float[2]", X, "SequenceLength", "must be a sequence"),
        ("optional(float[2])", X, "Relu", "cannot be an optional"),
    ],
)
def test_a_value_of_the_wrong_kind_is_named(declared, given, node, cause):
    with pytest.raises(opsweep.InputError, match=cause):
        run(f"({declared} x) => (y) {{ y = {node}(x) }}", given)


def test_compatibility_looks_into_subgraphs():
    text = """(bool c, float[2] x) => (y) {{ y = If(c) <then_branch = t () => (p) {{ p = {}(x) }},
        else_branch = e () => (q) {{ q = Abs(x) }}> }}"""
    assert backend.is_compatible(model_of(text.format("Neg")))
    assert not backend.is_compatible(model_of(text.format("acme.Secret")))


def test_subgraphs_may_not_nest_without_end():
    body = "p = Neg(x)"
    for _ in range(17):
        body = f"p = If(c) <then_branch = t () => (p) {{ {body} }}, else_branch = e () => (x) {{}}>"
    with pytest.raises(opsweep.InputError, match="nest more than 16 deep"):
        run(f"(bool c, float[2] x) => (p) {{ {body} }}", np.True_, X)


class Backend(opsweep.Device):
    """Runs the exported model, after planting a bug in it."""

    takes = ("low_bit", "optionals", "sequences", "open_sizes", "new_opsets")

    def __init__(self, bug=""):
        self.bug = bug

    def run(self, case):
        model = onnx.load_from_string(case.model)
        for node in model.graph.node:
            if node.op_type == case.op and self.bug:
                BUGS[self.bug](node)
        return opsweep.Outcome(backend.run_model(model, case.inputs))


def without_attribute(name):
    def plant(node):
        kept = [attribute for attribute in node.attribute if attribute.name != name]
        node.ClearField("attribute")
        node.attribute.extend(kept)

    return plant


def swap_branches(node):
    first, second = node.attribute
    first.name, second.name = second.name, first.name


def ignore_condition(node):
    if node.input[0]:
        node.input[1] = ""


def ignore_position(node):
    del node.input[2:]


BUGS = {
    "If": swap_branches,
    "Loop": ignore_condition,
    "Scan": without_attribute("scan_output_directions"),
    "SequenceInsert": ignore_position,
}


def test_the_exported_cases_mean_what_the_reference_computes(tmp_path):
    run = opsweep.sweep("onnx", ops=ROWS, device=Backend, out=tmp_path, jobs=1)
    assert {result["verdict"] for result in run.results} == {"pass"}
    assert {result["comparison"] for result in run.results} == {"exact"}
    assert {result["op"] for result in run.results} == set(ROWS.split(","))


@pytest.mark.parametrize("op", BUGS)
def test_a_planted_bug_fails(op, tmp_path):
    run = opsweep.sweep("onnx", ops=op, device=Backend, settings={"bug": op}, out=tmp_path, jobs=1)
    assert any(result["reason"] == "mismatch" for result in run.results)


def test_released_cases_keep_their_bytes(tmp_path):
    released = json.loads((FIXTURES / "control-flow-digests-1.json").read_text())
    digests = {}
    for op in {case.split("/")[0] for case in released}:
        own = [case for case in released if case.split("/")[0] == op]
        opsets = {int(opset) for case in own for opset in re.findall(r"opset=(\d+)", case)}
        opsets.add(opsweep.cases("onnx", ops=op)[0].params["opset"])
        grid = {"type": sorted({case.split("/")[1] for case in own}), "opset": sorted(opsets)}
        run = opsweep.sweep("onnx", ops=op, grid=grid, out=tmp_path / op, jobs=1)
        digests |= {result["id"]: result["digest"] for result in run.results}
    assert {case: digests[case] for case in released} == released


def test_exported_vectors_of_these_cases_verify(cli, tmp_path):
    out = tmp_path / "vectors"
    cli("vectors", "export", "--target", "onnx", "--ops", "Loop,SequenceMap,Optional", "--out", out)
    for name in (out / "cases.txt").read_text().split():
        for path in (out / name).glob("test_data_set_0/output_*.pb"):
            path.rename(out / name / path.name.replace("output", "actual"))
        (out / name / "result.json").write_text('{"placed": "native"}')
    assert "passed" in cli("vectors", "verify", out, "--out", tmp_path / "run").stdout


def test_released_vectors_with_a_sequence_and_no_outputs_still_verify(cli, tmp_path):
    folder = shutil.copytree(FIXTURES / "vectors-sequence-1", tmp_path / "vectors")
    name = (folder / "cases.txt").read_text().strip()
    (folder / name / "result.json").write_text('{"placed": "native"}')
    cli("vectors", "verify", folder, "--out", tmp_path / "run", status=1)  # it compared nothing
    result = json.loads((tmp_path / "run/results.jsonl").read_text())
    assert (result["placed"], result["reason"]) == ("native", "placement_only")


@pytest.mark.long
def test_onnx_runtime_agrees(tmp_path):
    run = opsweep.sweep("onnx", ops=ROWS, device="onnxruntime", out=tmp_path)
    assert [result["id"] for result in run.results if result["reason"] == "mismatch"] == []
    assert run.counts["pass"] > 500


@pytest.mark.parametrize("device", ["npu", "bpu"])
def test_a_models_host_runs_them_as_fallbacks(target_file, tmp_path, device):
    rows = "".join(f"[op.{op}.cpu]\n" for op in ROWS.split(","))
    head = (
        'format = 1\nname = "chip"\ncolumns = ["chip", "cpu"]\nbackend = "chip"\nfallback = "cpu"'
    )
    path = target_file(f"{head}\nopsets = [18]\n{rows}")
    run = opsweep.sweep(path, device=device, out=tmp_path / "run", jobs=1)
    assert {result["verdict"] for result in run.results if result["reason"] != "weak"} == {
        "fallback"
    }
    assert {result["op"] for result in run.results} == set(ROWS.split(","))
