"""A model that shared code with its judge could not fail."""

import json
import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
MODELS = ["sim", *(f"models/{path.name}" for path in (ROOT / "models").iterdir() if path.is_dir())]


@pytest.mark.parametrize("folder", MODELS)
def test_a_model_cannot_reach_references_or_targets(folder):
    library = ROOT / "build/lib" / f"libopsweep_{Path(folder).name}.so"
    linked = subprocess.check_output(["ldd", library], text=True)
    assert set(re.findall(r"libopsweep_(\w+)\.so", linked)) <= {"core", "sim"}

    roots = {
        root
        for entry in json.loads((ROOT / "build/compile_commands.json").read_text())
        if {ROOT / folder, ROOT / "build" / folder} & set(Path(entry["file"]).parents)
        for root in re.findall(r"build/include/(\w+)", entry["command"])
    }
    assert roots == {"core", "sim", Path(folder).name}

    sources = [*(ROOT / folder).rglob("*.h"), *(ROOT / folder).rglob("*.cpp")]
    assert sources
    for source in sources:
        assert not re.search(r'#include "\.\.|read_file|fstream|fopen', source.read_text()), source
