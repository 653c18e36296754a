"""A user's [tolerance]: what it forgives, what it never does, and how the reports show it."""

import itertools
import json
import xml.etree.ElementTree as ET
from pathlib import Path

import numpy as np
import pytest

import opsweep

FAULTY = f"python:{Path(__file__).parent}/devices/faulty.py:Faulty"
PLAIN = "*/base/random"


@pytest.fixture
def sweep(tmp_path):
    """Runs the faulty device on a target that has this tolerance."""
    numbers = itertools.count()

    def run(tolerance, ops, settings, base="onnx", filter=PLAIN, **options):
        target = tmp_path / "chip.toml"
        target.write_text(f"extends = '{base}'\n{tolerance}")
        out = tmp_path / f"run{next(numbers)}"
        return opsweep.sweep(
            target,
            ops=ops,
            filter=filter,
            device=FAULTY,
            settings=settings,
            out=out,
            jobs=1,
            **options,
        )

    return run


def failing(run):
    return {(each["op"], each["dtype"]) for each in run.results if each["verdict"] == "fail"}


def test_it_forgives_up_to_its_size_and_the_reports_count_that(sweep):
    options = {"ops": "Abs", "filter": "Abs/[fi]*16/base/random"}
    both = {("Abs", "float16"), ("Abs", "int16")}
    strict = sweep("", settings={"steps": 3}, **options)
    assert failing(strict) == both
    assert "tolerance" not in strict.summary["headline"]
    largest = {each["dtype"]: each["beyond_bounds"] for each in strict.summary["errors"]}
    assert (largest["float16"]["ulps"], largest["int16"]["steps"]) == (3, 3)
    assert (
        failing(sweep("[tolerance]\nsteps = 2\nulps = 2", settings={"steps": 3}, **options)) == both
    )

    run = sweep("[tolerance]\nsteps = 3\nulps = 3", settings={"steps": 3}, **options)
    assert run.summary["headline"] == "passed: 2 of 2 cases needed the target's tolerance"
    assert run.summary["tolerance"] == [{"op": None, "dtype": None, "steps": 3, "ulps": 3}]
    assert (run.summary["tolerated"], run.summary["comparisons"]["exact"]) == (2, 0)
    properties = ET.parse(run.folder / "junit.xml").iter("property")
    stated = {each.get("name"): each.get("value") for each in properties}
    assert (stated["tolerance"], stated["tolerated"]) == ("3 steps or 3 ULPs", "2")
    assert "3 steps or 3 ULPs" in (run.folder / "summary.md").read_text()


def test_the_most_specific_table_that_suits_the_output_wins(sweep):
    tolerance = """
        [tolerance]
        steps = 2
        float32.ulps = 2
        Neg.ulps = 1
        Abs = { int8.steps = 0, float16.ulps = 2 }
    """
    run = sweep(tolerance, "Abs,Neg", {"steps": 2}, filter="*/[fi]*[862]/base/random")
    assert failing(run) == {
        ("Abs", "int8"),
        ("Neg", "float32"),
        ("Neg", "float16"),
        # Wide integers have no tolerance from a table that does not name them.
        ("Abs", "int32"),
        ("Neg", "int32"),
    }


def test_relative_and_absolute_errors(sweep):
    options = {"ops": "Exp", "settings": {"factor": 1.01}, "filter": "Exp/float32/base/random"}
    assert not sweep("tolerance.relative = 0.0101", **options).failed
    run = sweep("tolerance.relative = 0.0099", **options)
    assert run.failed
    assert "beyond the tolerance of relative 0.0099" in run.results[0]["message"]
    needed = run.summary["errors"][0]["beyond_bounds"]["absolute"]
    assert not sweep(f"tolerance.absolute = {needed}", **options).failed
    assert sweep(f"tolerance.absolute = {0.99 * needed}", **options).failed


def test_it_spares_indices_shapes_and_nans(sweep):
    huge = "[tolerance]\nsteps = 1000\nulps = 9000000000\nabsolute = 1e300"
    only = "*/float32/base/random"
    assert failing(sweep(huge, "ArgMax", {"steps": 1}, filter=only))
    assert failing(sweep(huge, "Abs", {"faults": "nan"}, filter=only))
    assert failing(sweep(huge, "Abs", {"faults": "extra_axis"}, filter=only))


