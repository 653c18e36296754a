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
    r"|-Wno-subobject-linkage|-Wno-restrict|-Wno-maybe-uninitialized"
    r"|--param=\S+|-fvisibility-inlines-hidden|-mvzeroupper|-munroll-only-small-loops"
    r"|-fno-math-errno|-fno-trapping-math| -O[012g]\b"
)
HEADER = BUILD / "CMakeFiles/opsweep_headers.dir/cmake_pch.hxx"
PRECOMPILED = BUILD / "tidy" / "headers.pch"


def members_of(file: Path) -> list[Path]:
    """The project's own sources in what the build compiles: a batch's, or the file itself."""
    if BUILD not in file.parents:
        return [file] if ROOT in file.parents else []
    if "batches" not in file.relative_to(BUILD).parts:
        return []
    return [(file.parent / name).resolve() for name in re.findall('"(.+)"', file.read_text())]


def write_database() -> list[str]:
    """Write a compilation database that clang accepts, and return what the build compiles.

    A batch takes a third of the time of its members. They are in the database too, to be named.
    """
    entries: dict[str, dict[str, str]] = {}
    units = set()
    for entry in json.loads((BUILD / "compile_commands.json").read_text()):
        command = GCC_ONLY.sub("", entry["command"]) + " -std=c++20 -fPIC"
        if members := members_of(Path(entry["file"])):
            units.add(entry["file"])
            for source in (entry["file"], *map(str, members)):
                own = {"file": source, "command": command.replace(entry["file"], source)}
                entries.setdefault(source, {**entry, **own})
    (BUILD / "tidy").mkdir(exist_ok=True)
    (BUILD / "tidy" / "compile_commands.json").write_text(json.dumps([*entries.values()]))
    return sorted(units)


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
