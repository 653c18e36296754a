"""Operators that a target file defines by an ONNX function."""

import json
import runpy
import shutil
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import onnx
import onnx.reference
import onnxruntime
import pytest

import opsweep

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "examples/own_operator"
CHIP = f"python:{EXAMPLE / 'chip.py'}:Chip"
TOP = 'columns = ["chip"]\nbackend = "chip"\nopsets = [18]\n'
HEADER = '<domain: "acme", opset_import: ["" : 18]>\n'
SCALE = (
    HEADER
    + """Scale <factor: float = 2.0> (x) => (y) {
  c = Constant <value_float: float = @factor> ()
  f = CastLike (c, x)
  y = Mul (x, f)
}
"""
)
MODEL = '<ir_version: 10, opset_import: ["" : 18, "acme" : 1]>\n'


def row(function, more="", key="Scale", column="chip"):
    return f"[op.{key}]\nfunction = '''{function}'''\n{more}\n[op.{key}.{column}]\n"


def base_case(target, **grid):
    grid = {"type": "float32", **grid}
    (case,) = opsweep.cases(target, grid={name: [value] for name, value in grid.items()})
    return case


def on_onnx_runtime(case):
    onnx.checker.check_model(onnx.load_from_string(case.model), full_check=True)
    return onnxruntime.InferenceSession(case.model).run(None, case.inputs)


def test_the_example_passes_and_its_limit_is_found(tmp_path):
    run = opsweep.sweep(EXAMPLE / "chip.toml", device=CHIP, out=tmp_path, jobs=2)
    assert not run.failed
    assert run.counts["pass"] > 80
    widths = {
        each["params"]["width"]: each["documented"]
        for each in run.results
        if each["rule"] == "row_buffer"
    }
    assert widths[4096] == "native"
    assert widths[4097] == "unsupported"


def test_a_device_gets_one_node_and_its_function():
    (case,) = opsweep.cases(EXAMPLE / "chip.toml", ops="AddRmsNorm", grid={"epsilon": [0.25]})
    model = onnx.load_from_string(case.model)
    (node,) = model.graph.node
    assert (node.domain, node.op_type, node.attribute[0].f) == ("acme", "AddRmsNorm", 0.25)
    assert b"#" not in node.name.encode()
    (gain,) = map(onnx.numpy_helper.to_array, model.graph.initializer)
    assert 0.5 <= gain.min() < gain.max() <= 1.5
    assert case.mismatch(on_onnx_runtime(case)) is None


RICH = r"""
# Every form that the syntax has.
<domain: "acme", opset_import: ["" : 18, "acme.inner" : 1], doc_string: "a \"quoted\" word">
Rich <axes: ints = [-1], word: string = "constant", unset, t: tensor = float[2] {1, -2.5e-1}>
  (float[N, "a b", ?] x, "second input") => (y) <float[] typed>
{
  [first] typed = acme.inner.Twice:fast <gain = 2.0> (x)   # an overload
  ["a name"] axes = Constant <value_ints: ints = @axes> ()
  most = ReduceMax (typed, axes) <keepdims = 1>
  low = Constant <value = float {-inf}> ()
  pair = Constant <value: tensor = @t> ()
  half = Constant <value = float16[1] named = {15360}> ()
  pads = Constant <value = int64[6] {0, 0, 0, 0, 0, 0}> ()
  clipped = Clip (most, , "")
  padded = Pad <mode: string = @word> (clipped, pads)
  y = Sum (padded, "second input",)
}
<domain: "acme.inner", overload: "fast", opset_import: ["" : 18]>
Twice <gain> (x) => (y) { g = Constant <value_float: float = @gain> () y = Mul (x, g) }
"""


def test_the_text_is_read_as_onnx_reads_it(target_file):
    text = (
        MODEL + "g (float[2] a, seq(float[]) s) => (map(int64, float) b) <int64 n = {1}> {}" + RICH
    )
    inputs = 'inputs = { x = [2, 3, 4], "second input" = [2, 3, 1] }'
    case = base_case(target_file(TOP + row(text, inputs, "Rich")))
    ours = onnx.load_from_string(case.model).functions
    assert list(ours) == list(onnx.parser.parse_model(text).functions)
    x, second = case.inputs.values()
    np.testing.assert_array_equal(case.expected[0], (2 * x).max(-1, keepdims=True) + second)


