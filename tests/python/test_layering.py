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


def test_no_two_files_define_a_type_of_one_name():
    """The linker would merge their members, and a build would work only while they are inlined."""
    linked_together = ["*.h", "*.cpp", ":!examples"]
    listed = subprocess.check_output(["git", "ls-files", *linked_together], cwd=ROOT, text=True)
    homes = {}
    for source in listed.split():
        namespaces = []
        for line in (ROOT / source).read_text().splitlines():
            defined = re.match(r"(?:struct|class|enum class|enum) (\w+)( final)? [:{]", line)
            if opened := re.match(r"namespace ?([\w:]*) ?\{", line):
                namespaces.append(opened[1])
            elif line.startswith("}  // namespace"):
                namespaces.pop()
            elif defined and namespaces and all(namespaces):
                homes.setdefault("::".join([*namespaces, defined[1]]), []).append(source)
    assert "opsweep::Tensor" in homes
    assert {name: files for name, files in homes.items() if len(files) > 1} == {}