@pytest.mark.parametrize("factor", [0, 1])
def test_a_huge_tolerance_earns_no_green(sweep, factor):
    run = sweep(
        "tolerance.relative = 5", "Abs,Conv", {"factor": factor}, filter="*/float32/base/random"
    )
    assert {each["reason"] for each in run.results} == {"weak"}
    assert run.failed


def test_an_operator_that_it_blinds_fails_the_run_among_others_that_pass(sweep):
    tolerance, zeros = "tolerance.Tanh.absolute = 2", {"faults": "tanh_is_zero"}
    run = sweep(tolerance, "Abs,Neg,Tanh", zeros, filter="*/float32/base/random")
    assert (run.failed, run.counts["pass"], run.counts["fail"]) == (True, 2, 0)
    assert "the tolerance is too wide to tell on Tanh" in run.summary["headline"]


def test_a_one_sided_step_is_forgiven_unless_exactness_is_required(sweep):
    options = {"base": "x5", "ops": "Add", "filter": "Add/int16/*/random", "settings": {"steps": 1}}
    assert sweep("", **options).failed
    assert not sweep("tolerance.int16.steps = 2", **options).failed
    exact = sweep("tolerance.int16.steps = 2", require="exact", **options)
    assert exact.failed
    assert "sets aside" in (exact.folder / "summary.md").read_text()


def test_a_baseline_says_that_the_tolerance_changed(sweep):
    before = sweep("", "Relu", {"steps": 1}, filter="Relu/float32/base/random")
    after = sweep(
        "tolerance.ulps = 1",
        "Relu",
        {"steps": 1},
        filter="Relu/float32/base/random",
        baseline=before,
    )
    assert "the baseline has another tolerance" in after.summary["headline"]


def test_a_graph_has_its_operators_tolerance_or_that_of_graphs(sweep):
    options = {"ops": "graphs", "settings": {"factor": 1.01}}
    ids = [each.id for each in opsweep.cases("onnx", ops="graphs", filter="*/Abs+*/float32/*")]
    options["filter"] = ids[0]
    assert sweep("tolerance.Det.relative = 0.02", **options).failed
    assert not sweep("tolerance.Abs.relative = 0.02", **options).failed
    assert sweep("[tolerance]\nAbs.relative = 0.02\ngraphs.relative = 0.001", **options).failed


def test_verify_takes_a_tolerance_that_was_chosen_after_the_export(cli, target_file, tmp_path):
    vectors = tmp_path / "vectors"
    case = "Relu/float32/base/random"
    cli(
        "vectors", "export", "--target", "onnx", "--ops", "Relu", "--filter", case, "--out", vectors
    )
    (folder,) = (vectors / name for name in (vectors / "cases.txt").read_text().split())
    np.save(folder / "actual_0.npy", np.load(folder / "output_0.npy") * np.float32(1.001))
    cli("vectors", "verify", vectors, "--out", tmp_path / "strict", status=1)
    target = target_file("extends = 'onnx'\ntolerance.relative = 0.002")
    cli("vectors", "verify", vectors, "--out", tmp_path / "wide", "--target", target)
    assert json.loads((tmp_path / "wide/summary.json").read_text())["tolerated"] == 1


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("step = 1", "unknown key 'step'"),
        ("steps = -1", "outside 0"),
        ("ulps = 1.5", "must be an integer"),
        ("relative = nan", "finite"),
        ("absolute = -0.1", "not negative"),
        ("Convv.steps = 1", "did you mean 'Conv'"),
        ("Conv.int17.steps = 1", "no cases of the type 'int17'"),
        ("int8.Conv.steps = 1", "[tolerance.OPERATOR.TYPE]"),
        ("Conv = 1", "must be a table"),
    ],
)
def test_a_mistake_is_refused_with_its_line(cli, target_file, line, complaint):
    error = cli("targets", target_file(f"extends = 'x5'\n[tolerance]\n{line}"), status=2).stderr
    assert "chip.toml:3" in error
    assert complaint in error
