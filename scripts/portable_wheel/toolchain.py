"""A C++20 compiler whose output needs only RHEL 8's glibc and libstdc++."""

import os
from pathlib import Path

import yaml

from portable_wheel import conda

TOOL = "x86_64-conda-linux-gnu-"
# Any of these could bring the machine's own libraries into the wheel.
UNSET = (
    *("CFLAGS", "CPPFLAGS", "CXXFLAGS", "CMAKE_ARGS", "CPATH", "CPLUS_INCLUDE_PATH"),
    *("LIBRARY_PATH", "LD_LIBRARY_PATH", "PKG_CONFIG_PATH", "SYSTEMC_HOME", "VERILATOR_ROOT"),
)


def create(environment_file: Path, folder: Path) -> tuple[Path, dict[str, str]]:
    """Returns the prefix of the tools and libraries, and the variables that select them."""
    specs = yaml.safe_load(environment_file.read_text())["dependencies"]
    prefix = conda.create(folder / "toolchain", specs)
    linking = [
        f"-L{_old_runtime(prefix, folder)}",
        "-Wl,--exclude-libs,libstdc++.a",
        f"-Wl,-rpath-link,{prefix}/lib",
        # Verilator names libatomic, which is not used and which a small system lacks.
        "-Wl,--as-needed",
    ]
    variables = {name: value for name, value in os.environ.items() if name not in UNSET}
    variables |= {
        "PATH": f"{prefix}/bin:{os.environ['PATH']}",
        "AR": f"{TOOL}ar",
        "CC": f"{TOOL}gcc",
        "CXX": f"{TOOL}g++",
        "LDFLAGS": " ".join(linking),
        "CMAKE_PREFIX_PATH": str(prefix),
    }
    return prefix, variables


def _old_runtime(prefix: Path, folder: Path) -> Path:
    """Returns a folder in which -lstdc++ means GCC 8's library, and then the compiler's archive.

    Each of our libraries thus gets a private copy of the few parts that GCC 8 lacks, as with Red
    Hat's toolsets. Bundling a whole libstdc++ would put two in a process that also loads NumPy.
    """
    old = conda.create(folder / "gcc8", ["libstdcxx-ng=8.5"])
    archive = next(prefix.rglob("libstdc++.a"))
    scripts = old / "link"
    scripts.mkdir(exist_ok=True)
    (scripts / "libstdc++.so").write_text(f'INPUT("{old}/lib/libstdc++.so.6" "{archive}")\n')
    return scripts
