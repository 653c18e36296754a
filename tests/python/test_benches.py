"""A run whose cases a test bench draws."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import opsweep
from opsweep.bench import Bench

pytestmark = pytest.mark.usefixtures("in_own_folder")

FEW = {"ops": "Tanh", "grid": {"d1": [3, 5, 7]}, "out": "run"}


def looked_up(case):
    table = np.array(case.node.set_up["table"], np.int8)
    return table[case.node.inputs[0].array.astype(int) + 128]


def convolved(node):
    """From the bench's view alone: NHWC codes, OHWI weights and the integer set-up."""
    images, weights = (operand.array.astype(np.int64) for operand in node.inputs[:2])
    top, left, bottom, right = node.attributes["pads"]
    padded = np.pad(images, ((0, 0), (top, bottom), (left, right), (0, 0)))
    windows = np.lib.stride_tricks.sliding_window_view(padded, weights.shape[1:3], (1, 2))
    sums = np.einsum("nyxchw,fhwc->nyxf", windows, weights) + node.set_up["biases"]
    factors = np.ldexp(node.set_up["multipliers"], np.negative(node.set_up["shifts"]))
    return np.clip(np.rint(sums * factors), -128, 127).astype(np.int8)


def test_a_case_has_all_that_a_design_needs_in_the_chosen_layout():
    grid = {"channels": [3, 6], "kernel_h": [2, 3], "auto_pad": ["NOTSET", "SAME_LOWER"]}
    layout = {"layout": "nhwc", "word_bits": 32, "align": 4}
    with Bench("x5", ops="Conv", filter="Conv/*", grid=grid, **layout) as bench:
        for case in bench:
            images, weights = case.node.inputs[:2]
            assert images.shape[3] == weights.shape[3] in (3, 6)
            assert weights.is_constant
            assert len(weights.scales) == weights.shape[weights.scale_axis]
            pixel = images.array[0, 0, 0].tobytes().ljust(8, b"\0")
            assert images.words[0] == int.from_bytes(pixel[:4], "little")
            assert images.word_count == np.prod(images.shape[:3]) * -(-images.shape[3] // 4)
            np.testing.assert_array_equal(case.expected[0].array, convolved(case.node))
            assert case.check([convolved(case.node)], cycles=5)["comparison"] == "exact"
    run = bench.finish()
    assert (run.counts["pass"], run.summary["device"]) == (8, "bench:design")
    assert (run.folder / "report.html").exists()


def test_cases_may_be_answered_in_any_order_and_form_but_once():
    with Bench("x5", word_bits=64, **FEW) as bench:
        first, second, third = bench
        assert third.check([looked_up(third)])["verdict"] == "pass"
        assert first.check([first.expected[0].words])["verdict"] == "pass"
        assert second.check([second.expected[0].image])["verdict"] == "pass"
        with pytest.raises(opsweep.InputError, match="has its result already"):
            first.skip("again")
        with pytest.raises(opsweep.InputError, match="the design's to give"):
            _ = first.outputs[0].words


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda right: [[word ^ 1 for word in right]], "are wrong"),
        (lambda right: [right[:-1]], "bytes, where"),
        (lambda right: [[*right[:-1], 256]], "cannot be read"),
        (lambda right: [[*right[:-1], "x"]], "cannot be read"),
        (lambda right: [np.array(right, np.int32)], "cannot be read"),
        (lambda right: [], "gave 0 outputs"),
    ],
)
def test_wrong_outputs_fail_their_cases_and_the_block(spoil, words):
    with (
        pytest.raises(AssertionError, match=r"design failed: .*3 failures"),
        Bench("x5", **FEW) as bench,
    ):
        messages = [case.check(spoil(case.expected[0].words))["message"] for case in bench]
    assert all(words in message for message in messages)
    assert bench.finish().counts["fail"] == 3


