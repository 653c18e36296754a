"""The runner of the findings' scripts, and the page that lists them. Neither needs a stack."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
SCRIPTS = sorted((ROOT / "findings").glob("*/*.py"))
PAGE = (ROOT / "docs/findings.md").read_text()
KILL = "import os; os.kill(os.getpid(), 9)"


@pytest.mark.parametrize(
    ("kind", "code", "state", "status"),
    [
        ("wrong value", "print('expected 1'); raise SystemExit(3)", "still there", 0),
        ("wrong value", "print('expected 1')", "gone", 1),
        ("wrong value", "print('expected 1'); import no_such_stack", "could not run", 2),
        ("wrong value", f"print('expected 1'); {KILL}", "could not run", 2),
        ("crash", f"print('expected 1'); {KILL}", "still there", 0),
        ("crash", KILL, "could not run", 2),
    ],
)
def test_the_runner_tells_how_a_script_ended(tmp_path, kind, code, state, status):
    script = tmp_path / "bug.py"
    script.write_text(f'"""A bug.\n\nKind: {kind}\nSource: by hand.\n"""\n{code}\n')
    command = [sys.executable, ROOT / "findings/run.py", script]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (done.stdout[: len(state)], done.returncode) == (state, status)


def kind_of(script):
    return re.search(r"(?m)^Kind: (.*)", script.read_text())[1]


def test_the_page_lists_each_script_under_its_kind():
    listed = re.findall(r"(?m)^\| ([a-z ]+) \| .*\]\(\.\./(findings/\w+/\w+\.py)\)", PAGE)
    assert sorted(listed) == sorted(
        (kind_of(path), str(path.relative_to(ROOT))) for path in SCRIPTS
    )


def test_the_page_gives_the_true_counts():
    wrong_values = sum(kind_of(script) == "wrong value" for script in SCRIPTS)
    assert f"**{len(SCRIPTS)} bugs**" in PAGE
    assert f"**{wrong_values} are silent wrong values**" in PAGE


@pytest.mark.parametrize("stack", sorted({script.parent.name for script in SCRIPTS}))
def test_the_table_gives_each_stacks_counts(stack):
    kinds = [kind_of(script) for script in SCRIPTS if script.parent.name == stack]
    (section,) = [part for part in PAGE.split("\n## ") if f"(../findings/{stack}/" in part]
    row = re.search(rf"(?m)^\| \[{section.splitlines()[0]}\].*", PAGE)[0]
    assert row.endswith(f"| {len(kinds)} | {kinds.count('wrong value')} |")


def test_no_script_uses_opsweep():
    assert [path.name for path in SCRIPTS if "opsweep" in path.read_text()] == []
