import json
import xml.etree.ElementTree as ET
from pathlib import Path

import pytest

import opsweep


def failures(run):
    return [result for result in run.results if result["verdict"] == "fail"]


def test_x5_passes_and_covers_every_rule(x5_run):
    assert failures(x5_run) == []
    assert x5_run.counts["pass"] >= 500
    assert x5_run.counts["fallback"] >= 50
    rules = x5_run.summary["rules"]
    assert [(r["op"], r["rule"]) for r in rules["list"] if r["status"] == "uncovered"] == []
    assert rules["covered"] == rules["total"] > 200


def test_released_cases_keep_their_bytes(x5_run, tmp_path):
    released = json.loads((Path(__file__).parents[1] / "fixtures/x5-digests-1.json").read_text())
    digests = {result["id"]: result["digest"] for result in x5_run.results}
    # One that stronger data have replaced in the plan still runs by its id.
    for number, case in enumerate(released.keys() - digests.keys()):
        run = opsweep.sweep("x5", ops=case.split("/")[0], filter=case, out=tmp_path / str(number))
        digests[case] = run.results[0]["digest"]
    assert {case: digests[case] for case in released} == released


def test_every_bpu_result_is_exact_and_timed(x5_run):
    native = [r for r in x5_run.results if r["placed"] == "native" and r["verdict"] == "pass"]
    assert {result["comparison"] for result in native} == {"exact"}
    assert min(result["cycles"] for result in native) > 0


def test_reports_agree_with_the_results(x5_run):
    assert len(ET.parse(x5_run.folder / "junit.xml").findall(".//testcase")) == len(x5_run.results)
    assert f"| total | {x5_run.counts['pass']} |" in (x5_run.folder / "summary.md").read_text()
    assert x5_run.results[-1]["id"] in (x5_run.folder / "report.html").read_text()


def test_a_wrong_rounding_mode_fails(cli, tmp_path):
    fault = "requantiser_rounds_half_up"
    cli("run", "--target=x5", "--ops=Conv,Add", "--fault", fault, "--out", tmp_path, status=1)
    failed = failures(opsweep.Run(tmp_path))
    assert {(r["op"], r["reason"]) for r in failed} == {("Conv", "mismatch"), ("Add", "mismatch")}
    assert (tmp_path / failed[0]["tensors"] / "actual_0.pb").exists()
    assert len(ET.parse(tmp_path / "junit.xml").findall(".//failure")) == len(failed)


@pytest.mark.parametrize(("limit", "reason"), [(32, "unexpected_fallback"), (30, "beyond_limits")])
def test_moving_a_limit_fails_at_that_rule(target_file, tmp_path, limit, reason):
    target = target_file(f'extends = "x5"\nop.Conv.bpu.kernel_height = "kernel.h <= {limit}"')
    failed = failures(opsweep.sweep(target, ops=["Conv"], out=tmp_path / "run"))
    assert {(r["rule"], r["reason"]) for r in failed} == {("kernel_height", reason)}


@pytest.mark.parametrize(
    "settings", [{"sram_kib": 1536}, {"sram_kib": 96}, {"bandwidth_gbps": 4.8}], ids=str
)
def test_hardware_settings_change_cycles_and_no_value(x5_run, tmp_path, settings):
    ops = ["Add", "AveragePool", "Conv", "Gemm", "MatMul", "MaxPool", "Resize", "Softmax"]
    run = opsweep.sweep("x5", ops=ops, settings=settings, out=tmp_path)
    usual = [result for result in x5_run.results if result["op"] in ops]

    def outcomes(results):
        return [(r["digest"], r["verdict"], r["comparison"]) for r in results]

    assert outcomes(run.results) == outcomes(usual)
    changed = {a["op"] for a, b in zip(run.results, usual, strict=True) if a != b}
    assert changed >= {"Conv", "MaxPool", "Softmax"}
    # An Add streams through tiles that half the SRAM holds as well.
    assert ("Add" in changed) == (settings != {"sram_kib": 1536})


def test_results_do_not_depend_on_jobs_or_selection(x5_run, tmp_path):
    alone = opsweep.sweep("x5", ops="Gemm", jobs=1, out=tmp_path)
    assert alone.results == [result for result in x5_run.results if result["op"] == "Gemm"]


def test_a_run_that_compares_nothing_fails(cli, tmp_path):
    only_refused = ["--ops=Relu", "--filter=Relu/float64/*"]
    output = cli("run", "--target=x5", *only_refused, "--out", tmp_path, status=1).stdout
    assert "compared nothing" in output


def test_a_run_is_never_overwritten(cli, x5_run):
    error = cli("run", "--target=x5", "--out", x5_run.folder, status=2).stderr
    assert "already holds a run" in error


def test_listings_agree(cli, x5_run):
    listed = json.loads(cli("cases", "--target=x5", "--ops=Relu", "--json").stdout)
    ran = [result["id"] for result in x5_run.results if result["op"] == "Relu"]
    assert [case["id"] for case in listed] == [c.id for c in opsweep.cases("x5", ops="Relu")] == ran
    rows = json.loads(cli("targets", "x5", "--json").stdout)["operators"]
    assert {"graphs", *(row["name"] for row in rows)} == {result["op"] for result in x5_run.results}


def test_the_npu_takes_a_wide_transposed_convolution_with_outputs_that_no_tap_reaches(
    tmp_path,
):
    knobs = {"channels": 64, "filters": 3, "bias": 0, "height": 8, "width": 16}
    knobs |= {"kernel_h": 4, "pad_h": 1, "kernel_w": 1, "pad_w": 1}
    grid = {name: str(value) for name, value in knobs.items()}
    run = opsweep.sweep("snpe-gpu-fp16", ops="Deconvolution", grid=grid, out=tmp_path / "run")
    assert not run.failed
    assert run.counts["pass"] > 0
