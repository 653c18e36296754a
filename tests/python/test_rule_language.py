"""Rules on scales, values and lists: cases lie where they claim to, and `check` obeys them."""

from pathlib import Path

import numpy as np
import onnx
import pytest
import tomllib
from onnx import numpy_helper
from tflite_models import one_operator

import opsweep
from opsweep.fixed import Encoding, Quantised

HEAD = """columns = ["npu", "cpu"]
backend = "npu"
fallback = "cpu"
opsets = [21]
"""
CODES = 'arithmetic = { profile = "nnapi", types = ["int8", "int16"] }\n'


@pytest.fixture
def chip(target_file):
    def write(op, rule, more="", operator=None):
        row = f'[op.{op}]\noperator = "{operator or op}"\ncpu = {{}}\nnpu.types = ["int8", "int16"]'
        return target_file(f'format = 2\n{HEAD}{CODES}{row}\nnpu.limit = "{rule}"\n{more}')

    return write


class Codes:
    """The quantised tensors of a case's node, as its ONNX model holds them."""

    def __init__(self, case):
        graph = onnx.load_from_string(case.model).graph
        self.constants = {each.name: numpy_helper.to_array(each) for each in graph.initializer}
        [node] = [each for each in graph.node if each.op_type == case.op]
        writers = {each.output[0]: each for each in graph.node}
        self.steps = [writers[name] for name in node.input if name in writers]
        self.steps += [each for each in graph.node if node.output[0] in each.input]

    def scale(self, i):
        return self.constants[self.steps[i].input[1]].max()

    def zero(self, i):
        return int(self.constants[self.steps[i].input[2]].max())

    def values(self, i):
        return self.constants[self.steps[i].input[0]].astype(np.int64)


def quantised_cases(target):
    rows = list(tomllib.loads(Path(target).read_text())["op"])
    cases = opsweep.cases(target, ops=rows, filter="*/int[18]*")
    return [case for case in cases if not case.placement_only]


def weight_sum(codes):
    weights = codes.values(1) - codes.zero(1)
    return np.abs(weights).reshape(len(weights), -1).sum(axis=1).max()


def bias_bits(codes):
    if len(codes.steps) < 4:
        return 0
    return max(int(max(value, ~value)).bit_length() for value in codes.values(2)) + 1


TENTH = np.float32(0.1)


@pytest.mark.parametrize(
    ("op", "rule", "measure", "inside", "outside"),
    [
        ("Conv", "weights.sum <= 1000", weight_sum, 1000, 1001),
        ("Conv", "bias.bits <= 24", bias_bits, 24, 25),
        ("Conv", "bias.bits <= 9", bias_bits, 9, 10),
        ("Conv", "weights.min >= -127", lambda codes: -codes.values(1).min(), 127, 128),
        ("Tanh", "input.zero_point <= 20", lambda codes: codes.zero(0), 20, 21),
        ("Tanh", "output.scale <= 0.1", lambda c: c.scale(-1), TENTH, np.nextafter(TENTH, 1)),
    ],
)
def test_cases_stand_on_both_sides_of_a_limit(chip, op, rule, measure, inside, outside):
    at_limit = set()
    for case in quantised_cases(chip(op, rule)):
        codes = Codes(case)
        operands = [step for step in codes.steps[1:] if step.op_type == "DequantizeLinear"]
        if any(step.input[0] not in codes.constants for step in operands):
            continue  # weights or a bias that are an input have no values to measure
        value = measure(codes)
        assert (case.documented == "native") == (value <= inside), case.id
        if case.rule == "limit":
            at_limit.add(value)
    assert at_limit == {inside, outside}