def test_a_bench_that_stops_early_or_compares_nothing_is_never_green(tmp_path):
    def verdicts(bench):
        run = bench.finish()
        assert run.failed
        return [result["verdict"] for result in run.results]

    stopped = Bench("x5", **FEW | {"out": "stopped"})
    case = next(iter(stopped))
    case.check([looked_up(case)])
    assert verdicts(stopped) == ["pass", "fail", "skipped"]

    forgetful = Bench("x5", **FEW | {"out": "forgetful"})
    _, *others = forgetful
    for case in others:
        case.check([looked_up(case)])
    assert verdicts(forgetful) == ["fail", "pass", "pass"]

    lazy = Bench("x5", **FEW | {"out": "lazy"})
    for case in lazy:
        case.skip("not today")
    assert verdicts(lazy) == ["skipped"] * 3


def test_a_baseline_does_not_excuse_an_early_end():
    for options in [{"out": "first"}, {"out": "second", "baseline": "first"}]:
        bench = Bench("x5", **FEW | options)
        case = next(iter(bench))
        case.check([looked_up(case)])
        assert bench.finish().failed


@pytest.mark.parametrize(
    "script",
    ["for case in bench: case.fail('hung')", "with bench: raise SystemExit(0)"],
    ids=["forgotten", "exits"],
)
def test_a_failed_bench_never_ends_with_status_0(script):
    opening = (
        f"import sys\nsys.path = {sys.path}\n"
        f"from opsweep.bench import Bench\nbench = Bench('x5', **{FEW})\n"
    )
    done = subprocess.run(
        [sys.executable, "-c", opening + script], capture_output=True, check=False
    )
    assert done.returncode == 1
    assert opsweep.Run("run").failed


def test_a_case_that_was_never_drawn_is_marked_and_a_skipped_one_is_not():
    bench = Bench("x5", **FEW)
    next(iter(bench)).skip("the bench ended before it could be loaded")
    run = bench.finish()
    assert [result.get("undrawn") for result in run.results] == [None, True, True]
    assert "left 2 of its cases undrawn" in Path("run/summary.md").read_text()


def test_a_stored_run_without_the_mark_still_tells_of_its_undrawn_cases(cli):
    Bench("x5", **FEW).finish()
    results = Path("run/results.jsonl")
    results.write_text(results.read_text().replace(',"undrawn":true', ""))
    assert '"undrawn"' not in results.read_text()
    assert "left 3 of its cases undrawn" in cli("report", "run").stdout


def test_words_may_come_in_an_array():
    with Bench("x5", word_bits=32, **FEW) as bench:
        results = [case.check([np.array(case.expected[0].words, np.uint32)]) for case in bench]
    assert [result["verdict"] for result in results] == ["pass"] * 3


def test_an_exception_in_the_bench_is_kept_with_the_case():
    with pytest.raises(ZeroDivisionError), Bench("x5", **FEW) as bench:
        _ = [1 / 0 for _ in bench]
    assert "ZeroDivisionError" in opsweep.Run("run").results[0]["message"]


def test_a_benchs_case_replays_on_another_device(cli):
    with Bench("x5", **FEW) as bench:
        (name, *_) = [case.check([looked_up(case)])["id"] for case in bench]
    assert "name another --device" in cli("replay", "run", name, status=2).stderr
    assert "differ" not in cli("replay", "run", name, "--device", "bpu").stdout


def test_an_inexact_design_is_held_to_bounds():
    with Bench("x5", exact=False, **FEW) as bench:
        kinds = {case.check([looked_up(case)])["comparison"] for case in bench}
    assert kinds
    assert "exact" not in kinds


@pytest.mark.parametrize(
    ("options", "words"),
    [({"layout": "chw"}, "nchw, nhwc"), ({"word_bits": 12}, "12 bits"), ({"ops": "Cnov"}, "Conv")],
)
def test_bad_options_are_refused(options, words):
    with pytest.raises(opsweep.InputError, match=words):
        Bench("x5", **FEW | options)
