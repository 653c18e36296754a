"""Patterns that a user writes in a target file."""

import shutil
from pathlib import Path

import onnx
import pytest

import opsweep

EXAMPLES = Path(__file__).parents[2] / "examples"
GRAPH = "g (float[2, 3] x) => (y) { t = Neg (x) y = Relu (t) }"


def cases_of(target, pattern):
    return opsweep.cases(target, ops="graphs", filter=f"graphs/pattern/{pattern}/*")


def operators_of(case):
    return [node.op_type for node in onnx.load_from_string(case.model).graph.node]


def test_the_example_passes_and_replays_without_its_files(cli, tmp_path):
    folder = shutil.copytree(EXAMPLES / "own_pattern", tmp_path / "chip")
    pattern = "graphs/pattern/scaled_residual/*"
    run = opsweep.sweep(folder / "chip.toml", ops="graphs", filter=pattern, out=tmp_path / "run")
    assert not run.failed
    assert len(run.results) > 10
    shutil.rmtree(folder)
    cli("replay", tmp_path / "run", run.results[-1]["id"])


def test_each_choice_has_a_case_at_smoke():
    cases = cases_of(EXAMPLES / "own_pattern/chip.toml", "gated_conv")
    by_knobs = {case.id.split("/")[4]: case for case in cases if case.dtype == "int8"}
    assert {"base", "channels=3", "kernel=1", "gate=Tanh", "opset=10"} <= set(by_knobs)
    assert "Clip" in operators_of(by_knobs["gate=relu6"])
    assert by_knobs["channels=17"].expected[0].shape == (1, 17, 4, 5)


def test_patterns_follow_extends_and_replace_or_remove_others(tmp_path, target_file):
    (tmp_path / "base").mkdir()
    (tmp_path / "base/graph.txt").write_text(GRAPH)
    (tmp_path / "base/base.toml").write_text(
        f'extends = "onnx"\npattern.kept.graph_file = "graph.txt"\npattern.gone.graph = "{GRAPH}"'
    )
    target = target_file(
        'extends = "base/base.toml"\npattern.gone = false\npattern.gelu = false\n'
        f'pattern.swish.graph = "{GRAPH}"'
    )
    first = {case.params["graph"]: case for case in reversed(cases_of(target, "*"))}
    assert not {"gone", "gelu"} & set(first)
    assert operators_of(first["kept"]) == operators_of(first["swish"]) == ["Neg", "Relu"]


def test_the_digest_covers_a_graphs_file(tmp_path, target_file):
    target = target_file('extends = "onnx"\npattern.mine.graph_file = "graph.txt"')
    digests = set()
    for op in ("Relu", "Abs"):
        (tmp_path / "graph.txt").write_text(GRAPH.replace("Relu", op))
        run = opsweep.sweep(target, ops="Neg", filter="*/float32/base/random", out=tmp_path / op)
        digests.add(run.summary["provenance"]["digest"])
    assert len(digests) == 2


def test_a_pattern_may_hold_an_operator_of_ones_own(target_file):
    graph = GRAPH.replace("Relu", "acme.QuickGelu")
    target = target_file(
        f'extends = "{EXAMPLES}/own_operator/chip.toml"\nop.Neg.chip = {{}}\n'
        f'pattern.mine.graph = "{graph}"'
    )
    base = cases_of(target, "mine")[0]
    assert (operators_of(base), base.documented) == (["Neg", "QuickGelu"], "native")


def test_a_pattern_that_the_list_lacks_must_be_refused(target_file):
    target = target_file(
        'columns = ["chip"]\nbackend = "chip"\nopsets = [13]\nop.Relu.chip = {}\n'
        f'pattern.mine.graph = "{GRAPH}"'
    )
    assert [case.documented for case in cases_of(target, "mine")] == ["unsupported"]


def test_values_are_drawn_from_their_ranges(target_file):
    target = target_file(
        'extends = "onnx"\n[pattern.mine]\nranges.x = [10, 11]\nranges.i = [2, 4]\n'
        'graph = "g (float[5, 9] x, int64[40] i) => (y) { y = Gather (x, i) }"'
    )
    inputs = cases_of(target, "mine")[0].inputs
    assert 10 <= inputs["x"].min() < inputs["x"].max() <= 11
    assert set(inputs["i"]) == {2, 3, 4}


