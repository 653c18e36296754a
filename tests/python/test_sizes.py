"""Models with open sizes, and tensors with no elements."""

import json
from pathlib import Path

import numpy as np
import onnx
import pytest
from devices.stateful import Released, Stateful
from onnx.reference import ReferenceEvaluator

import opsweep

STATEFUL = f"python:{Path(__file__).parent / 'devices/stateful.py'}:Stateful"
OPS = "Add,Concat,Conv,Gather,MatMul,MaxPool,ReduceMax,ReduceMean,ReduceSum,Softmax,Transpose"


def sized(kind, ops=OPS):
    return [case for case in opsweep.cases("onnx", ops=f"{ops},{kind}") if kind in case.params]


def assert_as_onnx_computes(case):
    model = onnx.load_from_string(case.model)
    onnx.checker.check_model(model, full_check=True)
    for each in case.each_inference():
        assert each.mismatch(ReferenceEvaluator(model).run(None, each.inputs)) is None, case.id


def test_an_open_model_grows_and_shrinks_along_more_than_its_batch():
    cases = sized("open_sizes")
    assert {case.op for case in cases} == set(OPS.split(","))
    for case in cases:
        inferences = case.each_inference()
        assert len({each.model for each in inferences}) == 1
        sizes = [sum(array.size for array in each.inputs.values()) for each in inferences]
        assert min(np.diff(sizes)) < 0 < max(np.diff(sizes))
    conv = next(case for case in cases if case.op == "Conv")
    (x,) = onnx.load_from_string(conv.model).graph.input
    symbols = [axis.dim_param for axis in x.type.tensor_type.shape.dim]
    assert symbols == ["batch", "", "height", "width"]


def test_onnx_agrees_at_each_size():
    for case in sized("open_sizes", "Add,Concat,Gather,MatMul,ReduceSum,Transpose"):
        assert_as_onnx_computes(case)


def test_empty_cases_are_only_those_that_onnx_defines():
    cases = sized("empty_sizes")
    assert {case.op for case in cases} == set(OPS.split(","))
    assert all(any(array.size == 0 for array in case.inputs.values()) for case in cases)
    with_results = [case for case in cases if case.expected[0].size > 0]
    assert {"ReduceMax", "ReduceSum"} <= {case.op for case in with_results}
    assert not {"ReduceMean", "MaxPool", "Conv", "Gather"} & {case.op for case in with_results}
    for case in with_results:
        assert_as_onnx_computes(case)


def test_the_reference_passes_them_and_none_is_weak(tmp_path):
    run = opsweep.sweep("onnx", ops=f"{OPS},open_sizes,empty_sizes", out=tmp_path)
    assert {result["verdict"] for result in run.results} == {"pass"}


def test_they_are_withheld_until_asked_for(cli, tmp_path):
    run = opsweep.sweep("onnx", ops="Neg", filter="*_sizes=*", device=Released, out=tmp_path / "a")
    assert {result["reason"] for result in run.results} == {"withheld"}
    run = opsweep.sweep("onnx", ops="Neg,open_sizes", device=Released, out=tmp_path / "b")
    assert {result["verdict"] for result in run.results} == {"pass"}
    export = ("vectors", "export", "--target", "onnx", "--filter", "Neg/float32/[beo]*_sizes=*")
    assert (
        "only with --ops" in cli(*export, "--ops", "Neg", "--out", tmp_path / "c", status=2).stderr
    )
    cli(*export, "--ops", "Neg,open_sizes", "--out", tmp_path / "d")
    assert len({path.read_bytes() for path in tmp_path.glob("d/*/model.onnx")}) == 1
    assert len(list(tmp_path.glob("d/*/model.onnx"))) == 5


def test_a_target_says_which_it_allows(target_file):
    def kinds(sizes):
        target = target_file(f'extends = "onnx"\nsizes = {sizes}')
        names = {name for case in opsweep.cases(target, ops="Neg") for name in case.params}
        return names & {"open_sizes", "empty_sizes"}

    assert kinds([]) == set()
    assert kinds(["empty"]) == {"empty_sizes"}
    with pytest.raises(opsweep.InputError, match="'open' or 'empty', not 'dynamic'"):
        kinds(["dynamic"])


def test_an_empty_output_is_judged_on_its_shape(tmp_path):
    options = {"device": Stateful, "settings": {"bug": "empty_is_flat"}, "out": tmp_path}
    run = opsweep.sweep("onnx", ops="Neg,empty_sizes", **options)
    assert {result["reason"] for result in run.results} == {"mismatch"}


def test_a_buffer_that_never_grows_shrinks_to_one_open_size(cli, tmp_path):
    options = {"device": STATEFUL, "settings": {"bug": "never_grows"}, "out": tmp_path}
    result = opsweep.sweep("onnx", ops="Neg,open_sizes", jobs=1, **options).results[0]
    assert result["message"].startswith("inference 2 of 5, on other inputs (x 4x5x7x8): ")
    answer = json.loads(
        cli("replay", tmp_path, result["id"], "--shrink", "--json", status=1).stdout
    )
    assert answer["same_bytes"]
    assert answer["shrunk"]["inferences"] == 2
    assert "+" not in answer["shrunk"]["params"]["open_sizes"]