def test_what_onnx_prints_is_read(target_file):
    """The standard's own function bodies, as a wide sample of the printer's output."""
    for name in ["Softplus", "Mish", "Softsign", "MeanVarianceNormalization"]:
        function = onnx.defs.get_schema(name, 18).function_body
        function.domain = "acme"
        more = "attributes.axes = [[0, 2, 3]]" if function.attribute else ""
        case = base_case(target_file(TOP + row(onnx.printer.to_text(function), more, name)))
        node = onnx.helper.make_node(name, ["x"], ["y"])
        wanted = onnx.reference.ReferenceEvaluator(node).run(None, case.inputs)
        assert case.mismatch([wanted[0].astype(np.float32)]) is None


GROUPED = (
    HEADER
    + """Grouped <groups> (x, axes, bias) => (y) {
  g = Constant <value_int: int = @groups> ()
  zero = Constant <value_ints = [0]> ()
  rest = Constant <value_ints = [-1]> ()
  rows = Shape <end = 1> (x)
  count = Unsqueeze (g, zero)
  shape = Concat <axis = 0> (rows, count, rest)
  split = Reshape (x, shape)
  most = ReduceMax <keepdims = 0> (split, axes)
  y = Gemm <transB = 1> (most, most, bias)
}"""
)
GROUPED_ROW = """
inputs.x = ["rows", "groups * size"]
inputs.axes = { type = "int64", values = [2] }
inputs.bias = { shape = ["rows"], optional = true, constant = [false, true] }
attributes.groups = [2, 3]
dimensions.size = { values = [5, 2], max = 100 }
"""


def test_shapes_may_be_computed_and_rules_name_their_dimensions(target_file):
    rules = 'size = "size <= 12"\ngroups = "groups <= 6"\ntypes = ["float32"]'
    cases = opsweep.cases(target_file(TOP + row(GROUPED, GROUPED_ROW, "Grouped") + rules))
    for name, limit in [("size", 12), ("groups", 6)]:
        sides = {(case.params[name], case.documented) for case in cases if case.rule == name}
        assert sides >= {(limit, "native"), (limit + 1, "unsupported")}
    for part in ["bias.present=0", "bias.constant=1", "groups=3"]:
        case = next(case for case in cases if case.id == f"Grouped/float32/{part}/random")
        assert case.mismatch(on_onnx_runtime(case)) is None


def test_targets_may_define_one_name_differently_and_be_edited(tmp_path):
    path = tmp_path / "chip.toml"
    cases = {}
    for factor in [2, 3]:
        path.write_text(TOP + row(SCALE.replace("2.0", f"{factor}.0")))
        cases[factor] = base_case(path)
    for factor, case in cases.items():
        np.testing.assert_array_equal(case.expected[0], case.inputs["x"] * factor)


class Doubler(opsweep.Device):
    """Wrong from the ninth element of a row on."""

    def run(self, case):
        y = case.inputs["x"] * 2
        y[..., 8:] = 0
        return opsweep.Outcome([y], "native")


DOUBLER = f"python:{__file__}:Doubler"


@pytest.fixture(params=["scale.onnxtxt", "scale.onnx"])
def stored(request, tmp_path):
    """A target that extends one in another folder, which names a text file or a model."""
    folder = tmp_path / "lists"
    (folder / "base").mkdir(parents=True)

    def write(text):
        path = folder / "base" / request.param
        if path.suffix == ".onnx":
            graph = "g (float[2] x) => (float[2] y) { y = acme.Scale (x) }\n"
            onnx.save(onnx.parser.parse_model(MODEL + graph + text), path)
        else:
            path.write_text("\ufeff" + text, newline="\r\n")

    write(SCALE)
    entry = f'[op.Scale]\nfunction_file = "{request.param}"\ntypes = ["float32"]\nchip = {{}}\n'
    (folder / "base/base.toml").write_text(TOP + entry)
    (folder / "chip.toml").write_text('extends = "base/base.toml"\nop.Scale.inputs.x = ["n"]')
    return folder / "chip.toml", write


def test_a_run_replays_and_shrinks_without_its_files(cli, stored, tmp_path):
    target, _ = stored
    run = tmp_path / "run"
    arguments = ["--device", DOUBLER, "--grid", "n=65", "--out", run]
    cli("run", "--target", "chip.toml", *arguments, status=1, cwd=target.parent)
    shutil.rmtree(target.parent)
    shrunk = cli("replay", run, "Scale/float32/n=65/random", "--shrink", status=1, cwd="/")
    assert "n=9" in shrunk.stdout


def test_the_digest_covers_the_function_and_not_its_layout(cli, stored, tmp_path):
    target, write = stored
    digests = []
    for number, text in enumerate([SCALE, "# A note\n" + SCALE, SCALE.replace("2.0", "3.0")]):
        write(text)
        run = opsweep.sweep(target, grid={"n": [3]}, out=tmp_path / str(number), jobs=1)
        digests.append(run.summary["provenance"]["digest"])
    assert digests[0] == digests[1] != digests[2]
    with pytest.raises(opsweep.InputError, match="target"):
        opsweep.sweep(target, grid={"n": [3]}, out=tmp_path / "0", resume=True)


