import json

import pytest

import opsweep
from opsweep._litert import LiteRt

pytestmark = pytest.mark.long

EXACT = "CONV_2D,DEPTHWISE_CONV_2D,GROUPED_CONV_2D,TRANSPOSE_CONV_2D,FULLY_CONNECTED,ADD,SUB,MUL"
EXACT += ",AVERAGE_POOL_2D,MAX_POOL_2D,SOFTMAX"


@pytest.fixture
def sweep(tmp_path):
    def run(device, ops, filter):
        return opsweep.sweep("armnn-nnapi", ops=ops, filter=filter, device=device, out=tmp_path)

    return run


def test_the_reference_kernels_equal_the_profile_bit_for_bit(cli, tmp_path):
    options = ["--ops", EXACT, "--filter", "*int8/*", "--require", "exact", "--out", tmp_path]
    cli("run", "--target", "armnn-nnapi", "--device", "litert:reference", *options)
    results = map(json.loads, (tmp_path / "results.jsonl").read_text().splitlines())
    exact = [result["op"] for result in results if result["comparison"] == "exact"]
    assert all(exact.count(op) > 25 for op in EXACT.split(","))


def test_what_the_delegate_leaves_is_a_fallback(sweep):
    run = sweep("litert:xnnpack", ["CONV_2D", "L2_POOL_2D"], "*/float32/*layout=NCHW*")
    placed = {
        (each["op"], each["placed"], each["reason"]) for each in run.results if each["placed"]
    }
    # The delegate takes the transposes around both.
    assert ("CONV_2D", "native", None) in placed
    assert {each for each in placed if each[0] == "L2_POOL_2D"} == {
        ("L2_POOL_2D", "fallback", "unexpected_fallback")
    }


@pytest.mark.parametrize(
    ("case", "verdict"),
    [
        ("BROADCAST_TO/int16/base/random", "pass"),  # it has no version 1
        ("ADD/int16/d1=5,d2=7,d3=8/ties", "pass"),  # its scales are powers of two
        ("PRELU/int16/base/random", "skipped"),
        ("SELECT_V2/int16/base/random", "skipped"),
        ("SIGN/int16/base/contrast", "skipped"),
    ],
)
def test_int16_cases_are_written_as_it_reads_them_or_skipped(tmp_path, case, verdict):
    op = case.partition("/")[0]
    run = opsweep.sweep("ethos-u55", ops=op, filter=case, device="litert", jobs=1, out=tmp_path)
    assert [result["verdict"] for result in run.results] == [verdict]


def test_an_operator_or_a_type_that_it_lacks_is_skipped(sweep):
    run = sweep("litert", ["LSTM", "LOG"], "*/float*/base/random")
    assert {each["id"].removesuffix("/base/random"): each["verdict"] for each in run.results} == {
        "LOG/float32": "pass",
        "LOG/float16": "skipped",
        "LSTM/float32": "skipped",
        "LSTM/float16": "skipped",
    }


@pytest.mark.parametrize(
    ("error", "float16"),
    [
        ("Node number 1 (TfLiteXNNPackDelegate) failed to prepare.", "refused"),
        # LiteRT has no float16 LOG of its own, so these words need not be the delegate's.
        ("Node number 1 (my-npu) failed to prepare.", "cannot_run"),
        ("unsupported tensor type", "cannot_run"),
    ],
)
def test_a_delegate_that_fails_to_prepare_refuses(sweep, error, float16):
    class Unprepared(LiteRt):
        def __init__(self):
            super().__init__("xnnpack")

        def _attempt(self, case):
            raise RuntimeError(error)

    run = sweep(Unprepared, "LOG", "*/float*/base/random")
    reasons = {each["dtype"]: each["reason"] for each in run.results}
    assert reasons == {"float32": "refused", "float16": float16}


def test_a_missing_delegate_stops_the_run(cli, tmp_path):
    device = f"litert:{tmp_path}/missing.so"
    arguments = ["--target", "armnn-nnapi", "--ops", "ADD", "--out", tmp_path / "run"]
    assert "missing.so" in cli("run", *arguments, "--device", device, status=2).stderr
