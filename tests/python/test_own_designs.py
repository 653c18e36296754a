"""The examples that a silicon team copies, each built outside the checkout as its Makefile says."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import onnx
import pytest

import opsweep
from models import model_of, node

pytestmark = pytest.mark.long

EXAMPLES = Path(__file__).parents[2] / "examples"
PACKAGE = Path(opsweep.__file__).parent
BUGS = {"plugin": "from 16 up", "cocotb": "only the last column", "dpi": "only ties"}


def make(folder, *arguments):
    # Under pytest, cocotb's runner would behave as it does for no user.
    environment = {key: value for key, value in os.environ.items() if "PYTEST" not in key}
    environment |= {"OPSWEEP": str(PACKAGE / "bin/opsweep"), "PYTHONPATH": str(PACKAGE.parent)}
    command = ["make", "-C", folder, *arguments]
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=False)


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """A copy of an example, in which `make` has passed."""
    folders = {}

    def folder_of(name):
        if name not in folders:
            folders[name] = tmp_path_factory.mktemp("example") / name
            ignored = shutil.ignore_patterns("build", "runs")
            shutil.copytree(EXAMPLES / name, folders[name], ignore=ignored)
            result = make(folders[name])
            assert result.returncode == 0, result.stdout + result.stderr
        return folders[name]

    return folder_of


@pytest.mark.parametrize("name", BUGS)
def test_make_passes_bit_for_bit(made, name):
    run = opsweep.Run(made(name) / "runs/good")
    passes = [result for result in run.results if result["verdict"] == "pass"]
    assert not run.failed
    assert len(passes) >= 40
    assert {result["comparison"] for result in passes} == {"exact"}
    assert all(result["cycles"] > 0 for result in passes)


@pytest.mark.parametrize("name", BUGS)
def test_the_planted_bug_fails_with_a_pattern_that_points_at_it(made, name):
    result = make(made(name), "BUG=1")
    assert result.returncode != 0
    assert BUGS[name] in result.stdout + result.stderr
    run = opsweep.Run(made(name) / "runs/bug")
    failures = [result for result in run.results if result["verdict"] == "fail"]
    assert {failure["reason"] for failure in failures} == {"mismatch"}
    assert sum(BUGS[name] in failure["pattern"] for failure in failures) > len(failures) / 3


def small_network():
    rng = np.random.default_rng(0)
    shapes = {"w0": (24, 3, 3, 3), "w1": (24, 24, 3, 3), "w2": (10, 24), "bias": (10,)}
    nodes = [
        node("Conv", "x w0", "conv0", pads=[1] * 4),
        node("MaxPool", "conv0", "pool", kernel_shape=[2, 2], strides=[2, 2]),
        node("Conv", "pool w1", "conv1", pads=[1] * 4),
        node("Add", "conv1 pool", "sum"),
        node("Relu", "sum", "relu"),
        node("GlobalAveragePool", "relu", "mean"),
        node("Flatten", "mean", "flat"),
        node("Gemm", "flat w2 bias", "y", transB=1),
    ]
    constants = {name: rng.normal(0, 0.2, shapes[name]).astype(np.float32) for name in shapes}
    return model_of(nodes, {"x": [1, 3, 16, 16]}, constants, opset=11)


def test_a_network_runs_on_the_systemc_plugin_again_and_again_in_one_process(made):
    device = f"plugin:{made('plugin')}/build/good/libtiny_npu.so"

    def simulate(**options):
        return opsweep.simulate(small_network(), "x5", device=device, **options)

    whole, timed = simulate(), simulate(timing_only=True)
    assert not whole["failed"]
    assert {each["placed"] for each in whole["nodes"]} == {"native"}
    assert whole["outputs"][0]["matches_reference"]
    assert whole["cycles"] == timed["cycles"] == sum(each["cycles"] for each in whole["nodes"])
    assert simulate(settings={"macs": 64})["cycles"] > 2 * whole["cycles"]


def test_the_plugins_units_have_tracks_and_its_limits_can_be_probed(made, cli, tmp_path):
    folder = made("plugin")
    chip = ["--device", f"plugin:{folder}/build/good/libtiny_npu.so"]
    onnx.save(small_network(), tmp_path / "model.onnx")
    trace = tmp_path / "trace.json"
    pages = ["--trace", trace, "--html", tmp_path / "page.html"]
    cli("simulate", tmp_path / "model.onnx", "--target", folder / "chip.toml", *chip, *pages)
    tracks = {
        e["args"]["name"] for e in json.loads(trace.read_text())["traceEvents"] if e["ph"] == "M"
    }
    assert {"loader", "array", "storer"} <= tracks

    found = tmp_path / "found.toml"
    cli("probe", "--target", "x5", "--ops", "MaxPool", *chip, "--write", found, status=(0, 1))
    assert "kernel.h <= 7" in found.read_text()


def test_the_dpi_package_gives_all_it_says_and_fails_what_is_not_given(cli, tmp_path):
    library = Path(cli("paths", "dpi-library").stdout.strip())
    sources = [cli("paths", "dpi-package").stdout.strip(), Path(__file__).parent / "dpi_calls.sv"]
    flags = ["-LDFLAGS", f"{library} -Wl,-rpath,{library.parent}", "-MAKEFLAGS", "OPT_FAST=-O0"]
    build = ["verilator", "--binary", "--assert", "-j", "2", "--top-module", "dpi_calls"]
    subprocess.run([*build, *flags, *sources], cwd=tmp_path, check=True)

    def simulate(*arguments):
        command = [tmp_path / "obj_dir/Vdpi_calls", *arguments]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)

    result = simulate("+out=run")
    assert result.returncode == 0, result.stdout
    results = opsweep.Run(tmp_path / "run").results
    assert [each["verdict"] for each in results] == ["pass", "fail", "fail", "fail"]
    for each, words in zip(results[1:], ["never given", "it hung", "gave no outputs"], strict=True):
        assert words in each["message"]

    for mistake, words in [("key", "did you mean 'level'"), ("input", "cannot be written")]:
        result = simulate(f"+out={mistake}", f"+wrong_{mistake}")
        assert result.returncode != 0
        assert words in result.stdout