def test_a_baseline_knows_the_cases(stored, tmp_path):
    target, _ = stored
    arguments = {"device": DOUBLER, "grid": {"n": [3, 20]}, "jobs": 1}
    first = opsweep.sweep(target, out=tmp_path / "first", **arguments)
    second = opsweep.sweep(target, out=tmp_path / "second", baseline=first, **arguments)
    assert first.failed
    assert (second.failed, second.counts["fail"]) == (False, 1)


def test_vectors_are_verified_without_the_files(cli, stored, tmp_path):
    target, _ = stored
    out = tmp_path / "vectors"
    cli("vectors", "export", "--target", target, "--grid", "n=3,20", "--out", out)
    shutil.rmtree(target.parent)
    assert all("acme.Scale#" not in path.read_text() for path in out.glob("*/case.json"))
    runpy.run_path(str(ROOT / "examples/run_vectors.py"))["main"](out)
    cli("vectors", "verify", out, "--out", tmp_path / "verified")
    assert opsweep.Run(tmp_path / "verified").counts["pass"] == 2


def test_a_fresh_worker_gets_the_function(tmp_path):
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        run = opsweep.sweep(
            EXAMPLE / "chip.toml", filter="*/float16/base/*", executor=pool, out=tmp_path
        )
    assert run.counts["pass"] == 2


RMS_13 = """<domain: "acme", opset_import: ["" : 13]>
Rms (x) => (y) { s = Mul (x, x) m = ReduceMean <axes = [-1]> (s) r = Sqrt (m) y = Div (x, r) }"""


