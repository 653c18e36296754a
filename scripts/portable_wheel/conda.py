"""Makes conda environments, on a machine that need have no conda."""

import asyncio
import json
import shutil
from pathlib import Path

import rattler


def create(prefix: Path, specs: list[str]) -> Path:
    """An environment that was made from the same specs in the same place is kept."""
    stamp = prefix / "opsweep-specs.txt"
    wanted = "\n".join([str(prefix), *specs])
    if not stamp.exists() or stamp.read_text() != wanted:
        print(f"Creating {prefix}", flush=True)
        shutil.rmtree(prefix, ignore_errors=True)
        asyncio.run(_install(prefix, specs))
        _keep_licences(prefix)
        stamp.write_text(wanted)
    return prefix


def licences_of(prefix: Path, package: str) -> Path:
    """The folder is named after the package and its version."""
    (folder,) = (prefix / "share/conda-licences" / package).iterdir()
    return folder


async def _install(prefix: Path, specs: list[str]) -> None:
    machine = rattler.VirtualPackage.detect()
    records = await rattler.solve(["conda-forge"], specs, virtual_packages=machine)
    await rattler.install(records, prefix, show_progress=False)


def _keep_licences(prefix: Path) -> None:
    """They are only in the package cache, which may be emptied at any time."""
    for path in (prefix / "conda-meta").glob("*.json"):
        record = json.loads(path.read_text())
        name, version = record["name"], record["version"]
        texts = Path(record["extracted_package_dir"]) / "info/licenses"
        if texts.is_dir():
            shutil.copytree(texts, prefix / "share/conda-licences" / name / f"{name}-{version}")
