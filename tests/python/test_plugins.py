"""A team's own model, as a shared library."""

import json
import subprocess
from pathlib import Path

import onnx
import pytest

import opsweep
from models import parsed

SOURCE = Path(__file__).parent / "plugins/relu.c"


@pytest.fixture(scope="module")
def build(cli, tmp_path_factory):
    include = cli("paths", "include").stdout.strip()

    def compile_with(*flags):
        library = tmp_path_factory.mktemp("plugin") / "librelu.so"
        strict = ["-std=c99", "-Wall", "-Wextra", "-Wpedantic", "-Werror", "-shared", "-fPIC"]
        subprocess.run(["gcc", *strict, *flags, "-I", include, SOURCE, "-o", library], check=True)
        return f"plugin:{library}"

    return compile_with


@pytest.fixture(scope="module")
def relu(build):
    return build()


def sweep_base(device, folder, flaw):
    settings = {"flaw": flaw}
    return opsweep.sweep(
        "x5", ops="Relu", filter="*/int8/base/random", device=device, settings=settings, out=folder
    )


def test_a_c_plugin_is_compared_bit_for_bit_and_what_it_skips_is_no_evidence(relu, tmp_path):
    run = opsweep.sweep("x5", ops="Relu", device=relu, out=tmp_path)
    compared = [result for result in run.results if result["comparison"]]
    assert not run.failed
    assert len(compared) >= 10
    assert {(r["dtype"], r["comparison"], r["cycles"]) for r in compared} == {("int8", "exact", 7)}
    wide = [result for result in run.results if result["dtype"] == "int16"]
    assert {(r["verdict"], r["message"]) for r in wide} == {("skipped", "only int8 Relu")}


@pytest.mark.parametrize(
    ("flaw", "reason", "words"),
    [
        ("idle", "mismatch", "are wrong"),
        ("declines", "unexpected_fallback", "only int8 Relu"),
        ("overrun", "crash", "wrote past the end"),
        ("scribbles", "crash", "wrote to its input"),
        ("late_event", "crash", "cycles 0 to 8"),
        ("errs", "crash", "the table is locked"),
        ("exits", "crash", "status 5"),
    ],
)
def test_a_misbehaving_plugin_fails_its_case(relu, tmp_path, flaw, reason, words):
    run = sweep_base(relu, tmp_path, flaw)
    (result,) = run.results
    assert run.failed
    assert result["reason"] == reason
    assert words in result["message"]


def test_a_plugin_that_keeps_no_time_reports_no_cycles(relu, tmp_path):
    (result,) = sweep_base(relu, tmp_path, "untimed").results
    assert (result["verdict"], result["cycles"]) == ("pass", None)


def test_what_the_host_folds_does_not_pass_for_the_plugin(relu, tmp_path):
    run = opsweep.sweep("x5", ops="Shape", device=relu, settings={"flaw": "declines"}, out=tmp_path)
    assert any("the plugin ran nothing" in result["message"] for result in run.results)
    assert run.counts["pass"] == 0


def test_a_library_that_cannot_serve_is_refused_with_the_reason(cli, build, relu, tmp_path):
    for device, more, words in [
        ("plugin:", [], "name the plugin's library"),
        (f"plugin:{tmp_path}/none.so", [], "cannot load the plugin"),
        (build("-Dopsweep_plugin_entry=other"), [], "is no plugin"),
        (build("-DVERSION=2"), [], "has version 2 of the plugin interface"),
        (relu, ["--set", "colour=red"], "did not open: no such setting"),
        (relu, ["--set", "flaw=no_clock"], "clock_mhz is 0"),
        (relu, ["--set", "flaw=misspelt"], "unknown arithmetic profile 'bup'"),
        (relu, ["--fault", "stale_buffer"], "needs a built-in model"),
    ]:
        arguments = ["--target", "x5", "--ops", "Relu", "--out", tmp_path / "run"]
        assert words in cli("run", *arguments, "--device", device, *more, status=2).stderr
    assert "did you mean 'include'" in cli("paths", "includes", status=2).stderr


def test_a_plugin_that_exits_fails_a_simulation(cli, relu, tmp_path):
    onnx.save(
        parsed("g (float[1,2,4,4] x) => (float[1,2,4,4] y) { y = Relu(x) }"), tmp_path / "relu.onnx"
    )
    arguments = ["simulate", tmp_path / "relu.onnx", "--target=x5", "--device", relu]
    assert "neighbours" not in cli(*arguments).stdout
    assert "called exit" in cli(*arguments, "--set=flaw=exits_well", status=1).stderr


def test_a_plugin_without_events_still_replays_with_a_trace(cli, relu, tmp_path):
    (result,) = sweep_base(relu, tmp_path / "run", "none").results
    cli("replay", tmp_path / "run", result["id"], "--trace", tmp_path / "trace.json")
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    assert [event["args"]["cycles"] for event in events if event["ph"] == "X"] == [7]
