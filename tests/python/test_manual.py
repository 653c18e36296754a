"""The tutorial's commands work, and the manual's links lead somewhere."""

import os
import re
import subprocess
from pathlib import Path

import opsweep

ROOT = Path(__file__).parents[2]


def test_the_tutorial_runs_as_written(tmp_path):
    package = Path(opsweep.__file__).parent
    environment = os.environ | {"PATH": f"{package / 'bin'}:{os.environ['PATH']}"}
    printed = ""
    text = (ROOT / "docs/tutorial.md").read_text()
    for language, block in re.findall(r"```(\w+)\n(.*?)```", text, re.DOTALL):
        if language != "sh":
            (tmp_path / block.split()[1]).write_text(block)
            continue
        for command in block.replace("\\\n", "").splitlines():
            options = {"cwd": tmp_path, "env": environment, "capture_output": True, "text": True}
            result = subprocess.run(["sh", "-c", command], check=False, **options)
            assert result.returncode == command.endswith("exits with 1"), result
            printed += result.stdout
    assert "=256" in printed
    assert "=257" in printed
    assert (tmp_path / "for-acme/model.onnx").exists()
    assert opsweep.Run(tmp_path / "runs/tuesday").counts["fail"] > 0
    assert opsweep.Run(tmp_path / "runs/wednesday").counts["fail"] == 0


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings}


def test_every_link_and_every_named_page_exists():
    broken = []
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        for path, anchor in re.findall(r"\]\(([^):#]*)#?([^):]*)\)", page.read_text()):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors_of(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    named = subprocess.run(
        ["git", "grep", "-ohE", r"docs/[a-z-]+\.md", ":!*.toml"],
        cwd=ROOT,
        capture_output=True,
        check=True,
    )
    broken += [name for name in named.stdout.decode().split() if not (ROOT / name).exists()]
    assert broken == []
