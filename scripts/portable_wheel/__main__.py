"""Builds a manylinux_2_28 wheel in dist/ for each Python version that is named."""

import argparse
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import tomli

from portable_wheel import conda, contents, toolchain

ROOT = Path(__file__).resolve().parents[2]
WORK = ROOT / "build/wheel"
TOOLS = Path(sys.executable).parent
PLATFORM = "manylinux_2_28_x86_64"


def run(*command: str | Path, env: dict[str, str] | None = None) -> None:
    if subprocess.run(command, env=env, check=False).returncode != 0:
        sys.exit(f"This command failed: {' '.join(map(str, command))}")


def python_version(text: str) -> str:
    if not re.fullmatch(r"3\.[1-9]\d", text):
        raise argparse.ArgumentTypeError(f"'{text}' is not a Python version from 3.10, as in 3.12")
    return text


def compile_wheel(python: Path, prefix: Path, variables: dict[str, str], out: Path) -> None:
    """All versions share one build folder, so a further one compiles only the Python module."""
    pip = (python / "bin/python", "-m", "pip")
    project = tomli.loads((ROOT / "pyproject.toml").read_text())
    run(*pip, "install", "-q", *project["build-system"]["requires"])
    settings = {
        "build-dir": WORK / "cmake",
        "install.components": "runtime",
        "cmake.define.SYSTEMC_HOME": prefix,
        "cmake.define.CMAKE_IGNORE_PREFIX_PATH": "/;/usr;/usr/local",
        "cmake.define.CMAKE_REQUIRE_FIND_PACKAGE_verilator": "ON",
        "cmake.define.OPSWEEP_MOLD": "OFF",
    }
    options = [f"--config-settings={name}={value}" for name, value in settings.items()]
    run(
        *pip,
        "wheel",
        "-v",
        "--no-deps",
        "--no-build-isolation",
        *options,
        "-w",
        out,
        ROOT,
        env=variables,
    )


def forget_build_folders(package: Path) -> None:
    """The compiler writes its own prefix into each file's search path."""
    for path in (package / "bin/opsweep", *package.rglob("*.so")):
        if not path.read_bytes().startswith(b"\x7fELF"):
            continue
        libraries = os.path.relpath(package / "lib", path.parent)
        run(TOOLS / "patchelf", "--set-rpath", f"$ORIGIN/{libraries}", path)


def build(version: str, prefix: Path, variables: dict[str, str]) -> None:
    python = conda.create(WORK / f"python{version}", [f"python={version}", "pip"])
    stage = WORK / "stage"
    shutil.rmtree(stage, ignore_errors=True)
    compile_wheel(python, prefix, variables, stage / "plain")

    run(TOOLS / "wheel", "unpack", "--dest", stage, *stage.glob("plain/*.whl"))
    (unpacked,) = stage.glob("opsweep-*")
    (metadata,) = unpacked.glob("*.dist-info")
    package = unpacked / "opsweep"
    contents.add_systemc(package, prefix)
    contents.explain_missing_cmake_package(package)
    contents.add_licences(metadata / "licenses/bundled", prefix, python)
    forget_build_folders(package)
    run(TOOLS / "wheel", "pack", "--dest-dir", stage, unpacked)

    # auditwheel copies in the other libraries, and refuses any symbol that is too new.
    search = {"PATH": f"{TOOLS}:{variables['PATH']}", "AUDITWHEEL_LD_LIBRARY_PATH": f"{prefix}/lib"}
    run(
        TOOLS / "auditwheel",
        "repair",
        "--plat",
        PLATFORM,
        "--only-plat",
        "--exclude",
        contents.SYSTEMC,
        "--wheel-dir",
        ROOT / "dist",
        *stage.glob("*.whl"),
        env=variables | search,
    )


def main() -> None:
    parser = argparse.ArgumentParser(prog="make wheel", description=__doc__)
    parser.add_argument("versions", metavar="PYTHONS", nargs="+", type=python_version)
    versions = parser.parse_args().versions
    if os.uname().machine != "x86_64":
        sys.exit(f"The portable wheel is for x86_64, not {os.uname().machine}: use `pip wheel .`")
    prefix, variables = toolchain.create(ROOT / "environment.yml", WORK)
    run(ROOT / "scripts/build-libraries", prefix, env=variables)
    for version in versions:
        build(version, prefix, variables)


if __name__ == "__main__":
    main()
