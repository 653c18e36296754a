"""A grossly wrong device passes no case, and one that merely rounds at every step fails none."""

import numpy as np
import onnx
import pytest

import opsweep
import opsweep.backend

SPOILINGS = {
    "zeroed": np.zeros_like,
    "negated": np.negative,
    "doubled": lambda y: y + y,
    "shifted": lambda y: np.roll(y, 1),
    "true": np.ones_like,
}


class Spoiled(opsweep.Device):
    def __init__(self, how):
        self.spoil = SPOILINGS[how]

    def run(self, case):
        outputs = opsweep.backend.prepare(onnx.load_from_string(case.model)).run(case.inputs)
        return opsweep.Outcome([self.spoil(np.asarray(y)) for y in outputs])


class Narrow(opsweep.Device):
    """Rounds each step to the tensors' type, or to `accumulator`, in `lanes` running sums."""

    def __init__(self, lanes="1", accumulator=None):
        self.lanes, self.accumulator = int(lanes), accumulator

    def total(self, terms):
        """Over the last axis."""
        sums = [np.cumsum(terms[..., i :: self.lanes], -1)[..., -1] for i in range(self.lanes)]
        return np.cumsum(np.stack(sums, -1), -1)[..., -1:]

    def run(self, case):
        x, *others = case.inputs.values()
        stored = x.dtype
        x, *others = (each.astype(self.accumulator or stored) for each in (x, *others))
        if case.op == "Softmax":
            powers = np.exp(x - x.max(-1, keepdims=True))
            y = powers / self.total(powers)
        elif case.op == "LayerNormalization":
            share = np.array(1 / x.shape[-1], x.dtype)
            centred = x - self.total(x) * share
            y = centred / np.sqrt(self.total(centred * centred) * share) * others[0] + others[1]
        elif not others:
            y = self.total(x)
        else:
            y = self.total(x[..., :, None, :] * others[0].swapaxes(-1, -2)[..., None, :, :])[..., 0]
        return opsweep.Outcome([y.astype(stored)])


HALVES = ["float16", "bfloat16"]
ROWS = {"d0": [1], "d1": [3], "d2": [3]}
LONG = {
    "MatMul": {"type": HALVES, "k": [1030, 8192], "batch_axes": [0]},
    "ReduceSum": {"type": HALVES, **ROWS, "d3": [8192], "axes": [8]},
    "LayerNormalization": {"type": HALVES, **ROWS, "d3": [768], "constant_parameters": [0]},
    "Softmax": {"type": HALVES, **ROWS, "d3": [1000]},
    "GRU": {"type": HALVES, "steps": [40], "input_size": [256], "hidden_size": [33]},
    "LSTM": {"type": HALVES, "steps": [40], "input_size": [256], "hidden_size": [33]},
}


def outcomes(folder, target="onnx", **options):
    run = opsweep.sweep(target, out=folder, level="nightly", jobs=1, **options)
    return {(result["verdict"], result["reason"]) for result in run.results}


@pytest.mark.parametrize("how", ["zeroed", "negated", "doubled", "shifted"])
@pytest.mark.parametrize("op", LONG)
def test_a_spoiled_result_of_long_narrow_sums_fails(tmp_path, op, how):
    found = outcomes(tmp_path, ops=op, grid=LONG[op], device=Spoiled, settings={"how": how})
    assert found == {("fail", "mismatch")}


@pytest.mark.parametrize("lanes", [1, 8])
@pytest.mark.parametrize("op", ["MatMul", "ReduceSum", "LayerNormalization", "Softmax"])
def test_a_narrow_accumulator_passes(tmp_path, op, lanes):
    grid = {**LONG[op], "data": ["random", "contrast"]}
    found = outcomes(tmp_path, ops=op, grid=grid, device=Narrow, settings={"lanes": lanes})
    assert found == {("pass", "placement_unknown")}