def with_body(body, more="", constants=""):
    """The body is on line 5 of the file."""
    head = f"g (float[2, 3] x) => (y) {constants} {{"
    return f'[pattern.mine]\ngraph = """\n{head}\n{body}\n}}"""\n{more}'


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        (with_body("y = Relu (x"), 6, "expected ',' or ')'"),
        (with_body("y = Rellu (x)"), 5, "did you mean 'Relu'"),
        (with_body("y = Relu (z)"), 5, "'z' is not an input, a constant or the result"),
        (with_body("y = MatMul (x, x)"), 5, "MatMul"),
        (with_body("y = NonZero (x)"), 5, "a pattern cannot hold NonZero"),
        (with_body("t = Relu (x)"), 4, "the output 'y' must be a node's result"),
        (with_body("y = Add (x, k)", constants="<float[N] k>"), 4, "must be numbers from 1"),
        (with_body("y = $opp (x)", 'knobs.op = ["Relu"]'), 5, "did you mean 'op'"),
        (with_body("y = $op (x)", 'knobs.op = ["Relu", "Conv"]'), 5, "(with op=Conv)"),
        (with_body("y = $op (x)", 'knobs.op = [{ a = "$op" }]'), 5, "in a circle"),
        (with_body("y = $op (x)", 'knobs.op = ["Elu <alpha = 2>"]'), 7, "give it a name"),
        (with_body("y = $op (x)", 'knobs.op = ["Relu", "Relu"]'), 7, "lists 'Relu' twice"),
        (with_body("y = $op (x)", "knobs.op = []"), 7, "from 1 to 256 choices"),
        (with_body("y = Relu (x)", "knobs.size = [1]"), 7, "never names $size"),
        (with_body("y = Relu (x)", "knobs.opset = [1]"), 7, "already has a meaning"),
        (with_body("y = Elu <alpha = ${1 +}> (x)"), 5, "expected"),
        (with_body("y = Elu <alpha = ${1> (x)"), 5, "not closed"),
        (with_body("y = Relu (x)", "ranges.y = [0, 1]"), 7, "'y' is no input"),
        (with_body("y = Relu (x)", "ranges.x = [1, 0]"), 7, "the lower first"),
        (with_body("y = Relu (x)", 'types = ["float"]'), 7, "unknown type 'float'"),
        (with_body("y = Relu (x)", "knob.a = [1]"), 7, "did you mean 'knobs'"),
        (with_body(" ".join(f"t{i} = Neg (x)" for i in range(201))), 4, "at most 200"),
        (with_body("#" * 70_000), 2, "longer than 64 KiB"),
        ('[pattern.mine]\ngraph = "mine.onnxtxt"', 3, "a path goes in 'graph_file'"),
        ('[pattern.mine]\ngraph_file = "absent.onnxtxt"', 3, "absent.onnxtxt"),
        (f'[pattern."a/b"]\ngraph = "{GRAPH}"', 2, "letters, digits and underscores"),
        ("pattern.gelu = true", 2, "false to leave a built-in one out"),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_a_mistake_is_named_with_its_line(cli, target_file, text, line, cause):
    said = cli("targets", target_file(f'extends = "onnx"\n{text}'), status=2).stderr
    assert f"chip.toml:{line}:" in said
    assert cause in said


def test_leaving_out_an_unknown_pattern_is_a_mistake(target_file):
    with pytest.raises(opsweep.InputError, match=r"chip.toml:2: .* did you mean 'gelu'"):
        cases_of(target_file('extends = "onnx"\npattern.gelo = false'), "*")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (with_body("a = Tanh (x) y = $f (a)", 'knobs.f = ["Relu", "Log"]'), "with f=Log: .*ranges"),
        (with_body("a = Relu (x) y = Tanh (a)", 'types = ["float32", "int32"]'), "the type int32"),
        (with_body("a = Sin (x) y = Log (a)"), "has no case: .*domain"),
    ],
    ids=["choice", "type", "base"],
)
def test_nothing_that_a_user_lists_is_dropped_in_silence(target_file, text, words):
    with pytest.raises(opsweep.InputError, match=words):
        cases_of(target_file(f'extends = "onnx"\n{text}'), "mine")
