import os
import shutil
import subprocess
from pathlib import Path

import pytest

import opsweep

PROGRAM = Path(opsweep.__file__).parent / "bin" / "opsweep"


@pytest.fixture(scope="session")
def cli():
    """Runs the command and checks its exit status."""

    def run(*arguments, status=0, **options):
        command = [PROGRAM, *map(str, arguments)]
        result = subprocess.run(command, capture_output=True, text=True, check=False, **options)
        allowed = status if isinstance(status, tuple) else (status,)
        assert result.returncode in allowed, result.stdout + result.stderr
        return result

    return run


@pytest.fixture(scope="session")
def data_folder():
    """The data set that an environment variable names; skips the test without it."""

    def find(variable):
        if variable not in os.environ:
            pytest.skip(f"set {variable} to run this")
        return Path(os.environ[variable])

    return find


@pytest.fixture(scope="session")
def runner(tmp_path_factory):
    """The C++ example, built from its two files alone."""
    folder = tmp_path_factory.mktemp("board")
    for name in ("runner.cpp", "opsweep_device.h"):
        shutil.copy(Path(__file__).parents[2] / "examples/devices" / name, folder)
    flags = ["-std=c++17", "-Wall", "-Wextra", "-Werror"]
    subprocess.run(["g++", *flags, "runner.cpp", "-o", "runner"], cwd=folder, check=True)
    return folder / "runner"


@pytest.fixture(scope="session")
def x5_run(tmp_path_factory):
    return opsweep.sweep("x5", out=tmp_path_factory.mktemp("x5"))


@pytest.fixture
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def target_file(tmp_path):
    def write(text):
        path = tmp_path / "chip.toml"
        path.write_text(text)
        return path

    return write