@pytest.mark.parametrize(
    ("target", "accumulator", "verdict"),
    [
        ("snpe-gpu-hybrid", "float16", "fail"),
        ("snpe-gpu-hybrid", "float32", "pass"),
        ("snpe-gpu-fp16", "float16", "pass"),
    ],
)
def test_a_stated_precision_binds_every_device(tmp_path, target, accumulator, verdict):
    found = outcomes(
        tmp_path,
        target,
        ops="Reduce.Sum",
        grid={"type": ["float16"], **ROWS, "d3": [64], "axes": [8]},
        device=Narrow,
        settings={"accumulator": accumulator},
    )
    assert {each[0] for each in found} == {verdict}


@pytest.mark.parametrize("how", ["zeroed", "true"])
def test_a_constant_answer_passes_nothing(tmp_path, how):
    ops = ["Equal", "Greater", "LessOrEqual", "And", "Or", "IsNaN"]
    run = opsweep.sweep("onnx", ops=ops, device=Spoiled, settings={"how": how}, out=tmp_path)
    assert run.counts["pass"] == 0
    assert run.counts["fail"] > 0.8 * len(run.results)


@pytest.mark.parametrize(
    ("op", "grid", "unnoticed"),
    [
        ("Relu", {"data": ["negative"]}, "zeroed"),
        ("IsNaN", {"data": ["random"]}, "zeroed"),
        ("ReduceMax", {"type": ["int8"], "d1": [500]}, "shifted by one element"),
        ("Softmax", {"type": ["bfloat16"], **ROWS, "d3": [9000]}, "zeroed"),
        # These results are the same on any data.
        ("LogSoftmax", {"d3": [1]}, None),
        ("ArgMax", {"d1": [1]}, None),
        ("Clip", {"bounds": ["equal"]}, None),
        ("Shape", {"rank": [1]}, None),
    ],
)
def test_a_case_is_weak_only_if_other_data_could_tell(tmp_path, op, grid, unnoticed):
    (result,) = opsweep.sweep("onnx", ops=op, grid=grid, out=tmp_path, jobs=1).results
    if unnoticed is None:
        assert result["verdict"] == "pass"
    else:
        assert (result["verdict"], result["reason"]) == ("skipped", "weak")
        assert result["comparison"] is None
        assert result["message"].endswith(unnoticed)


@pytest.mark.parametrize(
    ("target", "ops"),
    [
        ("onnx", "And,Bernoulli,Cast,Equal,HardSigmoid,IsInf,OneHot,RandomNormal,Unique"),
        ("x5", "GlobalMaxPool,Min,ReduceProd,Sign"),
        ("snpe-gpu-fp16", "L2Norm,Softmax"),
    ],
)
def test_only_a_few_random_results_are_ever_weak(tmp_path, target, ops):
    choice = {"ops": ops.split(",")}
    results = opsweep.sweep(target, device="reference", out=tmp_path, **choice).results
    weak = {r["id"]: r["params"]["data"] for r in results if r["reason"] == "weak"}
    for case in opsweep.cases(target, **choice):
        if weak.get(case.id) in ("random", "contrast"):
            assert sum(output.size for output in case.expected) <= 8, case.id
    assert any(result["params"]["data"] == "contrast" for result in results)


@pytest.mark.long
def test_a_limit_with_few_results_rests_on_a_case_that_can_fail(x5_run):
    weak = {result["id"] for result in x5_run.results if result["reason"] == "weak"}
    rules = [rule for rule in x5_run.summary["rules"]["list"] if rule["op"] == "GlobalMaxPool"]
    inside = {side["case"] for rule in rules for side in rule["sides"] if side["inside"]}
    assert "GlobalMaxPool/int8/d2=256/contrast" in inside
    assert inside & weak == set()


def test_a_replaced_case_is_still_there_for_its_id():
    released = "IsNaN/float32/base/random"
    assert released not in [case.id for case in opsweep.cases("onnx", ops="IsNaN")]
    assert [case.id for case in opsweep.cases("onnx", ops="IsNaN", filter=released)] == [released]
