"""Runs the scripts that show each stack's bugs, and counts those that are still there.

A script prints `expected` before it calls its stack, and `actual` afterwards. It exits with 0 if
the bug is gone, and with 3 if it is still there. A script for a crash may instead die by a signal
after it has printed `expected`. Any other end means that it could not run.
"""

from __future__ import annotations

import argparse
import ast
import re
import subprocess
import sys
from collections import Counter
from dataclasses import dataclass
from enum import Enum
from pathlib import Path

FOLDER = Path(__file__).resolve().parent
STILL_THERE_STATUS = 3
TIMEOUT_SECONDS = 300


class Kind(Enum):
    """In order of harm. docs/findings.md explains them."""

    WRONG_VALUE = "wrong value"
    WRONG_SHAPE = "wrong shape"
    EDGE_VALUE = "edge value"
    CRASH = "crash"
    PLACEMENT = "placement"
    REFUSAL = "refusal"


class State(Enum):
    THERE = "still there"
    GONE = "gone"
    BROKEN = "could not run"


@dataclass(frozen=True)
class Finding:
    path: Path
    title: str
    kind: Kind

    @property
    def stack(self) -> str:
        return self.path.parent.name

    @property
    def name(self) -> str:
        return f"{self.stack}/{self.path.name}"


def read_finding(path: Path) -> Finding:
    text = ast.get_docstring(ast.parse(path.read_text())) or ""
    kind = re.search(r"(?m)^Kind: (.*)", text)
    kinds = [each.value for each in Kind]
    if not kind or kind[1] not in kinds or not re.search(r"(?m)^Source: \S", text):
        sys.exit(f"{path}: its docstring needs a Source, and a Kind among: {', '.join(kinds)}")
    return Finding(path, " ".join(text.split("\n\n")[0].split()), Kind(kind[1]))


def read_findings(paths: list[Path]) -> list[Finding]:
    """A path is a script or a stack's folder, and is also looked for beside this file."""
    scripts = []
    for given in paths:
        path = given if given.exists() else FOLDER / given
        found = [path] if path.is_file() else sorted(path.glob("*.py"))
        if not found:
            sys.exit(f"there is no script at {given}")
        scripts += found
    return [read_finding(script.resolve()) for script in scripts or sorted(FOLDER.glob("*/*.py"))]


def rerun(finding: Finding) -> tuple[State, str]:
    """Also returns what the script printed."""
    command = [sys.executable, "-I", "-u", str(finding.path)]
    try:
        done = subprocess.run(
            command, capture_output=True, text=True, errors="replace", timeout=TIMEOUT_SECONDS
        )
    except subprocess.TimeoutExpired:
        return State.BROKEN, f"it did not end within {TIMEOUT_SECONDS} seconds"
    reached_stack = re.search(r"(?m)^expected", done.stdout)
    crashed = done.returncode < 0 and finding.kind is Kind.CRASH
    state = State.BROKEN
    if reached_stack and done.returncode == 0:
        state = State.GONE
    elif reached_stack and (crashed or done.returncode == STILL_THERE_STATUS):
        state = State.THERE
    return state, done.stdout + done.stderr


def print_counts(findings: list[Finding]) -> None:
    counts = Counter((finding.stack, finding.kind) for finding in findings)
    counts.update(("all", finding.kind) for finding in findings)
    print(f"\n{'Still there':<12}{'bugs':>5}", *(f"{kind.value:>12}" for kind in Kind))
    for stack in [*sorted({finding.stack for finding in findings}), "all"]:
        row = [counts[stack, kind] for kind in Kind]
        print(f"{stack:<12}{sum(row):>5}", *(f"{count:>12}" for count in row))


def main() -> int:
    parser = argparse.ArgumentParser(description="Rerun the scripts of docs/findings.md.")
    parser.add_argument("paths", nargs="*", type=Path, help="stacks or scripts (default: all)")
    parser.add_argument("-v", "--verbose", action="store_true", help="show what each one prints")
    arguments = parser.parse_args()
    by_state: dict[State, list[Finding]] = {state: [] for state in State}
    for finding in read_findings(arguments.paths):
        state, output = rerun(finding)
        by_state[state].append(finding)
        print(f"{state.value:<14}{finding.name}", flush=True)
        if arguments.verbose or state is State.BROKEN:
            print(*(f"    {line}" for line in output.splitlines()[-20:]), sep="\n")
    print_counts(by_state[State.THERE])
    print(", ".join(f"{len(found)} {state.value}" for state, found in by_state.items()))
    return 2 if by_state[State.BROKEN] else 1 if by_state[State.GONE] else 0


if __name__ == "__main__":
    sys.exit(main())