@pytest.mark.parametrize(
    ("op", "rule", "holds"),
    [
        ("Add", "a.scale == b.scale", lambda c: c.scale(0) == c.scale(1)),
        ("Relu", "output.symmetric", lambda c: c.zero(-1) == 0),
        ("Sigmoid", "output.scale == 1 / 255", lambda c: c.scale(-1) == np.float32(1 / 255)),
        ("Tanh", "power_of_two(input.scale)", lambda c: np.frexp(c.scale(0))[0] == 0.5),
        (
            "Mul",
            "same_encodings",
            lambda c: len({(c.scale(i), c.zero(i)) for i in range(3)}) == 1,
        ),
    ],
)
def test_cases_meet_and_break_a_rule_on_encodings(chip, op, rule, holds):
    outcomes = {(c.documented, bool(holds(Codes(c)))) for c in quantised_cases(chip(op, rule))}
    assert outcomes == {("native", True), ("fallback", False)}


def test_a_weight_sum_follows_channels_that_no_one_axis_holds(chip):
    grid = {"type": ["int8"], "groups": [2], "weights.sum": [300, 301]}
    for case in opsweep.cases(chip("ConvTranspose", "weights.sum <= 300"), grid=grid):
        codes = Codes(case)
        groups = np.split(np.abs(codes.values(1) - codes.zero(1)), 2)
        assert (
            max(group.sum(axis=(0, 2, 3)).max() for group in groups) == case.params["weights.sum"]
        )
        assert (case.documented == "native") == (case.params["weights.sum"] == 300)
    grid = {"type": ["int8"], "lower_rank_b": [1], "constant_b": [1], "b.sum": [100, 101]}
    cases = opsweep.cases(chip("MatMul", "b.sum <= 100"), grid=grid)
    assert [case.documented for case in cases] == ["native", "fallback"]


def shapes_at_limit(target):
    cases = [case for case in opsweep.cases(target, ops="Relu") if case.rule == "limit"]
    return [(case.documented, next(iter(case.inputs.values())).shape) for case in cases]


def test_a_bound_inside_all_is_swept_at_its_edge(chip):
    found = shapes_at_limit(chip("Relu", "all(2 <= size <= 77 for size in input.shape)"))
    assert {("native", 77), ("fallback", 78)} <= {(where, max(shape)) for where, shape in found}
    assert {("native", 2), ("fallback", 1)} <= {(where, min(shape)) for where, shape in found}


@pytest.mark.parametrize("rule", ["any(size == 7 for size in input.shape)", "7 in input.shape"])
def test_any_and_in_go_over_a_list(chip, rule):
    cases = quantised_cases(chip("Relu", rule))
    found = {(case.documented, 7 in next(iter(case.inputs.values())).shape) for case in cases}
    assert found == {("native", True), ("fallback", False)}


def test_cases_obey_fixed_encodings(chip):
    fixed = """encodings.int8.output = { scale = "1 / 256", zero_point = -128 }
    [encodings]
    int16.zero_point = 0
    """
    seen = set()
    for case in quantised_cases(chip("Sigmoid", "input.rank <= 4", fixed)):
        codes = Codes(case)
        if case.params.get("output_type", "same") == "same":
            seen.add(case.dtype)
            if case.dtype == "int8":
                assert (codes.scale(-1), codes.zero(-1)) == (1 / 256, -128), case.id
            else:
                assert (codes.zero(0), codes.zero(-1)) == (0, 0), case.id
    assert seen == {"int8", "int16"}


def test_only_a_case_outside_a_rule_departs_from_a_fixed_encoding(chip):
    target = chip("Tanh", "input.zero_point <= 3", "encodings.all.input.zero_point = -7")
    found = {(case.documented, Codes(case).zero(0)) for case in quantised_cases(target)}
    assert found == {("native", -7), ("fallback", 4)}


def fully_connected(weight, bias, output_scale):
    x = Quantised(np.zeros((1, 4), np.int8), Encoding(np.int8, 1.0, 0))
    w = Quantised(np.int8([[1, 0, 0, 0], [weight, -50, 0, 0]]), Encoding(np.int8, 1.0, 0))
    b = Quantised(np.int32([0, bias]), Encoding(np.int32, 1.0, 0))
    result = (Encoding(np.int8, output_scale, 0), (1, 2))
    return one_operator("FULLY_CONNECTED", [x, w, b], [result], "FullyConnectedOptions", (1, 2))


