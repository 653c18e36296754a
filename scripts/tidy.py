"""Run clang-tidy on every C++ source of the build, or on those that are named."""

import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"
# clang cannot read g++'s precompiled header, and its own does not go with these options.
GCC_ONLY = re.compile(
    r"-include \S+cmake_pch\.hxx|-fpch-preprocess|-fvect-cost-model=\S+"
    r"|-Wno-restrict|-Wno-maybe-uninitialized|-fno-math-errno|-fno-trapping-math| -O[012g]\b"
)
HEADER = BUILD / "CMakeFiles/opsweep_headers.dir/cmake_pch.hxx"
PRECOMPILED = BUILD / "tidy" / "headers.pch"


def write_database() -> list[str]:
    """Write a compilation database that clang accepts, and return its sources."""
    entries = [
        {**entry, "command": GCC_ONLY.sub("", entry["command"]) + " -std=c++20 -fPIC"}
        for entry in json.loads((BUILD / "compile_commands.json").read_text())
        if ROOT in (folders := Path(entry["file"]).parents) and BUILD not in folders
    ]
    (BUILD / "tidy").mkdir(exist_ok=True)
    (BUILD / "tidy" / "compile_commands.json").write_text(json.dumps(entries))
    return sorted({entry["file"] for entry in entries})


def precompile() -> None:
    """Parsing the standard headers would otherwise take most of the time."""
    flags = ["-std=c++20", "-fPIC", "-DNDEBUG", "-DFMT_SHARED", "-fpch-instantiate-templates"]
    flags.append("-Wno-pragma-system-header-outside-header")
    subprocess.run(["clang++-22", *flags, "-xc++-header", HEADER, "-o", PRECOMPILED], check=True)


def is_clean(source: str) -> bool:
    extra = ["--extra-arg=-include-pch", f"--extra-arg={PRECOMPILED}"]
    command = ["clang-tidy-22", "--quiet", "-p", str(BUILD / "tidy"), *extra, source]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        print(result.stdout or result.stderr, flush=True)
    return result.returncode == 0


def main() -> int:
    sources = write_database()
    precompile()
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return 0 if all(list(pool.map(is_clean, sys.argv[1:] or sources))) else 1


if __name__ == "__main__":
    sys.exit(main())
