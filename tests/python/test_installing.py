"""What a user is told on a machine that lacks something."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def run(*command, **variables):
    env = {"PATH": os.environ["PATH"]} | {name: str(value) for name, value in variables.items()}
    return subprocess.run(command, env=env, capture_output=True, text=True, check=False)


@pytest.fixture
def bare_path(tmp_path):
    """A folder of programs without apt, a compiler or CMake."""
    folder = tmp_path / "bin"
    folder.mkdir()
    for name in ("cat", "dirname", "mkdir", "mktemp", "rm", "sha256sum"):
        (folder / name).symlink_to(shutil.which(name))
    return folder


def test_without_apt_setup_names_the_missing_programs(bare_path):
    (bare_path / "ninja").symlink_to(shutil.which("ninja"))
    result = run(ROOT / "scripts/setup", PATH=bare_path)
    assert result.returncode == 1
    assert "not found: c++ cmake\n" in result.stderr
    assert "environment.yml" in result.stderr


def test_without_apt_setup_leaves_the_libraries_to_cmake(bare_path):
    for name in ("c++", "cmake", "ninja"):
        (bare_path / name).symlink_to(shutil.which(name))
    assert run(ROOT / "scripts/setup", PATH=bare_path).returncode == 0


def test_cmake_names_every_missing_library_and_takes_no_other_systemc(tmp_path):
    hidden = "-DCMAKE_DISABLE_FIND_PACKAGE_pugixml=ON"
    result = run("cmake", "-S", ROOT, "-B", tmp_path, "-G", "Ninja", hidden, SYSTEMC_HOME="/absent")
    assert result.returncode == 1
    for part in ("libpugixml-dev", "SystemC in SYSTEMC_HOME, /absent", "environment.yml"):
        assert part in result.stderr


def test_the_standard_of_an_autotools_systemc_is_read_from_its_library(tmp_path):
    for name, text in {
        "include/systemc.h": "",
        "lib-linux64/libsystemc.so": "\0_ZN7sc_core31sc_api_version_2_3_3_cxx201402LILi0EEC1E\0",
        "CMakeLists.txt": f"""cmake_minimum_required(VERSION 3.25)
            project(probe CXX)
            include("{ROOT}/cmake/systemc.cmake")
            opsweep_find_systemc()
            get_target_property(definitions opsweep_systemc INTERFACE_COMPILE_DEFINITIONS)
            message(STATUS "${{definitions}}")""",
    }.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    configure = ["cmake", "-S", tmp_path, "-B", tmp_path / "build"]
    assert run(*configure, SYSTEMC_HOME="/misspelt").returncode == 1
    result = run(*configure, SYSTEMC_HOME=tmp_path)
    assert "SC_CPLUSPLUS=201402L" in result.stdout, result.stderr


def test_a_source_archive_needs_a_mirror_and_its_digest(tmp_path, bare_path):
    script = ROOT / "scripts/build-libraries"
    result = run(script, tmp_path / "prefix", PATH=bare_path, OPSWEEP_DOWNLOADS=tmp_path)
    assert result.returncode == 1
    assert "Set DEBIAN_MIRROR" in result.stderr

    (tmp_path / "systemc_2.3.4.orig.tar.gz").write_text("something else")
    relative = os.path.relpath(tmp_path)
    result = run(script, tmp_path / "prefix", PATH=bare_path, OPSWEEP_DOWNLOADS=relative)
    assert result.returncode == 1
    assert "does not have the SHA-256 digest" in result.stderr