@pytest.mark.parametrize(
    ("weight", "bias", "scale", "complaint"),
    [
        (50, -128, 0.1, ""),
        (51, -128, 0.1, "weights.sum is 101"),
        (50, 128, 0.1, "bias.bits is 9"),
        (50, 0, 1.0, "output.scale is 1"),
    ],
)
def test_check_judges_a_models_own_numbers(cli, chip, tmp_path, weight, bias, scale, complaint):
    rule = "weights.sum <= 100 and bias.bits <= 8 and output.scale == 0.1"
    target = chip("FULLY_CONNECTED", rule, operator="nnapi.FULLY_CONNECTED")
    (tmp_path / "model.tflite").write_bytes(fully_connected(weight, bias, scale))
    report = cli("check", tmp_path / "model.tflite", "--target", target).stdout
    assert complaint in report
    assert ("but needs" in report) == bool(complaint)


def test_a_float_model_is_not_judged_by_scales_that_it_lacks(cli, chip, tmp_path):
    model = onnx.parser.parse_model(
        '<ir_version: 10, opset_import: ["": 21]> g (float[4] x) => (float[4] y) {y = Sigmoid(x)}'
    )
    onnx.save(model, tmp_path / "model.onnx")
    target = chip("Sigmoid", "output.scale == 1 / 256")
    assert "but needs" not in cli("check", tmp_path / "model.onnx", "--target", target).stdout


POOL = '[op.POOL]\noperator = "nnapi.MAX_POOL_2D"\ncpu = {}\nnpu.limit = "input.c <= 100"\n'


def axes_at_101(target, rule="limit"):
    cases = opsweep.cases(target, ops="POOL")
    cases = [c for c in cases if c.rule == rule and c.documented == "fallback"]
    return {(c.params["layout"], next(iter(c.inputs.values())).shape.index(101)) for c in cases}


def test_format_2_follows_the_layout(cli, target_file):
    target = target_file(f"format = 2\n{HEAD}{POOL}")
    assert axes_at_101(target) == {("NHWC", 3)}
    assert "warning" not in cli("targets", target).stderr
    target = target_file(f"format = 2\n{HEAD}{POOL}matches = \"attribute.layout == 'NCHW'\"")
    assert axes_at_101(target) == {("NCHW", 1)}


def test_each_file_keeps_its_own_format(cli, tmp_path):
    (tmp_path / "old.toml").write_text(HEAD + POOL + "matches = \"attribute.layout == 'NHWC'\"")
    new = tmp_path / "new.toml"
    new.write_text('format = 2\nextends = "old.toml"\nop.POOL.npu.newer = "input.c <= 100"')
    assert axes_at_101(new) == {("NHWC", 1)}
    assert axes_at_101(new, "newer") == {("NHWC", 3)}
    [warning] = cli("cases", "--target", new, "--ops", "POOL").stderr.splitlines()
    assert "old.toml:8: input.c" in warning
    assert "format = 2" in warning


@pytest.mark.parametrize(
    ("rule", "more", "cause"),
    [
        ("all(input.shape <= 3)", "", "for NAME in LIST"),
        ("all(x > 1 for y in input.shape)", "", "no feature 'x'"),
        ("all(all(all(a < b + c for a in [1]) for b in [1]) for c in [1])", "", "more than 2 deep"),
        ("1 in 3", "", "a list after 'in'"),
        ("last", "encodings.int9.zero_point = 0", "'int9' names none of the types"),
        ("last", "encodings.int8.outptu.scale = 1", "did you mean 'output'"),
        ("last", "encodings.int8.output.scale = 0", "a scale is a number"),
        ("last", "encodings.int8.output.zero_point = 128", "outside -128 to 127"),
        ("last", "encodings.int8.input.like = 'output'", "an operand before input"),
    ],
)
def test_bad_rules_and_encodings(cli, chip, rule, more, cause):
    assert cause in cli("targets", chip("Relu", rule, more), status=2).stderr
