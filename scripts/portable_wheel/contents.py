"""What a portable wheel holds beyond that of `pip install .`."""

import shutil
from pathlib import Path

from portable_wheel import conda

SYSTEMC = "libsystemc-2.3.4.so"
# The conda packages whose code is in the wheel, as a library or through their headers.
BUNDLED = (
    *("cli11", "eigen", "flatbuffers", "fmt", "gmp", "libprotobuf", "minizip", "mpfr"),
    *("nlohmann_json", "pugixml", "tomlplusplus", "verilator", "xxhash", "yaml-cpp-static"),
)
NO_CMAKE_PACKAGE = """\
set(opsweep_FOUND FALSE)
set(opsweep_NOT_FOUND_MESSAGE
    "The portable wheel has no C++ headers. Install opsweep from source: see docs/installing.md.")
"""


def add_systemc(package: Path, toolchain: Path) -> None:
    """Plugins build against these. The library keeps its name, so that they share its kernel."""
    shutil.copy(toolchain / "lib" / SYSTEMC, package / "lib")
    # A wheel cannot hold a symbolic link, so a linker script answers -lsystemc.
    (package / "lib/libsystemc.so").write_text(f"INPUT({SYSTEMC})\n")
    headers = package / "include/systemc"
    headers.mkdir()
    for name in ("systemc", "systemc.h", "tlm", "tlm.h"):
        shutil.copy(toolchain / "include" / name, headers)
    for name in ("sysc", "tlm_core", "tlm_utils"):
        shutil.copytree(toolchain / "include" / name, headers / name)


def explain_missing_cmake_package(package: Path) -> None:
    folder = package / "lib/cmake/opsweep"
    folder.mkdir(parents=True)
    (folder / "opsweep-config.cmake").write_text(NO_CMAKE_PACKAGE)


def add_licences(folder: Path, toolchain: Path, python: Path) -> None:
    shutil.copytree(toolchain / "share/opsweep-licences", folder)
    for package in BUNDLED:
        texts = conda.licences_of(toolchain, package)
        shutil.copytree(texts, folder / texts.name)
    shutil.copytree(toolchain / "share/licenses/libstdc++", folder / "libstdc++")
    # The LGPL and GCC's exception refer to this text, and their packages do not have it.
    shutil.copy(conda.licences_of(toolchain, "make") / "COPYING", folder / "GPL-3.0.txt")
    # pugixml's notice is the last comment of its header.
    header = (toolchain / "include/pugixml.hpp").read_text()
    notice = conda.licences_of(toolchain, "pugixml").name
    (folder / notice / "LICENSE").write_text(header[header.rindex("/**") :])
    (texts,) = python.glob("lib/python3.??/site-packages/pybind11-*.dist-info/licenses")
    shutil.copytree(texts, folder / "pybind11")
