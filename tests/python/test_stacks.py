"""The devices that wrap an outside stack. IREE and TVM are too slow to run here."""

import ast
import os
import sys
from pathlib import Path

import pytest

import opsweep

STACKS = Path(opsweep.__file__).parent / "_stacks"


@pytest.fixture
def pip_calls(cli, tmp_path):
    """The commands with which `opsweep setup` would install a device."""
    python = tmp_path / "python"
    python.write_text('#!/bin/sh\necho "$@"\n')
    python.chmod(0o755)

    def calls(device):
        output = cli("setup", device, env={**os.environ, "OPSWEEP_PYTHON": str(python)}).stdout
        return [line.split() for line in output.splitlines() if line.startswith("-m pip install")]

    return calls


def test_openvino_is_installed_without_its_telemetry(pip_calls):
    (call,) = pip_calls("openvino")
    assert "--no-deps" in call


@pytest.mark.parametrize(
    ("device", "package"), [("tract", "tract"), ("iree", "iree-base"), ("tvm", "apache-tvm")]
)
def test_setup_installs_the_stack(pip_calls, device, package):
    (call,) = pip_calls(device)
    assert call[3].startswith(package)


def test_a_stack_that_is_missing_says_how_to_get_it(cli, tmp_path):
    (tmp_path / "tvm.py").write_text("raise ImportError('no TVM')")
    command = ["run", "--target=onnx", "--ops=Relu", "--device=tvm", "--out", tmp_path / "run"]
    assert "opsweep setup tvm" in cli(*command, status=2, cwd=tmp_path).stderr


@pytest.mark.parametrize("path", sorted(STACKS.glob("*.py")), ids=lambda path: path.name)
def test_the_lines_that_drive_a_stack_stand_alone(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.ImportFrom):
            assert node.level == 0
        if isinstance(node, ast.Import | ast.ImportFrom):
            assert "opsweep" not in ast.unparse(node)


@pytest.fixture(scope="module")
def installed(cli):
    for device in ("openvino", "tract"):
        cli("setup", device, env={**os.environ, "OPSWEEP_PYTHON": sys.executable})


def outcomes(run):
    return {result["id"]: (result["verdict"], result["reason"]) for result in run.results}


@pytest.mark.long
@pytest.mark.usefixtures("installed")
@pytest.mark.parametrize("device", ["openvino", "tract"])
def test_a_light_stack_computes_and_refuses(tmp_path, device):
    ops = ["Conv", "Det", "Greater", "Shape"]
    run = opsweep.sweep(
        "onnx", ops=ops, filter="*/float32/base/random", device=device, jobs=1, out=tmp_path
    )
    assert outcomes(run) == {
        f"{op}/float32/base/random": ("fail", "refused") if op == "Det" else ("pass", None)
        for op in ops
    }
    (refusal,) = [result["message"] for result in run.results if result["op"] == "Det"]
    assert "Det" in refusal
    assert "Check 'false'" not in refusal


@pytest.mark.long
@pytest.mark.usefixtures("installed")
def test_a_type_that_tract_misses_at_run_time_is_a_refusal(tmp_path):
    grid = {"type": "float64"}
    run = opsweep.sweep("onnx", ops="Sigmoid", grid=grid, device="tract", jobs=1, out=tmp_path)
    assert list(outcomes(run).values()) == [("fail", "refused")]
    assert run.results[0]["message"].startswith("Sigmoid does not support F64")


@pytest.mark.long
@pytest.mark.usefixtures("installed")
def test_types_that_numpy_lacks_cross_to_openvino_and_back(tmp_path):
    grid = {"type": ["bfloat16", "int4", "float8_e5m2"]}
    # OpenVINO's Identity corrupts the heap in 4-bit types.
    run = opsweep.sweep("onnx", ops="Reshape", grid=grid, device="openvino", jobs=1, out=tmp_path)
    assert list(outcomes(run).values()) == [("pass", None)] * 3


@pytest.mark.long
@pytest.mark.usefixtures("installed")
@pytest.mark.parametrize(
    ("device", "setting"), [("openvino", "COLOUR"), ("tract", "colour"), ("tract", "runtime")]
)
def test_a_bad_setting_is_named(cli, tmp_path, device, setting):
    options = [f"--device={device}", f"--set={setting}=red", "--out", tmp_path]
    assert setting in cli("run", "--target=onnx", "--ops=Relu", *options, status=2).stderr