@pytest.mark.parametrize("codes", ["int8", "int16"])
def test_a_quantised_case_is_the_function_between_conversions(target_file, codes):
    """16-bit codes raise the model's opset past one that changed ReduceMean."""
    target = target_file('extends = "x5"\n' + row(RMS_13, key="Rms", column="bpu"))
    (case,) = opsweep.cases(target, ops="Rms", grid={"type": [codes]})
    nodes = onnx.load_from_string(case.model).graph.node
    assert [node.op_type for node in nodes] == ["DequantizeLinear", "Rms", "QuantizeLinear"]
    (y,) = on_onnx_runtime(case)
    assert case.mismatch([y]) is None
    assert case.mismatch([y // 2]) is not None


def test_the_npu_runs_the_parts_and_the_bpu_leaves_the_node_to_its_host(target_file, tmp_path):
    function = (EXAMPLE / "add_rms_norm.onnxtxt").read_text()
    shapes = 'inputs = { x = [9, "n"], residual = [9, "n"], gain = ["n"] }'
    for base, column, types, placed in [
        ("snpe-dsp", "dsp", ["uint8", "float32"], "native"),
        ("snpe-gpu-fp16", "gpu", ["float16"], "native"),
        ("x5", "cpu", ["int8", "float32"], "fallback"),
    ]:
        target = target_file(f'extends = "{base}"\n' + row(function, shapes, "Norm", column))
        grid = {"type": types, "n": [40]}
        run = opsweep.sweep(target, ops="Norm", grid=grid, out=tmp_path / base, jobs=1)
        assert not run.failed
        assert [each["placed"] for each in run.results] == [placed] * len(types)


def network(width, functions=""):
    return onnx.parser.parse_model(
        MODEL
        + f"""g (float[1, 3, {width}] x, float[{width}] gain) => (float[1, 3, {width}] z) {{
          y, sum = acme.AddRmsNorm (x, x, gain)
          z = acme.QuickGelu <alpha = 1.0> (y)
        }}"""
        + functions
    )


def test_check_judges_the_node_whole(cli, tmp_path):
    for width, placement in [(4096, "native"), (4097, "unsupported")]:
        nodes = opsweep.check(network(width), EXAMPLE / "chip.toml")["nodes"]
        assert [node["op"] for node in nodes] == ["acme.AddRmsNorm", "acme.QuickGelu"]
        assert [node["predicted"] for node in nodes] == [placement, "native"]
    unknown = opsweep.check(network(8), "onnx")["nodes"][0]
    assert unknown["reason"] == "opsweep does not know the operator acme.AddRmsNorm"
    onnx.save(network(8, (EXAMPLE / "add_rms_norm.onnxtxt").read_text()), tmp_path / "m.onnx")
    both = cli("check", tmp_path / "m.onnx", "--target", f"onnx,{EXAMPLE / 'chip.toml'}", "--json")
    assert [len(each["nodes"]) for each in json.loads(both.stdout)] == [2, 2]


def test_simulate_runs_the_function():
    random = np.random.default_rng(0)
    x, gain = (random.normal(size=shape).astype(np.float32) for shape in [(1, 3, 512), 512])
    result = opsweep.simulate(
        network(512), EXAMPLE / "chip.toml", inputs={"x": x, "gain": gain}, device="npu"
    )
    y = 2 * x * gain / np.sqrt((4 * x * x).mean(-1, keepdims=True) + 1e-5)
    np.testing.assert_allclose(result["outputs"][0]["values"], y / (1 + np.exp(-y)), atol=1e-5)
    assert result["mismatches"] == []
    assert [node["placed"] for node in result["nodes"]] == ["native", "native"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("Mul (x, f)", "Mul (x f)", "f.txt:5:14: expected ',' or ')', not 'f'"),
        ("Mul (x, f)", "Mul (x, 2)", "f.txt:5:15: expected a name (a number needs a Constant"),
        ("Mul", "Mull", "f.txt:5:3: unknown operator 'Mull'; did you mean 'Mul'"),
        ("(x, f)", "(x, g)", "f.txt:5:3: 'g' is not defined"),
        ("@factor", "@facter", "f.txt:3:3: the function has no attribute 'facter'; did you"),
        ("y = Mul", "z = Mul", "f.txt:1:1: no node gives the output 'y'"),
        ("y = Mul", "f = Mul", "f.txt:5:3: 'f' is defined twice"),
        ("\n}", "", "f.txt:6:1: expected a node or '}', but the text ends"),
        ('domain: "acme", ', "", "f.txt:1:1: the function 'Scale' needs a domain"),
        ('"acme"', '"caffe"', "the domain 'caffe' is opsweep's"),
        (', opset_import: ["" : 18]', "", "the function names no ONNX opset"),
        ("float = 2.0", "int = 2.5", "f.txt:2:22: expected a value of kind int, not float"),
        ("2.0", "1e99", "f.txt:2:24: 1e99 is out of range"),
        ("CastLike (c, x)", "RandomNormalLike (x)", "its results are random"),
        ("Mul (x, f)", "acme.Scale (x)", "chip.toml:5: functions call themselves"),
        ("Mul", "MatMul", "chip.toml:4: acme.Scale does not take x as float32 2x3x4x5"),
        ("(x) =>", "(" + "seq(" * 99, "nest more than 24 deep"),
        (SCALE, "# Nothing\n", "chip.toml:5: it holds no function"),
        (SCALE, "\x08\x07\x12", "f.txt: neither UTF-8 text nor a whole ONNX model"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_function_is_refused_with_its_place(cli, target_file, tmp_path, old, new, message):
    (tmp_path / "f.txt").write_text(SCALE.replace(old, new))
    target = target_file(TOP + '[op.Scale]\nfunction_file = "f.txt"\n')
    assert message in cli("targets", target, status=2).stderr


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('inputs.z = ["n"]', ":5: acme.Scale has no input 'z' (it has x)"),
        ('inputs.x = "n"', ":5: a shape is a list"),
        ('inputs.x = ["n", "..."]', ':5: "..." may only begin a shape'),
        ('inputs.x = ["n / 8"]', "is 0.5, not a whole number"),
        ('inputs.x = ["type"]', "'type' already has a meaning"),
        ("inputs.x = [0]", ":5: 'x' is 0, outside 1 to"),
        ("inputs.x = { range = [2, 1] }", ":5: 'range' is the least and the greatest"),
        ("inputs.x = { shape = [3], values = [1] }", "'x' has 1 values, and its shape 3"),
        ("dimensions.n = 3", ":5: no shape has the dimension 'n'"),
        ("attributes.gain = 3", ":5: acme.Scale has no attribute 'gain' (it has factor)"),
        ('attributes.factor = ["big"]', ":5: 'factor' must hold numbers"),
        ("attributes.factor = []", ":5: 'factor' needs from 1 to"),
        ('types = ["bool"]', ":5: acme.Scale does not take x as bool"),
        ('operator = "Other"', "no function is named 'Other'; set 'operator' to one of acme.Scale"),
        ('function_file = "f.txt"', ":5: a row has 'function' or 'function_file'"),
    ],
)
def test_a_bad_row_is_refused_with_its_line(cli, target_file, line, message):
    target = target_file(f"{TOP}[op.Scale]\n{line}\nfunction = '''{SCALE}'''\n")
    assert message in cli("targets", target, status=2).stderr
